package syntax

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/projections/codegraph/outline"
)

const (
	// deepest bounds the nesting of definitions, and so the length of qualified names.
	deepest     = 32
	longestName = 256
)

// extractor collects a file's matches, then reads them in source order.
type extractor struct {
	outline.Outline
	*language
	source string
	lines  []uint32

	marks []mark
	// defined holds each definition by where its name starts.
	defined map[uint32]*match
	open    []frame
	taken   map[string]int
	types   map[string]int32
	used    map[outline.Use]bool
	strings map[string]string
}

// mark is a match at the place where it takes effect.
type mark struct {
	at uint32
	// definition is set for one; otherwise this is a use or a local variable.
	definition   *match
	text, detail span
	local        bool
	relation     outline.Relation
}

// frame is a definition that encloses the place being read.
type frame struct {
	end    uint32
	symbol int32
	kind   outline.Kind
	// name and qualified are those of the type whose members are defined here.
	name, qualified string
	locals          map[string]outline.Path
}

func newExtractor(l *language, source string) *extractor {
	x := &extractor{
		language: l, source: source, lines: []uint32{0}, types: map[string]int32{},
		defined: map[uint32]*match{}, taken: map[string]int{}, used: map[outline.Use]bool{}, strings: map[string]string{},
	}
	for i := range len(source) {
		if source[i] == '\n' {
			x.lines = append(x.lines, uint32(i+1))
		}
	}
	return x
}

func (x *extractor) text(s span) string { return x.source[s.start:s.end] }

// keep copies a part of the source, so that the outline does not hold all of it.
func (x *extractor) keep(s string) string {
	kept, ok := x.strings[s]
	if !ok {
		kept = strings.Clone(s)
		x.strings[kept] = kept
	}
	return kept
}

func (x *extractor) take(m *match) {
	switch {
	case m.kind != "":
		x.merge(*m)
	case m.at[roleImport].present():
		x.addImport(m)
	case m.at[roleLocal].present():
		// In x := x.next(), the value still sees the x of before.
		at := max(m.at[roleLocal].end, m.at[roleType].end)
		x.marks = append(x.marks, mark{at: at, text: m.at[roleLocal], detail: m.at[roleType], local: true})
	case m.at[roleUse].present():
		x.marks = append(x.marks, mark{at: m.at[roleUse].end - 1, text: m.at[roleUse], detail: m.at[roleReceiver], relation: m.relation})
	}
}

// merge keeps one definition for a name. Later patterns only fill its gaps.
func (x *extractor) merge(m match) {
	first := x.defined[m.at[roleName].start]
	if first == nil {
		x.defined[m.at[roleName].start] = &m
		return
	}
	if m.pattern < first.pattern {
		m, *first = *first, m
	}
	for _, r := range []role{roleOwner, roleType, roleBody, roleDoc} {
		if r != roleType || m.kind == first.kind || m.kind.Runs() {
			first.at[r] = cmp.Or(first.at[r], m.at[r])
		}
	}
}

func (x *extractor) addImport(m *match) {
	found := outline.Import{
		Module: x.keep(strings.Trim(x.text(m.at[roleImport]), "\"'`<> ")),
		Member: x.keep(x.text(m.at[roleMember])),
		Alias:  x.keep(cmp.Or(x.text(m.at[roleAlias]), x.text(m.at[roleMember]))),
	}
	if len(found.Module) <= longestPath {
		x.Imports = append(x.Imports, found)
	}
}

func (x *extractor) finish(file string) outline.Outline {
	for _, m := range x.defined {
		x.marks = append(x.marks, mark{at: m.at[roleDefinition].start, definition: m, text: m.at[roleName]})
	}
	// A definition opens before what starts with it, and the outer before the inner.
	reach := func(m mark) uint32 {
		if m.definition == nil {
			return 0
		}
		return m.definition.at[roleDefinition].end
	}
	slices.SortFunc(x.marks, func(a, b mark) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(cmp.Compare(reach(b), reach(a)), cmp.Compare(a.text.start, b.text.start), cmp.Compare(a.detail.end, b.detail.end))
	})
	x.Symbols = []outline.Symbol{{Name: path.Base(file), Qualified: file, Kind: outline.File, Line: 1, EndLine: int32(len(x.lines) - 1)}}
	x.open = []frame{{end: uint32(len(x.source)) + 1, kind: outline.File}}
	for _, m := range x.marks {
		for x.top().end <= m.at {
			x.open = x.open[:len(x.open)-1]
		}
		switch {
		case m.definition != nil:
			x.define(m.definition)
		case m.local:
			x.bind(x.text(m.text), m.detail)
		default:
			x.use(m)
		}
	}
	x.Symbols, x.Uses = slices.Clone(x.Symbols), slices.Clone(x.Uses) // without their spare room
	return x.Outline
}

func (x *extractor) top() *frame { return &x.open[len(x.open)-1] }

// innermost returns the nearest frame of a kind, or else the file's.
func (x *extractor) innermost(wanted func(outline.Kind) bool) *frame {
	at := len(x.open) - 1
	for at > 0 && !wanted(x.open[at].kind) {
		at--
	}
	return &x.open[at]
}

func hasMembers(k outline.Kind) bool {
	return k.IsType() || k == kindInterface || k == kindModule || k == kindScope
}

func (x *extractor) local(name string) (outline.Path, bool) {
	for i := len(x.open) - 1; i >= 0; i-- {
		if p, ok := x.open[i].locals[name]; ok {
			return p, true
		}
	}
	return "", false
}

// expand replaces a local variable at the start of a path.
func (x *extractor) expand(p outline.Path) outline.Path {
	head, rest := p.Cut()
	if known, ok := x.local(head); ok {
		head, _ = known.Cut()
		p = known.Join(rest)
	}
	if head == outline.Unknown || len(p) > longestPath {
		return outline.Unknown
	}
	return outline.Path(x.keep(string(p)))
}

func (x *extractor) bind(name string, value span) {
	if f := x.top(); f.kind.Runs() || f.kind == outline.File {
		if f.locals == nil {
			f.locals = map[string]outline.Path{}
		}
		f.locals[name] = x.expand(x.path(x.text(value)))
	}
}

func (x *extractor) use(m mark) {
	receiver, name := x.callee(x.text(m.text))
	if m.detail.present() {
		receiver = x.path(x.text(m.detail))
	}
	if name == outline.Super && x.constructor != "" {
		receiver, name = outline.Super, x.constructor
	}
	from := x.innermost(outline.Kind.Runs)
	if m.relation != outline.Calls {
		if from = x.top(); !hasMembers(from.kind) {
			return
		}
	} else if _, held := x.local(name); held && receiver == "" {
		return // a function in a variable, or an element of one
	}
	if name == "" || name[0] == '<' || len(name) > longestName {
		return
	}
	if receiver != "" {
		receiver = x.expand(receiver)
	}
	if u := (outline.Use{Name: x.keep(name), Receiver: receiver, From: from.symbol, Relation: m.relation}); !x.used[u] {
		x.used[u] = true
		x.Uses = append(x.Uses, u)
	}
}
