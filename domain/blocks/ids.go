package blocks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxID = 64

func wellFormed(key string) bool {
	return key != "" && len(key) <= maxID && !strings.ContainsFunc(key, unicode.IsControl)
}

// IDs returns the blocks' well-formed ids, in order.
func IDs(all []Block) []string {
	var ids []string
	for _, b := range all {
		if wellFormed(b.ID) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// Numbered returns a copy in which every block has an id. A block keeps one that
// is current or has never been used, so a reference to a retired id stays dead.
func (j Judged) Numbered(current []string, used map[string]bool) Judged {
	j.Blocks, j.Warnings = slices.Clone(j.Blocks), slices.Clone(j.Warnings)
	taken := map[string]bool{}
	for i, b := range j.Blocks {
		switch {
		case b.ID == "":
		case !wellFormed(b.ID) || taken[b.ID] || used[b.ID] && !slices.Contains(current, b.ID):
			j.Warnings = append(j.Warnings, fmt.Sprintf("blocks[%d]: the id %.40q is retired, repeated or malformed, and was replaced", j.inputs[i], b.ID))
			j.Blocks[i].ID = ""
		default:
			taken[b.ID] = true
		}
	}
	n := 0
	for i := range j.Blocks {
		for j.Blocks[i].ID == "" {
			n++
			if next := "b" + strconv.Itoa(n); !used[next] && !taken[next] {
				j.Blocks[i].ID = next
			}
		}
	}
	return j
}
