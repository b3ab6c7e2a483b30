package projections

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Paging is embedded in the input of every list.
type Paging struct {
	Cursor   string `json:"cursor,omitempty" max:"4096" jsonschema:"next_cursor of the previous page."`
	MaxBytes int    `json:"max_bytes,omitempty" default:"65536" clamp:"1024,1000000"`
}

// Page is embedded in the result of every list.
type Page struct {
	Count      int    `json:"count"`
	HasMore    bool   `json:"has_more"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// Window is the input of a list that has no default limit of its own.
type Window struct {
	Limit int `json:"limit,omitempty" default:"100" clamp:"1,500"`
	Paging
}

// Items is the result of an operator's list.
type Items[T any] struct {
	Items []T `json:"items"`
	Page
}

// Whole returns a list that needs no paging.
func Whole[T any](items []T) Items[T] {
	return Items[T]{append([]T{}, items...), Page{Count: len(items)}}
}

// Keyset says which page of a list is wanted. Paging by a unique sort key costs
// the same on every page, and skips or repeats no row when others are added.
type Keyset[T any, K int64 | string] struct {
	Paging
	Limit int
	// Start is the key before the first row, if that is not K's zero value.
	Start K
	Key   func(T) K
	// Finish, if set, completes a row before it is counted against the budget.
	Finish func(*T)
}

// List returns one page, cut at the limit or the byte budget. In the SQL, $1 is
// the key to go on from, $2 is the LIMIT, and args are $3 onwards.
func List[T any, K int64 | string](ctx context.Context, m *Models, set Keyset[T, K], sql string, args ...any) (Items[T], error) {
	list := Items[T]{Items: []T{}}
	after, err := set.after()
	if err != nil {
		return list, err
	}
	rows, done, err := m.query(ctx, sql, append([]any{after, set.Limit + 1}, args...)...)
	if err != nil {
		return list, err
	}
	defer done()
	budget := NewBudget(set.MaxBytes)
	for rows.Next() {
		item, err := pgx.RowToStructByNameLax[T](rows)
		if err != nil {
			return list, err
		}
		if set.Finish != nil {
			set.Finish(&item)
		}
		if !set.add(&list, budget, item) {
			return list, nil
		}
	}
	return list, rows.Err()
}

// Cut is List for items that are in memory. It sorts them by their key.
func Cut[T any, K int64 | string](all []T, set Keyset[T, K]) (Items[T], error) {
	list, budget := Items[T]{Items: []T{}}, NewBudget(set.MaxBytes)
	after, err := set.after()
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(set.Key(a), set.Key(b)) })
	for _, item := range all {
		if set.Key(item) > after && !set.add(&list, budget, item) {
			break
		}
	}
	return list, err
}

// add reports false, and ends the page, if that is full.
func (set Keyset[T, K]) add(list *Items[T], budget *Room, item T) bool {
	if list.Count == set.Limit || !budget.Fits(item) {
		key, _ := json.Marshal(set.Key(list.Items[list.Count-1])) // a number or a string
		list.HasMore, list.NextCursor = true, base64.RawURLEncoding.EncodeToString(key)
		return false
	}
	list.Items = append(list.Items, item)
	list.Count++
	return true
}

func (set Keyset[T, K]) after() (K, error) {
	key := set.Start
	if set.Cursor == "" {
		return key, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(set.Cursor)
	if err != nil || json.Unmarshal(decoded, &key) != nil || strings.ContainsRune(fmt.Sprint(key), 0) {
		return key, es.ErrInvalid.Withf("cursor is not one that this list gave out; pass next_cursor unchanged, or leave it out")
	}
	return key, nil
}
