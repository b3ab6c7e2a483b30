package codegraph

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/projections/codegraph/outline"
)

const (
	// mostTargets is the most that an uncertain edge may have. A use with more is unresolved.
	mostTargets = 8
	// mostHops bounds a walk through supertypes, aliases and values.
	mostHops = 8
)

// value is what a path denotes. A type and its instances are not told apart.
// The zero value is one that nothing is known of.
type value struct {
	types []*symbol
	// module is set for an import, and is empty for one from outside the repo.
	module fileSet
	// foreign is the name of something that is not defined in the repo.
	foreign string
}

// resolution is what a use may mean.
type resolution struct {
	targets []*symbol
	// guessed says that only the name speaks for the targets.
	guessed bool
	// outside says that the use surely means nothing in the repo.
	outside bool
}

func (r resolution) uncertain() bool { return r.guessed || len(r.targets) > 1 }

func (v *view) resolve(s site) (r resolution) {
	from := s.from()
	if s.Relation != outline.Calls {
		from = from.parent() // a supertype is named from outside the type
	}
	if s.Receiver == "" {
		r = v.lookUp(from, s.Name, 0)
	} else {
		r = v.lookIn(from, v.evaluate(from, s.Receiver, 0), s.Name, 0)
	}
	r.outside = r.outside || len(r.targets) > 0 && !r.guessed
	r.targets = where(r.targets, func(t *symbol) bool {
		if s.Relation != outline.Calls {
			return t.Kind.IsType() && t != s.from()
		}
		return t.Kind.Runs() || t.Kind.IsType() || t.Kind == outline.Variable && !r.guessed && !s.file.language.Indexes
	})
	r.targets = prefer(r.targets, func(t *symbol) bool { return t.Kind != outline.Extension && t.Kind != outline.Setter })
	if r.targets = prefer(r.targets, func(t *symbol) bool { return !t.Declared }); len(r.targets) > mostTargets {
		return resolution{}
	}
	return r
}

// visible drops what a file could never name.
func visible(from *file, all []*symbol) []*symbol {
	return where(all, func(s *symbol) bool {
		return s.file.language.Family == from.language.Family && !s.local() &&
			(!strings.HasSuffix(s.file.path, "_test.go") || strings.HasSuffix(from.path, "_test.go"))
	})
}

// lookUp finds a bare name, from the nearest scope outwards.
func (v *view) lookUp(from *symbol, name string, hops int) resolution {
	f, free := from.file, v.members("", name)
	for scope := from; scope.place != 0; scope = scope.parent() {
		found := where(free, func(s *symbol) bool { return s.file == f && s.Parent == scope.place })
		if found == nil && f.language.ImplicitSelf {
			found = where(v.memberOf(v.self(scope), name, hops), func(s *symbol) bool { return s.Kind != outline.Constructor })
		}
		if found != nil {
			return resolution{targets: found}
		}
	}
	if imported := f.aliases[name]; imported != nil {
		if imported.Member != "" {
			name = imported.Member
		}
		return v.lookIn(from, value{module: v.module(f, imported.Module)}, name, hops)
	}
	if f.language.Packages {
		free = visible(f, where(free, func(s *symbol) bool { return s.file.dir == f.dir || v.opens(f, s.file) }))
		return resolution{targets: prefer(free, func(s *symbol) bool { return s.file == f }), outside: true}
	}
	if free = visible(f, free); free == nil && f.language.ImplicitSelf {
		return v.guess(f, name)
	}
	free = prefer(free, func(s *symbol) bool { return !s.Declared })
	free = prefer(free, func(s *symbol) bool { return s.file == f })
	free = prefer(free, func(s *symbol) bool { return v.opens(f, s.file) })
	return resolution{targets: prefer(free, func(s *symbol) bool { return s.file.dir == f.dir })}
}

// lookIn finds a name after a receiver.
func (v *view) lookIn(from *symbol, in value, name string, hops int) resolution {
	f := from.file
	switch {
	case in.module != nil:
		if found := visible(f, where(v.members("", name), func(s *symbol) bool { return in.module[s.file] })); found != nil || f.language.Packages {
			return resolution{targets: found, outside: true}
		}
		if found := where(v.named(name), func(s *symbol) bool { return in.module[s.file] && !s.local() }); found != nil {
			return resolution{targets: found}
		}
		// The module may pass the name on, or go by a name that no path has.
		return resolution{targets: visible(f, v.members("", name)), guessed: true}
	case in.types != nil:
		return resolution{targets: v.memberOf(in.types, name, hops)}
	case in.foreign != "":
		if f.language.Packages {
			return resolution{}
		}
		// An extension of a foreign type, or a member of a namespace.
		if found := visible(f, v.members(in.foreign, name)); found != nil {
			return resolution{targets: found}
		}
		free := visible(f, v.members("", name))
		if found := where(free, func(s *symbol) bool { return slices.Contains(s.file.moduleKeys(), in.foreign) }); found != nil {
			return resolution{targets: found}
		}
		if first, _ := utf8.DecodeRuneInString(in.foreign); unicode.IsUpper(first) {
			return resolution{targets: where(free, func(s *symbol) bool { return s.Kind.IsType() }), guessed: true}
		}
		if free != nil {
			return resolution{targets: free, guessed: true}
		}
	}
	return v.guess(f, name)
}

