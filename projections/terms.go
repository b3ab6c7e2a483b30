package projections

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Terms returns, as the text of a smallint[], a hash of each run of three bytes in the
// words of some texts, with letter case folded. A text that Words(query) matches has
// all of Terms(query), so a GIN index of them finds the rows worth matching.
//
// pg_trgm would need an extension, and in the C locale it indexes only ASCII.
func Terms(texts ...string) string {
	var terms []int16
	var word []byte
	for _, text := range texts {
		for field := range strings.FieldsSeq(text) {
			word = word[:0]
			for _, c := range field {
				word = utf8.AppendRune(word, fold(c))
			}
			for i := 0; i+3 <= len(word); i++ {
				const golden = 2654435761 // spreads the three bytes over the high bits
				terms = append(terms, int16((uint32(word[i])<<16|uint32(word[i+1])<<8|uint32(word[i+2]))*golden>>16))
			}
		}
	}
	slices.Sort(terms)
	array := []byte{'{'}
	for i, term := range slices.Compact(terms) {
		if i > 0 {
			array = append(array, ',')
		}
		array = strconv.AppendInt(array, int64(term), 10)
	}
	return string(append(array, '}'))
}

// fold returns the least of a letter's cases.
func fold(c rune) rune {
	if c < utf8.RuneSelf {
		return unicode.ToUpper(c)
	}
	least := c
	for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// TermIndex is a table that has id and workspace_id, and a GIN index of Terms.
type TermIndex struct {
	Table string
	// Expression is the one that is indexed.
	Expression string
}

// Candidates returns the ids of the rows that have all of some terms. It returns nil if there
// are no terms or more than most such rows; a scan in the list's own order then soon fills a page.
func (x TermIndex) Candidates(ctx context.Context, m *Models, workspace id.Workspace, terms string, most int) ([]string, error) {
	if terms == Terms() {
		return nil, nil
	}
	row, err := One[struct{ IDs []string }](ctx, m, nil, x.SQL(), workspace, terms, most+1)
	if len(row.IDs) > most {
		return nil, err
	}
	return row.IDs, err
}

// SQL is the query of Candidates. It first tries a sample, because the index would gather all the rows
// of a common word before it gave one. The subquery around the terms keeps the planner from guessing the same.
func (x TermIndex) SQL() string {
	return fmt.Sprintf(`SELECT CASE WHEN 8 > (
			SELECT count(*) FROM (SELECT workspace_id, %[2]s AS terms FROM %[1]s ORDER BY id LIMIT 200) AS sample
			WHERE workspace_id = $1 AND terms @> (SELECT $2::text::smallint[])
		) THEN ARRAY(
			WITH found AS MATERIALIZED (SELECT id FROM %[1]s WHERE %[2]s @> (SELECT $2::text::smallint[]) AND workspace_id || '' = $1)
			SELECT id FROM found LIMIT $3
		) END AS ids`, x.Table, x.Expression)
}

// Likely makes the planner take a condition to hold for half the rows. It would guess that
// hardly any has a word, and then test and sort them all, where the first few fill a page.
func Likely(condition string) string { return `coalesce(` + condition + `, false)` }
