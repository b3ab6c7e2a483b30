package mcpapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Resolve finds a tool by its name as sent, or else without the prefix that
// some clients put before it.
func (l *Listing) Resolve(name string) (*Tool, error) {
	names := []string{name}
	// A bridged server's name is no such prefix: while that server is down, a
	// call meant for it must not reach our tool of the same name.
	if server, rest, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__"); strings.HasPrefix(name, "mcp__") && !l.bridges[server] {
		names = append(names, rest)
	}
	for _, prefix := range []string{"control-center_", "control_center_"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			names = append(names, rest)
		}
	}
	for _, candidate := range names {
		if t, ok := l.byName[candidate]; ok {
			return t, nil
		}
	}
	if l.whole != nil {
		if t, err := l.whole.Resolve(name); err == nil {
			return nil, &UnknownError{Name: name, Toolset: t.Toolset}
		}
	}
	return nil, &UnknownError{Name: name, Near: l.near(names[len(names)-1])}
}

// UnknownError says that no tool has a name.
type UnknownError struct {
	Name string
	// Near holds up to five similar names, nearest first.
	Near []string
	// Toolset is set if the tool exists, in a toolset that the caller left out.
	Toolset string
}

func (e *UnknownError) Error() string {
	text := fmt.Sprintf("unknown tool %.80q", e.Name)
	switch {
	case e.Toolset != "":
		text += "; to use it, add " + e.Toolset + " to ?toolsets= in the server's URL"
	case len(e.Near) > 0:
		text += "; did you mean " + strings.Join(e.Near, ", ") + "?"
	}
	return text
}

// near ranks names by the share of letter pairs that they have in common with
// name, which forgives both typos and swapped words.
func (l *Listing) near(name string) []string {
	const most, threshold = 5, 0.3
	wanted := letterPairs(strings.ToLower(name[:min(len(name), 80)]))
	likeness := map[string]float64{}
	for _, t := range l.Tools {
		pairs, shared := letterPairs(t.Name), 0
		for pair := range pairs {
			if wanted[pair] {
				shared++
			}
		}
		if score := float64(shared) / float64(len(pairs)+len(wanted)-shared); score >= threshold {
			likeness[t.Name] = score
		}
	}
	names := slices.SortedFunc(maps.Keys(likeness), func(a, b string) int {
		return cmp.Or(cmp.Compare(likeness[b], likeness[a]), cmp.Compare(a, b))
	})
	return names[:min(len(names), most)]
}

func letterPairs(name string) map[string]bool {
	name = "_" + name + "_"
	pairs := map[string]bool{}
	for i := range len(name) - 1 {
		pairs[name[i:i+2]] = true
	}
	return pairs
}
