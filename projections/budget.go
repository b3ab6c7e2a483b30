package projections

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

const (
	// Budget keeps a result below the 25,000 tokens at which clients refuse it.
	Budget = 64 << 10
	// reserve is left for the keys around a list.
	reserve = 512
)

// Room is what is left of a result's byte budget.
type Room struct {
	left int
	used bool
}

// NewBudget starts a budget of maxBytes, or of Budget if that is zero.
func NewBudget(maxBytes int) *Room { return &Room{left: cmp.Or(maxBytes, Budget) - reserve} }

// Fits takes the parts of one more item out of the budget, and reports whether
// there was room. The first always fits, or a large one could never be passed.
func (r *Room) Fits(parts ...any) bool {
	for _, part := range parts {
		encoded, _ := es.Marshal(part) // if it fails, so does the result
		r.left -= len(encoded) + 1
	}
	first := !r.used
	r.used = true
	return first || r.left >= 0
}
