package audit

import (
	"bytes"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
)

// idShape is how an id looks. One that has no events yet may get some.
var idShape = regexp.MustCompile(`^[a-z]{2,4}_[0-9a-zA-Z]{12,}$`)

// checkParameters refuses any that the route would ignore.
func checkParameters(r request, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(r.QueryParams())) {
		if !slices.Contains(known, name) {
			return es.ErrInvalid.Withf("there is no filter %.40q; the filters are %s", name, strings.Join(known, ", "))
		}
		if name != "type" && len(r.QueryParams()[name]) > 1 {
			return es.ErrInvalid.Withf("%s is given more than once, and takes one value", name)
		}
	}
	return nil
}

// checkCursor refuses a position that this log never had, since going on from it would skip events.
func (a Trail) checkCursor(ctx context.Context, after, head es.Position) error {
	if after == 0 {
		return nil
	}
	restores, err := eventstore.Restores(ctx, a.Kernel.DB)
	if err != nil {
		return err
	}
	for _, r := range restores {
		if r.Head < after && after <= r.Resumes {
			return es.ErrInvalid.Withf("the cursor %d is from before this log was restored from a backup that ends at position %d; "+
				"the events that you read after that are lost here, so discard them and resume with after=%[2]d", after, r.Head)
		}
	}
	if after > head {
		return es.ErrInvalid.Withf("the cursor %d lies past the end of the log, %d; it is another log's, or this one was restored from a backup", after, head)
	}
	return nil
}

// resolve refuses an unknown event type, and finds the agents that the actor names.
func (a Trail) resolve(r reader, f *filter) (err error) {
	var types []string
	for _, aggregate := range a.Kernel.Aggregates() {
		for _, event := range aggregate.Events {
			types = append(types, event.EventType())
		}
	}
	for _, name := range f.types {
		if !slices.Contains(types, name) {
			return unknown("event type", name, types, "the event catalogue in the docs lists them")
		}
	}
	if f.actor != "" && !idShape.MatchString(f.actor) && !slices.Contains(roles, es.Role(f.actor)) {
		f.agents, err = a.AgentsNamed(r.ctx, r.workspace, f.actor)
	}
	return err
}

var roles = []es.Role{es.RoleOperator, es.RoleApprover, es.RoleViewer, es.RolePerson, es.RoleClient, es.RoleAgent, es.RoleRun, es.RoleAuditor, es.RoleSystem}

// checkNames refuses a stream or an actor that is no id and that the log does
// not know, since an empty answer would pass for "nothing happened".
func (a Trail) checkNames(r reader, f filter, head es.Position) error {
	seen := func(match func(es.Record) bool, refusal error) error {
		_, found, err := eventstore.Find(r.ctx, a.Kernel.Store, head, func(e es.Record) bool { return r.sees(e) && match(e) })
		if err != nil || found {
			return err
		}
		return refusal
	}
	if kinds := kindsOf(a.Kernel); f.stream != "" && !idShape.MatchString(f.stream) && !slices.Contains(kinds, kindIn(f.stream)) {
		if err := seen(f.inStream, unknown("stream", f.stream, kinds, "give a stream's whole name, its kind or its key")); err != nil {
			return err
		}
	}
	if f.actor == "" || idShape.MatchString(f.actor) || len(f.agents) > 0 || slices.Contains(roles, es.Role(f.actor)) {
		return nil
	}
	quoted, _ := es.Marshal(f.actor) // a string always encodes
	named := append([]byte(`"name":`), quoted...)
	return seen(func(e es.Record) bool {
		return f.byActor(e.Actor) || e.Workspace == "" && bytes.Contains(e.Data, named)
	},
		unknown("actor", f.actor, nil, "give the name or id of a person, an agent or a token, a run's id, or a role"))
}

func kindsOf(k *commands.Kernel) (kinds []string) {
	for _, aggregate := range k.Aggregates() {
		kinds = append(kinds, aggregate.Kind)
	}
	return kinds
}

// kindIn returns the kind in a stream's whole name, and any other text as it is.
func kindIn(stream string) string {
	if parts := strings.Split(stream, "/"); len(parts) == 3 {
		return parts[1]
	}
	return stream
}

func unknown(what, value string, known []string, advice string) error {
	if meant := args.Meant(value, known); meant != "" {
		advice = "did you mean " + meant + "?"
	}
	return es.ErrInvalid.Withf("there is no %s %.80q; %s", what, value, advice)
}
