package memory

import "github.com/wardroom-mcp/wardroom/domain/es"

// Refusals of supersessions.
var (
	ErrSuperseded = es.Refusal("already_superseded", "the fact has been superseded")
	ErrContested  = es.Refusal("supersession_in_progress", "another call is superseding the fact")
	ErrDuplicate  = es.Refusal("duplicate_fact", "an active fact says the same")
)

// Supersede is the input of supersede_fact.
type Supersede struct {
	FactID FactID `json:"fact_id" jsonschema:"The outdated fact."`
	By     FactID `json:"superseding_fact_id" jsonschema:"The active fact that replaces it."`
	Reason string `json:"reason,omitempty" max:"2000"`
}

// CheckActive refuses a fact that has a successor.
func (t Topic) CheckActive(key FactID) error {
	switch f := t.Facts[key]; {
	case f == nil:
		return es.NotFound("fact", key)
	case f.SupersededBy != "":
		return ErrSuperseded.Withf("%s has already been superseded by %s; work with that fact instead", key, f.SupersededBy)
	}
	return nil
}

// ReservationEvents is the catalog of Reservations, which are one stream in a workspace.
var ReservationEvents = es.NewCatalog[Reservations]("memory_supersessions", SupersessionReserved{}, SupersessionSettled{})

// Reservations is the supersessions that are under way. The two facts may be in
// different topics, so a supersession takes four steps: reserve, see that the
// successor is still active, commit in the old fact's topic, and settle.
//
// No loop can form. Of the requested supersessions in one, take the last to be
// reserved. Its successor had none under way and was seen active afterwards, so
// it can only have been replaced by conflict, with a fact newer than the
// reservation; and from such facts no supersession leads back.
type Reservations struct{ Pending map[FactID]bool }

// Ref finds a fact.
type Ref struct {
	FactID FactID   `json:"fact_id"`
	Topic  TopicKey `json:"topic_key"`
}

// Events of Reservations.
type (
	SupersessionReserved struct {
		Old    Ref    `json:"old"`
		New    Ref    `json:"new"`
		Reason string `json:"reason,omitempty"`
	}
	SupersessionSettled struct {
		FactID FactID `json:"fact_id"`
	}
)

func (SupersessionReserved) EventType() string { return "FactSupersessionReserved" }
func (e SupersessionReserved) Apply(r *Reservations, _ es.Meta) {
	put(&r.Pending, e.Old.FactID, true)
}

func (SupersessionSettled) EventType() string                  { return "FactSupersessionSettled" }
func (e SupersessionSettled) Apply(r *Reservations, _ es.Meta) { delete(r.Pending, e.FactID) }

// Reserve is the first step.
func (e SupersessionReserved) Reserve(r Reservations) ([]es.Event[Reservations], error) {
	if e.Old.FactID == e.New.FactID {
		return nil, es.ErrInvalid.Withf("a fact cannot supersede itself; propose its replacement first")
	}
	for _, key := range []FactID{e.Old.FactID, e.New.FactID} {
		if r.Pending[key] {
			return nil, ErrContested.Withf("another call is superseding %s just now; search again to see which fact stands", key)
		}
	}
	return []es.Event[Reservations]{e}, nil
}

// Commit records either outcome, so that a second run of the step cannot decide otherwise.
func (e SupersessionReserved) Commit(successorActive bool) func(Topic) ([]TopicEvent, error) {
	return func(t Topic) ([]TopicEvent, error) {
		if !successorActive || t.CheckActive(e.Old.FactID) != nil {
			return []TopicEvent{SupersessionDropped{e.Old.FactID, e.New.FactID}}, nil
		}
		return []TopicEvent{FactSuperseded{e.Old.FactID, e.New.FactID, ByRequest, e.Reason}}, nil
	}
}

// Settle is the last step.
func (e SupersessionReserved) Settle(Reservations) ([]es.Event[Reservations], error) {
	return []es.Event[Reservations]{SupersessionSettled{e.Old.FactID}}, nil
}

// Restore undoes a supersession. The successor stays as it is.
type Restore struct {
	FactID FactID `json:"id"`
	Reason string `json:"reason,omitempty" max:"2000"`
}

func (c Restore) Decide(t Topic) ([]TopicEvent, error) {
	f := t.Facts[c.FactID]
	if f == nil || f.SupersededBy == "" {
		return nil, t.CheckActive(c.FactID)
	}
	if twin := t.twin(f.Content); twin != nil {
		return nil, ErrDuplicate.Withf("the active fact %s already says the same", twin.ID)
	}
	return []TopicEvent{FactRestored{f.ID, f.SupersededBy, c.Reason}}, nil
}
