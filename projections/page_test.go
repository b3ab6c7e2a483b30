package projections

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

func FuzzACursorIsRefusedOrLeadsToTheEnd(f *testing.F) {
	for _, cursor := range []string{"", "ImEi", "MQ", "bnVsbA", "Ilx1MDAwMCI", "!"} {
		f.Add(cursor)
	}
	all := []string{"a", "b\"<", "c\u2028", "é"}
	f.Fuzz(func(t *testing.T, cursor string) {
		set := Keyset[string, string]{Paging: Paging{cursor, 1024}, Limit: 1, Key: func(s string) string { return s }}
		page, err := Cut(all, set)
		if err != nil {
			require.ErrorIs(t, err, es.ErrInvalid)
			return
		}
		seen := page.Items
		for page.HasMore {
			require.Less(t, len(seen), len(all))
			set.Cursor = page.NextCursor
			page, err = Cut(all, set)
			require.NoError(t, err)
			seen = append(seen, page.Items...)
		}
		require.Equal(t, all[len(all)-len(seen):], seen)
	})
}
