// Package audit serves the log to auditors and operators: as a stream, as the
// history of one thing, and with its proofs. Every route only reads.
package audit

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/provenance"
	"github.com/wardroom-mcp/wardroom/commands/redactions"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
	"github.com/wardroom-mcp/wardroom/eventstore/logindex"
	"github.com/wardroom-mcp/wardroom/eventstore/seal"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

const jsonLines = "application/x-ndjson"

// Trail is the audit routes.
type Trail struct {
	Kernel     *commands.Kernel
	Index      logindex.Index
	Gate       *gate.Gate
	Redactions *redactions.Handlers
	// WorkspaceNamed takes a name or an id.
	WorkspaceNamed func(ctx context.Context, by es.Caller, name string) (id.Workspace, error)
	// AgentsNamed finds agents by name, removed ones too, in one workspace or with "" in all.
	AgentsNamed func(ctx context.Context, workspace id.Workspace, name string) ([]id.Agent, error)
	// LandedAs finds changes by the start of their commit's hash, in the same way.
	LandedAs   func(ctx context.Context, workspace id.Workspace, sha string) ([]change.Open, error)
	Provenance *provenance.Handlers
	// ExportCSV writes an analytics view.
	ExportCSV func(ctx context.Context, view string, workspace id.Workspace, to io.Writer) error
}

// request is a call of a route.
type request struct {
	echo.Context
	reader
}

// reader is someone who may read the log.
type reader struct {
	ctx context.Context
	who gate.Identity
	// workspace is the only one to show, or empty for the whole log.
	workspace id.Workspace
}

func (r reader) sees(e es.Record) bool { return r.workspace == "" || e.Workspace == r.workspace }

// Route adds the routes.
func (a Trail) Route(e *echo.Echo, t *transport.Transport) {
	for path, route := range map[string]struct {
		serve      func(request) error
		parameters string
	}{
		"/events":           {a.events, "stream type actor correlation_id since until after limit"},
		"/audit/show":       {a.show, "id as_of"},
		"/audit/why":        {a.why, "event_id"},
		"/audit/commit":     {a.commit, "sha"},
		"/analytics/export": {a.analytics, "view"},
		"/audit/export":     {a.export, ""},
		"/audit/checkpoint": {a.checkpoint, ""},
		"/audit/prove":      {a.prove, "event_id"},
	} {
		e.GET(path, t.Authenticated(func(c echo.Context, who gate.Identity) error {
			closing, cancel := t.UntilClosing(c.Request())
			defer cancel()
			r := request{c, reader{ctx: closing.Context(), who: who}}
			began := time.Now()
			err := a.admit(&r.reader, c.QueryParam("workspace_id"))
			if err == nil {
				err = checkParameters(r, strings.Fields("workspace_id "+route.parameters))
			}
			if err == nil {
				err = route.serve(r)
			}
			a.Gate.Note(r.ctx, who, r.workspace, path, began, err)
			return Fail(c, err)
		}))
	}
}

// Fail reports an error, if there is one. Once a body has begun it breaks the
// connection, so that no client takes a part for the whole.
func Fail(c echo.Context, err error) error {
	if err == nil {
		return nil
	}
	err = gate.Conceal(c.Request().Context(), c.Path(), err)
	if c.Response().Committed {
		panic(http.ErrAbortHandler)
	}
	c.Response().Header().Del(echo.HeaderContentType)
	return transport.Refuse(c, err)
}

func (a Trail) admit(r *reader, named string) (err error) {
	if !r.who.IsPerson() && r.who.Role != es.RoleAuditor {
		return es.ErrDenied.Withf("the log is for people and auditors; `wardroom token create auditor` makes a token")
	}
	r.workspace = r.who.Workspace
	if named != "" && named != string(r.workspace) {
		r.workspace, err = a.WorkspaceNamed(r.ctx, es.Caller{}, named)
		if errors.Is(err, es.ErrNotFound) && workspace.ValidID(id.Workspace(named)) && a.existed(r.ctx, id.Workspace(named)) {
			r.workspace, err = id.Workspace(named), nil
		}
		if bound := r.who.Workspace; bound != "" && r.workspace != bound {
			return credential.ErrScope.Withf("the token is bound to the workspace %s; leave out workspace_id", bound)
		}
	}
	if err == nil && r.who.Roles.In(r.workspace) == "" {
		if r.workspace != "" {
			return r.who.Lacks(person.Auditor, r.workspace, "the log")
		}
		r.workspace, err = a.Gate.OwnWorkspace(r.ctx, r.who, person.Auditor, "the log")
	}
	if err == nil {
		_, err = a.Redactions.Sync(r.ctx)
	}
	return err
}

// existed also knows a deleted workspace, whose history can still be audited.
func (a Trail) existed(ctx context.Context, key id.Workspace) bool {
	for _, err := range a.Kernel.Store.ReadStream(ctx, es.StreamName(key, workspace.Events.Kind(), string(key)), 0) {
		return err == nil
	}
	return false
}

func (a Trail) ledger() seal.Ledger { return seal.Ledger{DB: a.Kernel.DB} }

func (a Trail) export(r request) error {
	r.Response().Header().Set(echo.HeaderContentType, jsonLines)
	return seal.Export{
		Ledger: a.ledger(), Store: a.Kernel.Store, Shapes: a.Kernel.Shapes(), Workspace: string(r.workspace), Redactions: a.Redactions.Sync,
	}.Write(r.ctx, r.Response())
}

func (a Trail) analytics(r request) error {
	r.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	return a.ExportCSV(r.ctx, r.QueryParam("view"), r.workspace, r.Response())
}

func (a Trail) checkpoint(r request) error {
	head, err := a.Kernel.Store.Head(r.ctx)
	if err != nil {
		return err
	}
	sealed, err := a.ledger().Await(r.ctx, head)
	if err != nil {
		return err
	}
	if sealed < head {
		return es.ErrUnavailable.Withf("the log is sealed only to position %d of %d; `wardroom status` says whether a node seals", sealed, head)
	}
	notes, err := a.ledger().Checkpoints(r.ctx, string(r.workspace))
	if err != nil {
		return err
	}
	return r.String(http.StatusOK, notes)
}

func (a Trail) prove(r request) error {
	event, err := redactions.Find(r.ctx, a.Kernel.Store, r.workspace, r.QueryParam("event_id"))
	if err != nil {
		return err
	}
	proof, err := a.ledger().Prove(r.ctx, event)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, proof)
}
