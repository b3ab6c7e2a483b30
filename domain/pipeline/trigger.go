package pipeline

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// The types of trigger that no event fires.
const (
	Manual   = "manual"
	Schedule = "schedule"
	Webhook  = "webhook"
)

// subjects lists the types of trigger, with the payload keys that make two
// events the same matter. While a run works on a matter, no second one starts.
var subjects = map[string][]string{
	Manual: nil, Schedule: nil, Webhook: nil, "TicketCreated": nil, "TicketStatusChanged": nil, "SpaceDeleted": nil, "ReviewPublished": nil,
	"TicketAssigned": {"ticket_id"}, "TicketCompleted": {"ticket_id"}, "TicketCancelled": {"ticket_id"}, "TicketFailed": {"ticket_id"},
	"MessageReceived": {"message_id"}, "BudgetThresholdCrossed": {"scope_id"}, "SkillUpdated": {"slug", "computed_hash"}, "RepoAdded": {"repo_id"},
}

// TriggerID identifies a trigger.
type TriggerID string

func (TriggerID) Prefix() string { return "trg" }

// Setting is what the operator says about a trigger.
type Setting struct {
	EventType  string `json:"event_type" audit:"keep" max:"100" jsonschema:"manual, schedule, webhook, or an event such as TicketAssigned."`
	TemplateID string `json:"template_id" audit:"keep" max:"100"`
	Disabled   bool   `json:"disabled,omitempty"`
	Match      Values `json:"match,omitempty" max:"8192" jsonschema:"Payload values that must hold; a list means any of them."`
	Inputs     Values `json:"inputs,omitempty" jsonschema:"Values for the template's inputs."`
	Cron       string `json:"schedule,omitempty" audit:"keep" max:"200" jsonschema:"Five cron fields, or every:SECONDS."`
	Zone       string `json:"timezone,omitempty" audit:"keep" max:"100" jsonschema:"An IANA zone; UTC if left out."`
	SkipMissed bool   `json:"skip_missed,omitempty" jsonschema:"Do not make up for a time at which the server was down."`
	SecretEnv  string `json:"secret_env,omitempty" audit:"keep" max:"100" jsonschema:"The server's variable that holds a webhook's signing key. Without it, the URL's token is the key."`
}

// ID is the same for one event type and template in a workspace.
func (s Setting) ID(workspace id.Workspace) TriggerID {
	return id.Derive[TriggerID](string(workspace), s.EventType, s.TemplateID)
}

// Trigger starts a template when something happens.
type Trigger struct {
	ID TriggerID `json:"id"`
	Setting
	// TokenHash is that of a webhook's URL token.
	TokenHash string `json:"token_hash,omitempty" audit:"keep"`
	// Revision tells this setting's timers from an earlier one's.
	Revision int64 `json:"-"`
	// Since keeps a reactor that is behind from firing it for an older event.
	Since time.Time `json:"-"`
}

// Set stores a trigger.
func (l Library) Set(t Trigger) ([]LibraryEvent, error) {
	if _, known := subjects[t.EventType]; !known {
		return nil, es.ErrInvalid.Withf("event_type must be one of %s", strings.Join(sorted(subjects), ", "))
	}
	if (t.EventType == Schedule) != (t.Cron != "") {
		return nil, es.ErrInvalid.Withf("a trigger has a schedule if, and only if, its event_type is schedule")
	}
	if _, err := l.Template(t.TemplateID); err != nil {
		return nil, err
	}
	return []LibraryEvent{TriggerSet{t}}, nil
}

// Verdict is what one trigger makes of an event.
type Verdict struct {
	Trigger Trigger
	Brief   Brief
	// Refusal is why it starts nothing, or "" if it starts Brief.
	Refusal string
	// Subject names the matter, if two runs must not share it.
	Subject string
}

// Judge decides for every trigger of a type. Preview and dispatch both use it.
func (l Library) Judge(workspace id.Workspace, eventType string, event Values) []Verdict {
	var all []Verdict
	for _, key := range slices.Sorted(maps.Keys(l.Triggers)) {
		t := l.Triggers[key]
		if t.EventType != eventType {
			continue
		}
		// The operator's inputs win, so that an event cannot choose the agent.
		payload := Values{}
		maps.Copy(payload, event)
		maps.Copy(payload, t.Inputs)
		payload["workspace_id"] = JSON(workspace)
		template := l.Templates[t.TemplateID]
		v := Verdict{Trigger: t, Brief: Brief{Template: template, Payload: payload, Trigger: string(t.ID)}, Subject: t.subject(event)}
		_, unfit := template.Accept(payload)
		switch {
		case t.Disabled:
			v.Refusal = "the trigger is disabled"
		case template.ID == "" || template.Disabled():
			v.Refusal = "the template is disabled or missing"
		case !t.matches(event):
			v.Refusal = "the filter is not met"
		case unfit != nil:
			v.Refusal = "the template's inputs are not met: " + cmp.Or(after(unfit.Error(), "\n- "), unfit.Error())
		}
		all = append(all, v)
	}
	return all
}

func after(text, mark string) string {
	_, rest, _ := strings.Cut(text, mark)
	return strings.ReplaceAll(rest, mark, "; ")
}

func (t Trigger) subject(event Values) string {
	if subjects[t.EventType] == nil {
		return ""
	}
	parts := []string{"pipeline", t.TemplateID}
	for _, key := range subjects[t.EventType] {
		parts = append(parts, key, Text(event[key]))
	}
	return id.Hash(parts...)
}

func (t Trigger) matches(event Values) bool {
	for key, wanted := range t.Match {
		choices := []json.RawMessage{wanted}
		if wanted[0] == '[' {
			choices = nil // or the list would be decoded over itself
			_ = json.Unmarshal(wanted, &choices)
		}
		value, ok := event.Get(key)
		if !ok || !slices.ContainsFunc(choices, func(c json.RawMessage) bool { return Text(c) == Text(value) }) {
			return false
		}
	}
	return true
}

// ClockEvents is the catalog of a schedule's Clock, keyed by its trigger.
var ClockEvents = es.NewCatalog[Clock]("trigger_clock", Ticked{})

// Clock is when a schedule last came round.
type Clock struct{ Last time.Time }

// Ticked says that a schedule's time has come, and when the next is.
type Ticked struct {
	Revision int64     `json:"trigger_revision"`
	Slot     time.Time `json:"slot"`
	Skipped  bool      `json:"skipped,omitempty"`
	Next     time.Time `json:"next"`
}

func (Ticked) EventType() string           { return "TriggerTicked" }
func (e Ticked) Apply(c *Clock, _ es.Meta) { c.Last = e.Slot }

// Decide records the tick.
func (e Ticked) Decide(Clock) ([]es.Event[Clock], error) { return []es.Event[Clock]{e}, nil }
