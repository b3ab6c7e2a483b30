package codegraph

import (
	"maps"
	"slices"

	"github.com/wardroom-mcp/wardroom/projections/codegraph/outline"
)

type edge struct {
	from, to  *symbol
	relation  outline.Relation
	uncertain bool
}

// edgesOf resolves one use. To call a type is also to call its constructor.
func (v *view) edgesOf(s site) (edges []edge, open bool) {
	r := v.resolve(s)
	for _, target := range r.targets {
		e := edge{s.from(), target, s.Relation, r.uncertain()}
		if e.relation == outline.Extends && target.Interface && !e.from.Interface && !s.file.language.Packages {
			e.relation = outline.Implements // some languages spell both alike
		}
		if edges = append(edges, e); s.Relation == outline.Calls && target.Kind.IsType() {
			made := v.constructors(target)
			for _, c := range made {
				edges = append(edges, edge{e.from, c, outline.Calls, e.uncertain || len(made) > 1})
			}
		}
	}
	return edges, edges == nil && !r.outside
}

func (v *view) constructors(t *symbol) (found []*symbol) {
	for i := int(t.place) + 1; i < len(t.file.symbols) && t.file.symbols[i].Line <= t.EndLine; i++ {
		if s := &t.file.symbols[i]; s.Kind == outline.Constructor && s.Parent == t.place && !s.Declared {
			found = append(found, s)
		}
	}
	return union(found, where(v.members(t.Name, t.Name), func(s *symbol) bool {
		return s.Kind == outline.Constructor && s.Parent == 0 && !s.Declared
	}))
}

// arrivals are all the uses of one name, resolved.
type arrivals struct {
	edges map[*symbol][]edge
	// open holds the uses that were left unresolved.
	open []site
}

func (v *view) arriving(name string) *arrivals {
	a := v.arrivals[name]
	if a == nil {
		a = &arrivals{edges: map[*symbol][]edge{}}
		for _, s := range v.uses(name) {
			edges, open := v.edgesOf(s)
			for _, e := range edges {
				a.edges[e.to] = append(a.edges[e.to], e)
			}
			if open {
				a.open = append(a.open, s)
			}
		}
		v.arrivals[name] = a
	}
	return a
}

// inbound is what depends on a symbol.
type inbound struct {
	// edges are sorted by their source, and each source has a relation once.
	edges []edge
	// unresolved counts the other uses of its name that may mean it.
	unresolved int
}

func (v *view) incoming(s *symbol) *inbound {
	if in := v.callers[s]; in != nil {
		return in
	}
	a := v.arriving(s.Name)
	in := &inbound{edges: slices.Clone(a.edges[s])}
	if s.Kind == outline.Constructor && s.Owner != s.Name {
		in.edges = append(in.edges, v.arriving(s.Owner).edges[s]...)
	}
	for _, u := range a.open {
		if u.file.language.Family == s.file.language.Family && (s.Owner != "" || !s.file.language.Packages) {
			in.unresolved++
		}
	}
	for other, edges := range a.edges {
		switch {
		case other == s:
		case s.Declared && other.Owner == s.Owner && other.Name == s.Name, v.overrides(s, other):
			for _, e := range edges {
				in.edges = append(in.edges, edge{e.from, s, e.relation, true})
			}
		case s.Kind == outline.Method && other.parent().Interface && other.file.language.Family == s.file.language.Family:
			in.unresolved += len(edges) // a type may satisfy an interface without saying so
		}
	}
	in.edges = tidy(in.edges, func(e edge) *symbol { return e.from })
	v.callers[s] = in
	return in
}

// overrides reports whether a call of another method may arrive at s.
func (v *view) overrides(s, other *symbol) bool {
	if s.Kind != outline.Method || other.Kind != outline.Method || s.file.language.Packages {
		return false
	}
	types := v.self(s)
	for range mostHops {
		var above []*symbol
		for _, t := range types {
			above = union(above, v.supertypes(t))
		}
		if types = above; slices.Contains(types, other.parent()) {
			return true
		}
	}
	return false
}

// outgoing returns a symbol's edges by their target, and the names that it uses unresolved.
func (v *view) outgoing(s *symbol) (all []edge, unresolved []string) {
	names := map[string]bool{}
	for i := range s.file.Uses {
		if u := &s.file.Uses[i]; u.From == s.place {
			edges, open := v.edgesOf(site{s.file, u})
			if all = append(all, edges...); open && len(v.named(u.Name)) > 0 {
				names[u.Name] = true
			}
		}
	}
	return tidy(all, func(e edge) *symbol { return e.to }), slices.Sorted(maps.Keys(names))
}

// tidy sorts edges by one end, and keeps the surest of those that are alike.
func tidy(edges []edge, end func(edge) *symbol) []edge {
	slices.SortFunc(edges, func(a, b edge) int {
		switch {
		case end(a) != end(b):
			return byPlace(end(a), end(b))
		case a.relation != b.relation:
			return int(a.relation) - int(b.relation)
		case a.uncertain == b.uncertain:
			return 0
		case a.uncertain:
			return 1
		}
		return -1
	})
	return slices.CompactFunc(edges, func(a, b edge) bool { return end(a) == end(b) && a.relation == b.relation })
}

// reached is a symbol in a result.
type reached struct {
	*symbol
	depth     int
	uncertain bool
}

// mostImpacted is where a walk stops.
const mostImpacted = 500

// impact walks edges backwards, level by level. A symbol is uncertain if each
// of its shortest ways to the root has an uncertain edge.
func (v *view) impact(root *symbol, depth int) (all []reached, cut bool) {
	all = []reached{{symbol: root}}
	seen := map[*symbol]bool{root: true}
	for d, start := 1, 0; d <= depth && start < len(all) && !cut; d++ {
		sure := map[*symbol]bool{}
		for _, r := range all[start:] {
			for _, e := range v.incoming(r.symbol).edges {
				if !seen[e.from] {
					sure[e.from] = sure[e.from] || !r.uncertain && !e.uncertain
				}
			}
			if cut = len(all)+len(sure) > mostImpacted; cut {
				break
			}
		}
		start = len(all)
		level := slices.SortedFunc(maps.Keys(sure), byPlace)
		for _, s := range level[:min(len(level), mostImpacted-len(all))] {
			all, seen[s] = append(all, reached{s, d, !sure[s]}), true
		}
	}
	return all, cut
}

// among counts the edges that have both ends in a set.
func (v *view) among(set []reached) int {
	inside, found := map[*symbol]bool{}, map[edge]bool{}
	for _, r := range set {
		inside[r.symbol] = true
	}
	for _, r := range set {
		edges, _ := v.outgoing(r.symbol)
		// Only incoming knows the calls that arrive through a supertype.
		if r.Kind == outline.Method && !r.file.language.Packages || r.Declared {
			edges = append(edges, v.incoming(r.symbol).edges...)
		}
		for _, e := range edges {
			if e.uncertain = false; inside[e.from] && inside[e.to] {
				found[e] = true
			}
		}
	}
	return len(found)
}