// guess returns the members that have a name, of whatever type.
func (v *view) guess(from *file, name string) resolution {
	all := v.named(name)
	if len(all) > 32*mostTargets {
		return resolution{}
	}
	first, _ := utf8.DecodeRuneInString(name)
	private := from.language.Packages && !unicode.IsUpper(first)
	all = where(all, func(s *symbol) bool { return s.Owner != "" && (!private || s.file.dir == from.dir) })
	return resolution{targets: visible(from, all), guessed: true}
}

// self returns the type that a symbol is, or is a member of.
func (v *view) self(s *symbol) []*symbol {
	for ; s.place != 0; s = s.parent() {
		switch {
		case s.Kind == outline.Extension:
			return append(v.typesNamed(s.file, s.Name), s)
		case s.Kind.IsType():
			return []*symbol{s}
		case s.Owner != "" && s.Owner != s.parent().Name:
			return v.typesNamed(s.file, s.Owner)
		}
	}
	return nil
}

func (v *view) typesNamed(near *file, name string) []*symbol {
	found := where(v.named(name), func(s *symbol) bool { return s.Kind.IsType() && s.file.language.Family == near.language.Family })
	found = prefer(found, func(s *symbol) bool { return s.Kind != outline.Extension })
	found = prefer(found, func(s *symbol) bool { return s.file == near })
	return prefer(found, func(s *symbol) bool { return s.file.dir == near.dir })
}

// memberOf finds a member in some types, or else in their nearest supertypes that have it.
func (v *view) memberOf(types []*symbol, name string, hops int) (found []*symbol) {
	for ; len(types) > 0 && found == nil && hops < mostHops; hops++ {
		var above []*symbol
		for _, t := range types {
			own := where(v.members(t.Name, name), func(m *symbol) bool {
				if t.file.language.Packages && m.file.dir != t.file.dir || m.file.language.Family != t.file.language.Family {
					return false
				}
				// One inside another type of the same name is that type's, unless the two
				// are parts of one: a partial class, or a package and its body.
				p := m.parent()
				parts := t.file.language.ImplicitSelf && p.file != t.file && p.file.dir == t.file.dir && p.Qualified == t.Qualified
				return p == t || p.Name != t.Name || p.Kind == outline.Extension || parts
			})
			own = prefer(own, func(m *symbol) bool { return !m.Declared })
			found = union(found, prefer(own, func(m *symbol) bool { return m.file == t.file }))
			above = union(above, v.supertypes(t))
		}
		types = above
	}
	return found
}

func union(a, b []*symbol) []*symbol {
	for _, s := range b {
		if len(a) <= 4*mostTargets && !slices.Contains(a, s) {
			a = append(a, s)
		}
	}
	return a
}

// supertypes includes the type that an alias names.
func (v *view) supertypes(t *symbol) []*symbol {
	found, known := v.supers[t]
	if known {
		return found
	}
	v.supers[t] = nil // ends a cycle
	for i := range t.file.Uses {
		if u := &t.file.Uses[i]; u.From == t.place && u.Relation != outline.Calls {
			found = union(found, v.resolve(site{t.file, u}).targets)
		}
	}
	if t.Type != "" {
		found = union(found, v.evaluate(t.parent(), t.Type, 0).types)
	}
	v.supers[t] = found
	return found
}

// evaluate follows a path from the scope of a symbol.
func (v *view) evaluate(from *symbol, p outline.Path, hops int) (at value) {
	head, rest := p.Cut()
	switch imported := from.file.aliases[head]; {
	case head == outline.Unknown || hops > mostHops:
		return value{}
	case head == outline.Self:
		at.types = v.self(from)
	case head == outline.Super:
		for _, t := range v.self(from) {
			at.types = union(at.types, v.supertypes(t))
		}
		if at.types == nil {
			at.foreign = "Super"
		}
	case imported != nil && imported.Member == "":
		at.module = v.module(from.file, imported.Module)
	default:
		at = v.denoted(v.lookUp(from, head, hops), head, hops)
		if imported != nil && at.types == nil {
			if inner := v.module(from.file, strings.TrimSuffix(imported.Module, ".")+"."+imported.Member); len(inner) > 0 {
				at = value{module: inner}
			}
		}
	}
	for rest != "" && (at.types != nil || at.module != nil || at.foreign != "") {
		head, rest = rest.Cut()
		r := v.lookIn(from, at, head, hops)
		switch {
		case r.targets == nil && at.types != nil && head == "new":
		case r.targets == nil && at.types != nil:
			// An embedded type goes by its own name.
			at = value{types: where(v.supertypes(at.types[0]), func(t *symbol) bool { return t.Name == head })}
		default:
			at = v.denoted(r, head, hops)
		}
	}
	return at
}

// denoted returns the value of a name: the type itself, or that of a variable or a result.
func (v *view) denoted(r resolution, name string, hops int) value {
	if r.targets == nil {
		return value{foreign: name}
	}
	if types := where(r.targets, func(s *symbol) bool { return s.Kind.IsType() }); types != nil {
		return value{types: union(nil, types)}
	}
	s := slices.MinFunc(r.targets, byPlace)
	switch {
	case s.Kind == outline.Constructor:
		return value{types: v.self(s)}
	case r.guessed || s.Type == "" || slices.ContainsFunc(r.targets, func(t *symbol) bool { return t.Type != s.Type }):
		return value{}
	}
	held, known := v.values[s]
	if !known {
		v.values[s] = value{} // ends a cycle
		held = v.evaluate(s, s.Type, hops+1)
		v.values[s] = held
	}
	return held
}
