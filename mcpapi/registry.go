package mcpapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Registry holds tools by name. The zero value is empty and ready.
type Registry struct {
	mu      sync.Mutex
	current atomic.Pointer[Listing]
}

// Listing is the registry at one moment. It never changes, so anything
// computed from it can be kept until the registry has another.
type Listing struct {
	// Tools are sorted by name.
	Tools  []*Tool
	byName map[string]*Tool
}

// Add registers a family's tools.
func (r *Registry) Add(toolset string, tools ...Tool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := &Listing{byName: map[string]*Tool{}}
	maps.Copy(next.byName, r.Listing().byName)
	for _, t := range tools {
		if next.byName[t.Name] != nil {
			panic(fmt.Sprintf("mcpapi: %s is declared twice", t.Name))
		}
		t.Toolset = toolset
		next.byName[t.Name] = &t
	}
	next.Tools = slices.SortedFunc(maps.Values(next.byName), func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	r.current.Store(next)
}

// Listing returns the present tools.
func (r *Registry) Listing() *Listing {
	if l := r.current.Load(); l != nil {
		return l
	}
	return &Listing{}
}

// Resolve finds a tool by its name as sent, or else without the prefix that
// some clients put before it.
func (l *Listing) Resolve(name string) (*Tool, error) {
	if t, ok := l.byName[name]; ok {
		return t, nil
	}
	bare := name
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		_, bare, _ = strings.Cut(rest, "__")
	}
	for _, prefix := range []string{"control-center_", "control_center_"} {
		bare = strings.TrimPrefix(bare, prefix)
	}
	if t, ok := l.byName[bare]; ok {
		return t, nil
	}
	return nil, &UnknownError{Name: name, Near: l.near(bare)}
}

// UnknownError says that no tool has a name.
type UnknownError struct {
	Name string
	// Near holds up to five similar names, nearest first.
	Near []string
}

func (e *UnknownError) Error() string {
	text := fmt.Sprintf("unknown tool %.80q", e.Name)
	if len(e.Near) > 0 {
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

// Derived keeps a value computed from the registry until that changes.
type Derived[T any] struct {
	mu    sync.Mutex
	from  *Listing
	value T
}

// Get returns the value for a listing, building it only if the listing is new.
func (d *Derived[T]) Get(l *Listing, build func(*Listing) T) T {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.from != l {
		d.from, d.value = l, build(l)
	}
	return d.value
}
