package mcpapi

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// BridgedToolset holds the tools of every bridged server.
const BridgedToolset = "bridged"

// Registry holds tools by name. The zero value is empty and ready.
type Registry struct {
	mu       sync.Mutex
	current  atomic.Pointer[Listing]
	onChange []func()
}

// Listing is the registry, or a part of it, at one moment. It never changes.
type Listing struct {
	// Tools are sorted by name.
	Tools   []*Tool
	byName  map[string]*Tool
	bridges map[string]bool
	// whole is what a part was taken from.
	whole   *Listing
	derived sync.Map
}

// Add registers a family's tools.
func (r *Registry) Add(toolset string, tools ...Tool) {
	r.change(func(next *Listing) {
		for _, t := range tools {
			if next.byName[t.Name] != nil {
				panic(fmt.Sprintf("mcpapi: %s is declared twice", t.Name))
			}
			t.Toolset = toolset
			next.byName[t.Name] = &t
		}
	})
}

// Bridge replaces the tools of a bridged server. One that is configured but
// down has none, and keeps its name.
func (r *Registry) Bridge(server string, configured bool, tools ...Tool) {
	r.change(func(next *Listing) {
		next.bridges[server] = configured
		maps.DeleteFunc(next.byName, func(_ string, t *Tool) bool { return t.Remote != nil && t.Remote.Server == server })
		for _, t := range tools {
			t.Toolset = BridgedToolset
			next.byName[t.Name] = &t
		}
	})
}

// OnChange calls notify after each later change.
func (r *Registry) OnChange(notify func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onChange = append(r.onChange, notify)
}

func (r *Registry) change(edit func(*Listing)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := &Listing{byName: map[string]*Tool{}, bridges: map[string]bool{}}
	maps.Copy(next.byName, r.Listing().byName)
	maps.Copy(next.bridges, r.Listing().bridges)
	edit(next)
	next.Tools = slices.SortedFunc(maps.Values(next.byName), func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	r.current.Store(next)
	for _, notify := range r.onChange {
		notify()
	}
}

// Listing returns every tool, the opt-in ones too.
func (r *Registry) Listing() *Listing {
	if l := r.current.Load(); l != nil {
		return l
	}
	return &Listing{}
}

// Derive returns what build makes of a listing, building it once for each
// listing and type.
func Derive[T any](l *Listing, build func(*Listing) T) T {
	key := reflect.TypeFor[T]()
	value, ok := l.derived.Load(key)
	if !ok {
		value, _ = l.derived.LoadOrStore(key, build(l))
	}
	return value.(T)
}
