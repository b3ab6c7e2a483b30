package rig

import (
	"cmp"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// The limits of a rig's life.
const (
	ParkAfter  = 15 * time.Minute
	CloseAfter = 30 * time.Minute
	Lifetime   = 2 * time.Hour
)

// Refusals of a Rig.
var (
	ErrGone       = es.Refusal("rig_closed", "the rig is gone; leave rig_id out to open a new one")
	ErrFailed     = es.Refusal("rig_failed", "the rig failed")
	ErrControlled = es.Refusal("rig_controlled", "someone else has taken over the rig")
)

// HolderOf names an actor as the holder of a rig. Only an agent's own token
// counts as that agent, and only an operator's as a person.
func HolderOf(by es.Actor) string {
	switch {
	case by.Role.Bound():
		return "agent:" + string(by.Agent)
	case by.Role.IsPerson():
		return "user:" + string(by.Credential)
	}
	return ""
}

// Reachable keeps an agent to the rigs of the space that its token is bound to,
// and out of another caller's own rig.
func (r Rig) Reachable(by es.Caller) error {
	if by.Role.Bound() && (by.Space != "" && by.Space != r.Space || r.Owner != "" && r.Owner != by.Principal()) {
		return es.ErrDenied.Withf("it belongs to another space or caller; leave rig_id and space_id out to use your own")
	}
	return nil
}

// Usable refuses a rig that has ended.
func (r Rig) Usable() error {
	switch {
	case r.Status == StatusFailed:
		return ErrFailed.Withf("it failed, and nothing was done; a call without rig_id opens a new one. The cause:\n%s", Fence("boot", r.Failure))
	case r.Status.Ending():
		return ErrGone.Withf("it is gone (%s); leave rig_id out to open a new one", r.Reason)
	}
	return nil
}

// Allows refuses an action on a rig that has ended or that someone else holds.
func (r Rig) Allows(by es.Actor, a Action) error {
	if err := r.Usable(); err != nil || a.Observes() {
		return err
	}
	return r.yields(by)
}

func (r Rig) yields(by es.Actor) error {
	if r.Holder != "" && r.Holder != HolderOf(by) {
		return ErrControlled.Withf("%s has taken it over; until that ends you can only look, as with screenshot", r.Holder)
	}
	return nil
}

// Close asks for the machine's end.
type Close struct {
	RigID ID `json:"rig_id"`

	By es.Actor `json:"-"`
}

func (c Close) Decide(r Rig) ([]Event, error) {
	if r.Status.Ending() {
		return nil, nil
	}
	if err := r.yields(c.By); err != nil && !c.By.Role.IsPerson() {
		return nil, err
	}
	return []Event{CloseRequested{}}, nil
}

// Decide starts or ends a take-over.
func (e ControlChanged) Decide(r Rig) ([]Event, error) {
	if err := r.Usable(); err != nil || r.Holder == e.Holder {
		return nil, err
	}
	return []Event{e}, nil
}

// Decide closes a rig for the server's own reason.
func (e Reaped) Decide(r Rig) ([]Event, error) {
	if r.Status.Ending() {
		return nil, nil
	}
	return []Event{e}, nil
}

// Evict makes room for another rig, unless this one is held.
func Evict(r Rig) ([]Event, error) {
	if r.Holder != "" {
		return nil, nil
	}
	return Reaped{IdleTimeout}.Decide(r)
}

// Age applies the time limits.
type Age struct {
	Now time.Time
	// Used is when an action last ended, or a viewer last looked.
	Used time.Time
}

func (c Age) Decide(r Rig) ([]Event, error) {
	switch idle := c.Now.Sub(c.Used); {
	case c.Now.Sub(r.CreatedAt) >= Lifetime:
		return Reaped{TTLExpired}.Decide(r)
	case idle >= CloseAfter:
		return Reaped{IdleTimeout}.Decide(r)
	case idle >= ParkAfter && r.Status == StatusReady:
		return []Event{Parked{}}, nil
	}
	return nil, nil
}

// Running records that the machine runs, and its display.
type Running struct{ Display string }

func (c Running) Decide(r Rig) ([]Event, error) {
	switch {
	case r.Status == Provisioning:
		return []Event{Booted(c)}, nil
	case r.Status == StatusParked:
		return []Event{Woken{}}, nil
	case r.Status == StatusReady && r.Display != c.Display:
		return []Event{Resized(c)}, nil
	}
	return nil, nil
}

// End records that the machine is gone. Without a failure or a request to
// close, the server is shutting down.
type End struct{ Failure string }

func (c End) Decide(r Rig) ([]Event, error) {
	switch {
	case r.Status.Finished():
		return nil, nil
	case r.Status != StatusClosing && c.Failure != "":
		return []Event{Failed{c.Failure}}, nil
	}
	return []Event{Closed{cmp.Or(r.Reason, ServerShutdown)}}, nil
}

// Report notes that a caller has been told of the failure.
func Report(r Rig) ([]Event, error) {
	if r.Status != StatusFailed || r.Reported {
		return nil, nil
	}
	return []Event{FailureReported{}}, nil
}
