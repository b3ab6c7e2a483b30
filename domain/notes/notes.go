// Package notes is the one document that a space's participants share.
package notes

import (
	"cmp"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Events is the catalog of Notes, which are keyed by their space.
var Events = es.NewCatalog[Notes]("space_notes", Revised{})

// Event is an event of Notes.
type Event = es.Event[Notes]

// maxContent keeps the notes inside the byte budget of a result.
const maxContent = 60 << 10

// ErrConflict refuses a writer who has not seen the latest version.
var ErrConflict = es.ErrUnseen

// Notes is one version of the document.
type Notes struct {
	SpaceID   id.Space   `json:"space_id"`
	Version   int64      `json:"version"`
	UpdatedBy string     `json:"updated_by"`
	UpdatedAt time.Time  `json:"updated_at"`
	Content   string     `json:"content"`
	Written   es.Written `json:"-" db:"-"`
}

// Revised holds the whole new text.
type Revised struct {
	Version int64    `json:"version"`
	Content string   `json:"content"`
	Agent   id.Agent `json:"agent_id,omitempty"`
}

// Author is the writer as results show it.
func (e Revised) Author(by es.Actor) string {
	if e.Agent == "" && by.Role.IsPerson() {
		return "user:" + cmp.Or(by.Name, string(by.Role))
	}
	return "agent:" + string(cmp.Or(e.Agent, "unknown"))
}

func (Revised) EventType() string { return "SpaceNotesRevised" }
func (e Revised) Apply(n *Notes, m es.Meta) {
	*n = Notes{id.Space(m.AggregateID()), e.Version, e.Author(m.Actor), m.At, e.Content, m.Written()}
}

// Revise replaces the text.
type Revise struct {
	SpaceID         id.Space `json:"space_id"`
	Content         string   `json:"content" max:"61440" jsonschema:"The whole markdown text."`
	AgentID         id.Agent `json:"agent_id,omitempty" as:"actor"`
	ExpectedVersion *int64   `json:"expected_version,omitempty" jsonschema:"The version you read. Default: the last that you read or wrote."`

	Reading *es.Reading `json:"-"`
}

func (c Revise) Decide(n Notes) ([]Event, error) {
	if _, err := es.Text("content", c.Content); err != nil {
		return nil, err
	}
	if err := es.Fit("content", c.Content, maxContent); err != nil {
		return nil, err
	}
	switch next := (Revised{n.Version + 1, c.Content, c.AgentID}); {
	case next.Content == n.Content && next.Author(cmp.Or(c.Reading, &es.Reading{}).Actor) == n.UpdatedBy:
		return nil, nil
	case c.ExpectedVersion != nil && *c.ExpectedVersion != n.Version, c.ExpectedVersion == nil && c.Reading.Missed(n.Written):
		return nil, ErrConflict.Withf("nothing was saved: the notes are at version %d, which you have not read; "+
			"merge them into yours, and send that with expected_version %[1]d. They are now:\n%s", n.Version, n.Content)
	default:
		return []Event{next}, nil
	}
}
