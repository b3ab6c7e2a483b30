// Package confirmation is the gate's question to a person, and its answer.
//
// One stream holds every confirmation of one caller, tool and set of arguments,
// one round after another. That is how a repeated call finds its question, and
// why an approval fits nothing else.
package confirmation

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Patience is how long a question waits for its answer, and then how long the
// answer waits for the call to be repeated.
const Patience = time.Hour

// Events is the catalog of a Confirmation.
var Events = es.NewCatalog[Confirmation]("confirmation", Requested{}, Approved{}, Rejected{}, Expired{}, Spent{})

// Event is an event of a Confirmation.
type Event = es.Event[Confirmation]

// Key names a stream. A confirmation's id is its key, a dot and its round.
type Key string

func (Key) Prefix() string { return id.Confirmation("").Prefix() }

// KeyOf returns the stream of a confirmation.
func KeyOf(confirmation id.Confirmation) Key {
	key, _, _ := strings.Cut(string(confirmation), ".")
	return Key(key)
}

// Status is where a confirmation stands.
type Status string

// The statuses.
const (
	StatusPending  Status = "pending"
	StatusApproved Status = "approved"
	StatusRejected Status = "rejected"
	StatusExpired  Status = "expired"
)

// Confirmation is the latest round of a stream.
type Confirmation struct {
	ID          id.Confirmation
	Round       int
	Tool        string
	Principal   string
	Correlation string
	Status      Status
	// Deadline ends the wait for an answer, or for the call that spends it.
	Deadline time.Time
	// Answer is the id of the event that settled it, and AnsweredBy that event's call.
	Answer     string
	AnsweredBy es.Caller
	Reply      Reply
	// SpentBy is the call that took the outcome.
	SpentBy string
}

// Question is what a person is shown. The caller is in the envelope.
type Question struct {
	Tool string `json:"tool" audit:"keep"`
	// Arguments are as the tool will get them. Large ones are a blob instead.
	Arguments     json.RawMessage `json:"arguments,omitempty"`
	ArgumentsBlob es.Blob         `json:"arguments_blob,omitempty"`
	Space         id.Space        `json:"space_id,omitempty"`
	// Severity is warning or destructive.
	Severity string `json:"severity" audit:"keep"`
	Reason   string `json:"reason"`
}

// Reply is a person's answer. Who gave it is in the envelope.
type Reply struct {
	ID id.Confirmation `json:"id"`
	// Remember is set if the answer also stands for later calls.
	Remember *Remember `json:"remember,omitempty"`
	// ByClient says that the caller's own MCP client answered. The server cannot
	// know whether it asked its user.
	ByClient bool `json:"by_client,omitempty"`
}

// Remember says for whom, for what and for how long an answer stands.
type Remember struct {
	Principal string    `json:"principal" audit:"keep"`
	Tool      string    `json:"tool" audit:"keep"`
	Until     time.Time `json:"until,omitzero"`
}

// Events of a Confirmation.
type (
	Requested struct {
		ID id.Confirmation `json:"id"`
		Question
		ExpiresAt time.Time `json:"expires_at"`
	}
	Approved struct{ Reply }
	Rejected struct{ Reply }
	Expired  struct {
		ID id.Confirmation `json:"id"`
	}
	// Spent says that a call took the outcome, so that no other can.
	Spent struct {
		ID   id.Confirmation `json:"id"`
		Call string          `json:"call_id" audit:"keep"`
	}
)

func (Requested) EventType() string { return "ConfirmationRequested" }
func (e Requested) Apply(c *Confirmation, m es.Meta) {
	*c = Confirmation{
		ID: e.ID, Round: c.Round + 1, Tool: e.Tool, Principal: m.Actor.Principal(), Correlation: m.Correlation,
		Status: StatusPending, Deadline: e.ExpiresAt,
	}
}

func (Approved) EventType() string                  { return "ConfirmationApproved" }
func (e Approved) Apply(c *Confirmation, m es.Meta) { c.settle(StatusApproved, e.Reply, m) }

func (Rejected) EventType() string                  { return "ConfirmationRejected" }
func (e Rejected) Apply(c *Confirmation, m es.Meta) { c.settle(StatusRejected, e.Reply, m) }

func (Expired) EventType() string                { return "ConfirmationExpired" }
func (Expired) Apply(c *Confirmation, m es.Meta) { c.settle(StatusExpired, Reply{}, m) }

func (Spent) EventType() string                  { return "ConfirmationSpent" }
func (e Spent) Apply(c *Confirmation, _ es.Meta) { c.SpentBy = e.Call }

func (c *Confirmation) settle(status Status, reply Reply, m es.Meta) {
	c.Status, c.Answer, c.AnsweredBy, c.Reply, c.Deadline = status, m.ID, m.Caller(), reply, m.At.Add(Patience)
}
