package gate

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
)

type resolver func(ctx context.Context, by es.Caller, name string) (string, error)

var workspaceType = reflect.TypeFor[id.Workspace]()

// AcceptNames lets the operator give a name wherever an id of kind K is wanted.
// find takes an id or a name, and fails with es.ErrNotFound if it is neither.
func AcceptNames[K id.Kind](g *Gate, find func(ctx context.Context, by es.Caller, name string) (K, error)) {
	g.resolvers[reflect.TypeFor[K]()] = func(ctx context.Context, by es.Caller, name string) (string, error) {
		found, err := find(ctx, by, name)
		return string(found), err
	}
}

// operatorWorkspace resolves a name, or assumes the only workspace if the call needs one.
func (g *Gate) operatorWorkspace(ctx context.Context, r *request, named string, object args.Object) (id.Workspace, error) {
	if named != "" {
		found, err := g.resolvers[workspaceType](ctx, r.by, named)
		return id.Workspace(found), err
	}
	if !r.who.Roles.In("").AtLeast(r.tool.Least()) {
		return g.OwnWorkspace(ctx, r.who, r.tool.Least(), r.tool.Name)
	}
	refersToOne := func(p args.Property) bool {
		text, _ := object.Text(p.Name)
		return text != "" && g.resolverFor(p) != nil
	}
	if r.tool.Reach == mcpapi.InWorkspace || slices.ContainsFunc(r.tool.Input.Properties, refersToOne) {
		return g.OnlyWorkspace(ctx)
	}
	return "", nil
}

func (g *Gate) resolverFor(p args.Property) resolver {
	kind := p.Schema.GoType
	if p.Schema.Items != nil {
		kind = p.Schema.Items.GoType
	}
	if kind == workspaceType {
		return nil // it may be the id of one that is yet to be made
	}
	return g.resolvers[kind]
}

// resolveNames replaces names by ids. What it cannot read or find it leaves,
// for the decoder or the handler to refuse.
func (g *Gate) resolveNames(ctx context.Context, r *request, object args.Object) error {
	for _, p := range r.tool.Input.Properties {
		find := g.resolverFor(p)
		if find == nil {
			continue
		}
		names := object.Texts(p)
		if len(names) > 0 {
			if r.names == nil {
				r.names = args.Object{}
			}
			r.names[p.Name], _ = json.Marshal(names) // strings always encode
		}
		for i, name := range names {
			found, err := find(ctx, r.by, name)
			if err == nil {
				names[i] = found
			} else if !errors.Is(err, es.ErrNotFound) {
				return err
			}
		}
		switch {
		case len(names) == 0:
		case p.Schema.Items == nil:
			object.SetText(p.Name, names[0])
		default:
			object[p.Name], _ = json.Marshal(names) // strings always encode
		}
	}
	return nil
}
