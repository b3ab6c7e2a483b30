package peers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/peer"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

// Task is the input of delegate_task.
type Task struct {
	Title       string    `json:"title" max:"500"`
	To          id.Agent  `json:"to_agent_id"`
	Description string    `json:"description,omitempty" max:"24576"`
	Criteria    string    `json:"acceptance_criteria,omitempty" max:"8000"`
	Parent      id.Ticket `json:"parent_ticket_id,omitempty" jsonschema:"Default: the ticket of your run or space."`
	From        id.Agent  `json:"from_agent_id" as:"actor"`
	Space       id.Space  `json:"space_id,omitempty" jsonschema:"Where it is discussed."`
}

// Delegate starts a ticket for another agent. It wakes nobody.
func (h *Handlers) Delegate(ctx context.Context, by es.Caller, t Task) (tickets.Delegated, error) {
	if criteria := strings.TrimSpace(t.Criteria); criteria != "" {
		t.Description = strings.TrimSpace(t.Description + "\n\nAcceptance criteria:\n" + criteria)
	}
	return h.work.Delegate(ctx, by, ticket.Delegate{
		Title: t.Title, To: t.To, Description: t.Description, From: t.From, ParentID: t.Parent, SpaceID: t.Space,
	})
}

// Consult is the input of consult_agent.
type Consult struct {
	Space     id.Space `json:"space_id"`
	Topic     string   `json:"topic" max:"200" jsonschema:"One skill, title or name, such as security."`
	Question  string   `json:"question" max:"32768"`
	Rationale string   `json:"rationale,omitempty" max:"8192"`
	From      id.Agent `json:"agent_id,omitempty" as:"actor"`
}

// Consulted is the result of consult_agent.
type Consulted struct {
	Space    id.Space   `json:"space_id"`
	Agent    id.Agent   `json:"consulted_agent_id"`
	Name     string     `json:"consulted_agent_name"`
	Topic    string     `json:"topic"`
	Question string     `json:"question"`
	Message  id.Message `json:"message_id"`
}

// Consult brings the agent who best fits a topic into a space, and wakes it.
func (h *Handlers) Consult(ctx context.Context, by es.Caller, c Consult) (_ Consulted, err error) {
	if c.Topic, err = es.Line("topic", c.Topic); err != nil {
		return Consulted{}, err
	}
	if c.Question, err = es.Text("question", c.Question); err != nil {
		return Consulted{}, err
	}
	s, err := h.spaces.Get(ctx, by, c.Space)
	if err = cmp.Or(err, s.Accepts(by.Actor)); err != nil {
		return Consulted{}, err
	}
	var expert roster.Agent
	if err := h.roster.Current(ctx, by, func(r roster.Roster) (err error) { expert, err = peer.Expert(r, c.Topic, by.Agent); return err }); err != nil {
		return Consulted{}, err
	}
	m := message.Message{Space: s.ID, Sender: message.Server, Type: message.System}
	if m.Content = fmt.Sprintf("@%s is consulted on %s: %s", expert.Name, c.Topic, c.Question); c.Rationale != "" {
		m.Content += "\n\nWhy: " + c.Rationale
	}
	if space.Of(by.Conversation) == s.ID {
		m.Conversation = by.Conversation
	}
	if _, err := (space.Join{Agents: []id.Agent{expert.ID}}).Decide(s); err != nil {
		return Consulted{}, err
	}
	if err := h.spaces.Contact(ctx, by, expert.ID); err != nil {
		return Consulted{}, err
	}
	if err := h.spaces.Join(ctx, by, s.ID, expert.ID); err != nil {
		return Consulted{}, err
	}
	m, err = h.spaces.Post(ctx, by, message.Post{Message: m, Wake: []id.Agent{expert.ID}})
	return Consulted{s.ID, expert.ID, expert.Name, c.Topic, c.Question, m.ID}, err
}
