package console

import (
	"reflect"
	"strconv"

	"github.com/wardroom-mcp/wardroom/projections"
)

const (
	firstRows = 50
	// mostRows is how far a list grows in place. After that it goes on in a new page.
	mostRows = 3200
	// mostAtOnce is the limit of one call.
	mostAtOnce = 500
)

// rows is how many rows the page's address asks for.
func (v *visit) rows(first int) int {
	asked, _ := strconv.Atoi(v.Query("show")) // anything else asks for no more
	return min(max(asked, first), mostRows)
}

// Paged is Ask for a list that grows with "Show more".
func (v *visit) Paged(name string, arguments ...any) (any, error) {
	v.grows = true
	return v.several(name, v.Query("cursor"), v.rows(firstRows), arguments)
}

// several joins the pages of a list until it has some number of rows.
func (v *visit) several(name, cursor string, rows int, arguments []any) (any, error) {
	var earlier reflect.Value
	for {
		result, err := v.Ask(name, append([]any{"cursor", cursor, "limit", min(rows, mostAtOnce)}, arguments...)...)
		if err != nil {
			return nil, err
		}
		list := reflect.New(reflect.TypeOf(result)).Elem()
		list.Set(reflect.ValueOf(result))
		page, items := partsOf(list)
		if page == nil {
			return result, nil
		}
		if rows, cursor = rows-page.Count, page.NextCursor; earlier.IsValid() {
			items.Set(reflect.AppendSlice(earlier, items))
			page.Count = items.Len()
		}
		if earlier = items; rows <= 0 || !page.HasMore {
			return list.Interface(), nil
		}
	}
}

// partsOf finds the page of a list's result, and the slice that it counts.
func partsOf(list reflect.Value) (*projections.Page, reflect.Value) {
	if list.Kind() != reflect.Struct || !list.FieldByName("Page").IsValid() {
		return nil, reflect.Value{}
	}
	page, isPage := list.FieldByName("Page").Addr().Interface().(*projections.Page)
	for _, field := range list.Fields() {
		if isPage && field.Kind() == reflect.Slice && field.CanSet() && field.Len() == page.Count {
			return page, field
		}
	}
	return nil, reflect.Value{}
}

// Longer returns the page's address with twice as many rows, or "" if its list cannot grow.
func (v *visit) Longer() string {
	if rows := v.rows(firstRows); v.grows && rows < mostRows {
		return v.Here("show", 2*rows)
	}
	return ""
}

// Without returns the page's address without some parameters.
func (v *visit) Without(names ...string) string {
	address := *v.request.Request().URL
	query := address.Query()
	for _, name := range names {
		query.Del(name)
	}
	address.RawQuery = query.Encode()
	return address.RequestURI()
}
