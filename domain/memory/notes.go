package memory

import (
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

const maxNotes = 64 << 10

// NotesEvents is the catalog of Notes, which are keyed by their agent.
var NotesEvents = es.NewCatalog[Notes]("agent_notes", ObservationRecorded{}, NotesReplaced{})

// Notes is an agent's own text.
type Notes struct {
	Content   string
	UpdatedAt time.Time
}

// Events of Notes.
type (
	ObservationRecorded struct {
		Observation string `json:"observation"`
	}
	NotesReplaced struct {
		Content string `json:"content"`
	}
)

func (n Notes) with(observation string) string {
	if n.Content != "" && !strings.HasSuffix(n.Content, "\n") {
		n.Content += "\n"
	}
	return n.Content + "- " + observation
}

func (ObservationRecorded) EventType() string           { return "AgentObservationRecorded" }
func (e ObservationRecorded) Apply(n *Notes, m es.Meta) { *n = Notes{n.with(e.Observation), m.At} }

func (NotesReplaced) EventType() string           { return "AgentNotesReplaced" }
func (e NotesReplaced) Apply(n *Notes, m es.Meta) { *n = Notes{e.Content, m.At} }

// Observe is the input of record_observation.
type Observe struct {
	AgentID     id.Agent `json:"agent_id" as:"actor"`
	Observation string   `json:"observation" max:"16384"`
}

func (c Observe) Decide(n Notes) ([]es.Event[Notes], error) {
	observation, err := es.Text("observation", c.Observation)
	if err != nil {
		return nil, err
	}
	if size := len(n.with(observation)); size > maxNotes {
		return nil, es.ErrTooLarge.Withf("your notes would take %d bytes, and the limit is %d; shorten them with update_my_notes", size, maxNotes)
	}
	return []es.Event[Notes]{ObservationRecorded{observation}}, nil
}

// ReplaceNotes is the input of update_my_notes.
type ReplaceNotes struct {
	AgentID id.Agent `json:"agent_id" as:"actor"`
	Content *string  `json:"content" max:"65536" jsonschema:"The whole text; empty clears it."`
}

func (c ReplaceNotes) Decide(n Notes) ([]es.Event[Notes], error) {
	if *c.Content == n.Content && !n.UpdatedAt.IsZero() {
		return nil, nil
	}
	return []es.Event[Notes]{NotesReplaced{*c.Content}}, nil
}
