package spaces

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/peer"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/space"
)

// Mentions says who a text wakes, and why any other agent that it names is not woken.
type Mentions struct {
	Woken    []id.Agent `json:"woken_agent_ids,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}

// JoinMentioned prepares for a text to be posted: the agents that it mentions join the
// space, and each to be woken counts against the rate limit. The caller records
// the wakes, in the same append as the text.
func (h *Handlers) JoinMentioned(ctx context.Context, by es.Caller, key id.Space, text string) (m Mentions, err error) {
	s, err := h.spaces.Load(ctx, by, key)
	if err != nil {
		return m, err
	}
	if err := s.Accepts(by.Actor); err != nil {
		return m, err
	}
	var mentioned []roster.Agent
	if err := h.roster.Current(ctx, by, func(r roster.Roster) error { mentioned = r.Mentioned(text); return nil }); err != nil {
		return m, err
	}
	var joining []id.Agent
	for _, a := range mentioned {
		switch {
		case a.ID == by.Agent:
		case a.Lifecycle != roster.Active:
			m.skip(a, "it is "+string(a.Lifecycle))
		case s.Origin == space.AgentDM && !slices.Contains(s.Participants, a.ID):
			m.skip(a, "it cannot join a direct-message space")
		default:
			joining = append(joining, a.ID)
			switch err := h.Contact(ctx, by, a.ID); {
			case errors.Is(err, peer.ErrRate):
				m.skip(a, err.Error())
			case err != nil:
				return m, err
			default:
				m.Woken = append(m.Woken, a.ID)
			}
		}
	}
	if len(joining) == 0 {
		return m, nil
	}
	return m, h.Join(ctx, by, key, joining...)
}

func (m *Mentions) skip(a roster.Agent, reason string) {
	m.Warnings = append(m.Warnings, fmt.Sprintf("@%s was not woken: %s", a.Name, reason))
}

// Contact counts one message or wake from the caller to an agent, or refuses
// with peer.ErrRate. The operator in person has no limit.
func (h *Handlers) Contact(ctx context.Context, by es.Caller, to id.Agent) error {
	if by.Role.IsPerson() && by.Agent == "" {
		return nil
	}
	c := peer.Contact{From: by.Agent, To: to, Now: h.kernel.Now()}
	_, err := h.pairs.Change(ctx, by, c.Key(), c.Decide)
	return err
}
