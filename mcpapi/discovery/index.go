package discovery

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// BM25+ parameters, and the weight of each field of a tool.
const (
	k1, b, delta = 1.2, 0.75, 1.0

	nameWeight, labelWeight, descriptionWeight, argumentWeight = 6, 4, 2, 1
)

type index struct {
	tools      []*mcpapi.Tool
	lengths    []float64
	meanLength float64
	// frequencies holds, for each term, its weighted count in each tool that has it.
	frequencies map[string]map[int]float64
}

type hit struct {
	tool  *mcpapi.Tool
	score float64
}

func newIndex(l *mcpapi.Listing) *index {
	x := &index{tools: l.Tools, lengths: make([]float64, len(l.Tools)), frequencies: map[string]map[int]float64{}}
	for i, tool := range l.Tools {
		x.add(i, tool.Name, nameWeight)
		x.add(i, label(tool), labelWeight)
		x.add(i, tool.Description, descriptionWeight)
		x.add(i, strings.Join(schemaKeys(tool), " "), argumentWeight)
		if tool.Remote != nil {
			x.add(i, tool.Remote.Name, labelWeight)
			x.add(i, tool.Remote.Server, descriptionWeight)
		}
		x.meanLength += x.lengths[i] / float64(len(l.Tools))
	}
	return x
}

func (x *index) add(tool int, text string, weight float64) {
	for _, term := range tokenize(text) {
		if x.frequencies[term] == nil {
			x.frequencies[term] = map[int]float64{}
		}
		x.frequencies[term][tool] += weight
		x.lengths[tool] += weight
	}
}

// search returns the tools that have a term of the query, best first.
func (x *index) search(query string) []hit {
	scores := make([]float64, len(x.tools))
	for _, term := range tokenize(query) {
		with := float64(len(x.frequencies[term]))
		idf := math.Log(1 + (float64(len(x.tools))-with+0.5)/(with+0.5))
		for i, tf := range x.frequencies[term] {
			scores[i] += idf * (tf*(k1+1)/(tf+k1*(1-b+b*x.lengths[i]/x.meanLength)) + delta)
		}
	}
	var hits []hit
	for i, score := range scores {
		if score > 0 {
			hits = append(hits, hit{x.tools[i], score})
		}
	}
	// Tools are in order of name, which a stable sort keeps for ties.
	slices.SortStableFunc(hits, func(p, q hit) int { return cmp.Compare(q.score, p.score) })
	return hits
}

// tokenize folds accents and splits words, camelCase, acronyms and digits.
func tokenize(text string) []string {
	var runes []rune
	for _, r := range norm.NFD.String(text) {
		if latinAccent := r >= 0x300 && r <= 0x36f; !latinAccent {
			runes = append(runes, r)
		}
	}
	var spaced strings.Builder
	for i, r := range runes {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			r = ' '
		} else if i > 0 && startsWord(runes[i-1], r, runes[min(i+1, len(runes)-1)]) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}

func startsWord(before, r, after rune) bool {
	hump := unicode.IsLower(before) && unicode.IsUpper(r)
	acronymEnd := unicode.IsUpper(before) && unicode.IsUpper(r) && unicode.IsLower(after)
	return hump || acronymEnd || unicode.IsDigit(before) && unicode.IsLetter(r)
}

func label(tool *mcpapi.Tool) string {
	return strings.Join(strings.FieldsFunc(strings.TrimPrefix(tool.Name, "mcp__"), func(r rune) bool { return r == '_' }), " ")
}

func schemaKeys(tool *mcpapi.Tool) []string {
	keys := []string{}
	for _, p := range tool.Parameters().Properties {
		keys = append(keys, p.Name)
	}
	slices.Sort(keys)
	return keys
}
