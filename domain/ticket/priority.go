package ticket

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Priority is written as a name, and read as a name or a number, so that what
// a result shows can be sent back.
type Priority int

var priorities = []string{"none", "urgent", "high", "medium", "low"}

func (p Priority) String() string { return priorities[p] }

// MarshalJSON writes the name.
func (p Priority) MarshalJSON() ([]byte, error) { return json.Marshal(p.String()) }

// UnmarshalJSON reads a name or a number.
func (p *Priority) UnmarshalJSON(raw []byte) error {
	name, number := "", -1.0
	if json.Unmarshal(raw, &name) != nil {
		_ = json.Unmarshal(raw, &number) // anything else matches no priority
	}
	for i, known := range priorities {
		if number == float64(i) || strings.EqualFold(strings.TrimSpace(name), known) {
			*p = Priority(i)
			return nil
		}
	}
	return fmt.Errorf("give 0 (none), 1 (urgent), 2 (high), 3 (medium) or 4 (low), not %.40s", raw)
}
