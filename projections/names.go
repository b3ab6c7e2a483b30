package projections

import (
	"context"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Named returns the id of the one record that has name as its id or its name.
// The SQL selects the column id, with name as $1 and args from $2.
func Named[K ~string](ctx context.Context, m *Models, noun, name, sql string, args ...any) (K, error) {
	rows, err := All[struct{ ID string }](ctx, m, sql+" ORDER BY id LIMIT 10", append([]any{name}, args...)...)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, row := range rows {
		if row.ID == name {
			return K(name), nil
		}
		ids = append(ids, row.ID)
	}
	switch len(ids) {
	case 0:
		return "", es.ErrNotFound.Withf("there is no %s with the name or id %.80q", noun, name)
	case 1:
		return K(ids[0]), nil
	}
	return "", es.ErrInvalid.Withf("more than one %s is named %.80q; give its id: %s", noun, name, strings.Join(ids, ", "))
}
