// Package rig is a throwaway machine that agents drive: its life, who controls
// it, and what may be asked of it.
package rig

import (
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// ID identifies a rig.
type ID string

func (ID) Prefix() string { return "rig" }

// Surface is what a rig shows.
type Surface string

// The surfaces.
const (
	Browser  Surface = "browser"
	Computer Surface = "computer"
	Mobile   Surface = "mobile"
	IOS      Surface = "ios"
)

func (Surface) Enum() []string { return []string{"browser", "computer", "mobile", "ios"} }

// MemoryMB is what a rig of this surface takes from the node's budget.
func (s Surface) MemoryMB() int {
	if s == Browser {
		return 2048
	}
	return 4096
}

// Processors is the most that a virtual machine of this surface gets.
func (s Surface) Processors() int {
	if s == Browser {
		return 2
	}
	return 4
}

// Engine is a browser's.
type Engine string

// The engines.
const (
	Chromium Engine = "chromium"
	Firefox  Engine = "firefox"
	WebKit   Engine = "webkit"
)

func (Engine) Enum() []string { return []string{"chromium", "firefox", "webkit"} }

// Kind is fixed for a rig's life.
type Kind struct {
	Surface Surface `json:"surface"`
	Engine  Engine  `json:"engine,omitempty"`
}

// Status is where a rig is in its life.
type Status string

// The statuses.
const (
	Provisioning  Status = "provisioning"
	StatusReady   Status = "ready"
	StatusParked  Status = "parked"
	StatusClosing Status = "closing"
	StatusClosed  Status = "closed"
	StatusFailed  Status = "failed"
)

// Finished reports whether the machine is gone.
func (s Status) Finished() bool { return s == StatusClosed || s == StatusFailed }

// Ending reports whether the machine is gone or going.
func (s Status) Ending() bool { return s == StatusClosing || s.Finished() }

// Reason says why a rig ended.
type Reason string

// The reasons.
const (
	Requested         Reason = "requested"
	IdleTimeout       Reason = "idleTimeout"
	TTLExpired        Reason = "ttlExpired"
	ConversationEnded Reason = "conversationEnded"
	WorkspaceGone     Reason = "workspaceGone"
	HostRemoved       Reason = "hostRemoved"
	ServerShutdown    Reason = "serverShutdown"
	BackendFailure    Reason = "backendFailure"
)

// Events is the catalog of a Rig. Its actions have streams of their own.
var Events = es.NewCatalog[Rig]("rig",
	Opened{}, Booted{}, Resized{}, Parked{}, Woken{}, ControlChanged{}, CloseRequested{}, Reaped{}, Closed{}, Failed{}, FailureReported{})

// Event is an event of a Rig.
type Event = es.Event[Rig]

// Rig is one machine's record, which outlives the machine.
type Rig struct {
	ID ID
	Opened
	CreatedAt time.Time
	Status    Status
	Display   string
	// Holder is user:<id> or agent:<id> during a take-over.
	Holder string
	Reason Reason
	// Failure is the cause, and Reported whether a caller has been told it.
	Failure  string
	Reported bool
}

// Events of a Rig.
type (
	Opened struct {
		Kind
		Backend string `json:"backend" audit:"keep"`
		// Accelerated marks a virtual machine on the processor's own virtualization.
		Accelerated bool     `json:"accelerated,omitempty"`
		Space       id.Space `json:"space_id,omitempty"`
		// Owner is the principal whose own rig this is, when there is no space.
		Owner string `json:"owner,omitempty" audit:"keep"`
		// Node runs the machine, and answered at NodeURL.
		Node    string `json:"node_id" audit:"keep"`
		NodeURL string `json:"node_url" audit:"keep"`
		// Hosts is the allowlist that a browser was given.
		Hosts []string `json:"egress_hosts,omitempty" audit:"keep"`
	}
	Booted struct {
		Display string `json:"display" audit:"keep"`
	}
	Resized struct {
		Display string `json:"display" audit:"keep"`
	}
	Parked struct{}
	Woken  struct{}
	// ControlChanged has no holder when a take-over ends.
	ControlChanged struct {
		Holder string `json:"holder,omitempty" audit:"keep"`
	}
	CloseRequested struct{}
	// Reaped is the server's own decision to close.
	Reaped struct {
		Reason Reason `json:"reason"`
	}
	Closed struct {
		Reason Reason `json:"reason"`
	}
	Failed struct {
		Cause string `json:"cause"`
	}
	FailureReported struct{}
)

func (Opened) EventType() string { return "RigOpened" }
func (e Opened) Apply(r *Rig, m es.Meta) {
	*r = Rig{ID: ID(m.AggregateID()), Opened: e, CreatedAt: m.At, Status: Provisioning}
}

func (Booted) EventType() string         { return "RigBooted" }
func (e Booted) Apply(r *Rig, _ es.Meta) { r.Status, r.Display = StatusReady, e.Display }

func (Resized) EventType() string         { return "RigResized" }
func (e Resized) Apply(r *Rig, _ es.Meta) { r.Display = e.Display }

func (Parked) EventType() string       { return "RigParked" }
func (Parked) Apply(r *Rig, _ es.Meta) { r.Status = StatusParked }

func (Woken) EventType() string       { return "RigWoken" }
func (Woken) Apply(r *Rig, _ es.Meta) { r.Status = StatusReady }

func (ControlChanged) EventType() string         { return "RigControlChanged" }
func (e ControlChanged) Apply(r *Rig, _ es.Meta) { r.Holder = e.Holder }

func (CloseRequested) EventType() string       { return "RigCloseRequested" }
func (CloseRequested) Apply(r *Rig, _ es.Meta) { r.Status, r.Reason = StatusClosing, Requested }

func (Reaped) EventType() string         { return "RigReaped" }
func (e Reaped) Apply(r *Rig, _ es.Meta) { r.Status, r.Reason = StatusClosing, e.Reason }

func (Closed) EventType() string { return "RigClosed" }
func (e Closed) Apply(r *Rig, _ es.Meta) {
	r.Status, r.Reason, r.Holder = StatusClosed, e.Reason, ""
}

func (Failed) EventType() string { return "RigFailed" }
func (e Failed) Apply(r *Rig, _ es.Meta) {
	r.Status, r.Reason, r.Failure, r.Holder = StatusFailed, BackendFailure, e.Cause, ""
}

func (FailureReported) EventType() string       { return "RigFailureReported" }
func (FailureReported) Apply(r *Rig, _ es.Meta) { r.Reported = true }

// SlotEvents is the catalog of a Slot.
var SlotEvents = es.NewCatalog[Slot]("rig_slot", Assigned{})

// Slot holds the one rig of a kind that a space, or a caller without one, reuses.
type Slot struct{ Rig ID }

// Assigned puts a rig in its slot.
type Assigned struct {
	Rig ID `json:"rig_id"`
}

func (Assigned) EventType() string          { return "RigAssigned" }
func (e Assigned) Apply(s *Slot, _ es.Meta) { s.Rig = e.Rig }
