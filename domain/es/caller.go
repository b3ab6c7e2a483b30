package es

import (
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Role is what a credential may do.
type Role string

// The roles of credentials, and the server's own.
const (
	RoleOperator Role = "operator"
	RoleClient   Role = "client"
	RoleAgent    Role = "agent"
	RoleRun      Role = "run"
	RoleAuditor  Role = "auditor"
	RoleSystem   Role = "system"
	// RolePerson is a credential that does what its owner may. In a workspace it
	// acts as its operator, an approver, a viewer or an auditor.
	RolePerson   Role = "person"
	RoleApprover Role = "approver"
	RoleViewer   Role = "viewer"
	// RoleTracker is somebody in an issue tracker. No credential has it.
	RoleTracker Role = "tracker"
)

// Bound reports whether the role always acts as one agent.
func (r Role) Bound() bool { return r == RoleAgent || r == RoleRun }

// IsPerson reports whether the role is that of somebody at work in a workspace, and not of a program.
func (r Role) IsPerson() bool { return r == RoleOperator || r == RoleApprover || r == RoleViewer }

// Actor is who made a change: the credential, and the agent it acted for.
type Actor struct {
	Role       Role          `json:"role"`
	Credential id.Credential `json:"credential_id,omitempty"`
	// Name is the person's own, or a program's token's label.
	Name string `json:"name,omitempty"`
	// Person is who acted, or who owns the program's token. A run has none.
	Person id.Person `json:"person_id,omitempty"`
	Agent  id.Agent  `json:"agent_id,omitempty"`
	Run    id.Run    `json:"run_id,omitempty"`
}

// Principal is whose idempotency keys and remembered answers a call uses. An
// agent stays the same principal when its token changes.
func (a Actor) Principal() string {
	switch {
	case a.Role.Bound():
		return string(a.Agent)
	case a.Credential == "":
		return "anonymous"
	}
	return string(a.Credential)
}

// Caller is an authenticated actor in the middle of a call.
type Caller struct {
	Actor
	Origin
	// Workspace is the one that the call works in; empty for a global call.
	Workspace id.Workspace
	// Within, unless it is nil, lists the only workspaces that a person may know of.
	Within []id.Workspace
	// Space and Conversation come from the caller's scope, never from arguments.
	Space        id.Space
	Conversation id.Conversation
	// Governed is the space whose Mode and rules the gate applied: the scope's,
	// else the one that the call names. Both are empty when there is none.
	Governed id.Space
	Mode     string
	// Confirmation is set when a person approved this very call.
	Confirmation id.Confirmation
	// Repeatable says that this call may have run before. A stream that
	// already holds its events is then left as it is.
	Repeatable bool
}

// Sees reports whether the caller may know of a workspace.
func (c Caller) Sees(workspace id.Workspace) bool {
	return c.Within == nil || slices.Contains(c.Within, workspace)
}

// NewID returns the id of the entity that this call creates. Labels tell
// several of one kind apart.
func NewID[K id.Kind](by Caller, labels ...string) K {
	var kind K
	return id.Derive[K](append([]string{by.Call, kind.Prefix()}, labels...)...)
}

// Step names a further step of the same call. It is needed to change one
// stream twice, and for a consequence that a reactor repeats after a crash:
// by.Step(name) in the handler and m.Caller().Step(name) take effect once.
func (c Caller) Step(name string) Caller {
	c.Call += "/" + name
	c.Repeatable = true
	return c
}

// In returns the caller working in another workspace, or globally.
func (c Caller) In(workspace id.Workspace) Caller {
	c.Workspace = workspace
	return c
}

// Caller resumes the call that made this event.
func (m Meta) Caller() Caller {
	return Caller{Actor: m.Actor, Origin: m.Origin, Workspace: m.Workspace, Repeatable: true}
}

// Cause is what a job keeps of the event that asked for it. It holds only ids.
type Cause struct {
	Workspace   id.Workspace `json:"workspace_id,omitempty"`
	Event       string       `json:"event_id"`
	Correlation string       `json:"correlation_id"`
}

// Cause returns this event as the cause of later work.
func (m Meta) Cause() Cause {
	return Cause{Workspace: m.Workspace, Event: m.ID, Correlation: m.Correlation}
}

// System returns the server acting on this cause as the named reactor or job.
// However often that runs, it changes each stream once.
func (c Cause) System(name string) Caller {
	return Caller{
		Actor:      Actor{Role: RoleSystem},
		Origin:     Origin{Tool: name, Call: "call_" + id.Hash(c.Event, name), Correlation: c.Correlation, Causation: c.Event},
		Workspace:  c.Workspace,
		Repeatable: true,
	}
}
