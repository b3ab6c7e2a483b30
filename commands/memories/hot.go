package memories

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/memory"
	"github.com/wardroom-mcp/wardroom/domain/roster"
)

// Remembered is the result of remember.
type Remembered struct {
	ItemID         memory.ItemID `json:"item_id"`
	Type           memory.Type   `json:"memory_type"`
	Status         string        `json:"status"`
	FactsExtracted int           `json:"facts_extracted,omitempty"`
	Warnings       []string      `json:"warnings,omitempty"`
}

// Remember adds a hot item.
func (h *Handlers) Remember(ctx context.Context, by es.Caller, c memory.Remember) (Remembered, error) {
	item, err := c.Item(es.NewID[memory.ItemID](by), h.kernel.Now())
	if err == nil {
		_, err = h.hot.Change(ctx, by, c.AgentID, item.Add)
	}
	result := Remembered{ItemID: item.ID, Type: item.Type, Status: "remembered"}
	if err != nil || !c.Extract {
		return result, err
	}
	agent, err := h.roster.Agent(ctx, by, c.AgentID)
	if err != nil {
		return result, err
	}
	for i, fact := range memory.Extract(item.Content, agent) {
		switch _, err := h.Propose(ctx, by.Step(fmt.Sprint("extract", i)), fact); {
		case errors.Is(err, es.ErrDenied):
			result.Warnings = append(result.Warnings, "a statement was not extracted: "+err.Error())
		case err != nil:
			return result, err
		default:
			result.FactsExtracted++
		}
	}
	return result, nil
}

// HotItems returns an agent's hot items, oldest first.
func (h *Handlers) HotItems(ctx context.Context, by es.Caller, agent id.Agent) (items []memory.Item, err error) {
	if _, err := h.roster.Agent(ctx, by, agent); err != nil {
		return nil, err
	}
	err = h.hot.View(ctx, by, agent, func(hot memory.Hot) error {
		items = slices.Clone(hot.Items)
		return nil
	})
	return items, err
}

// Consolidate is the input of consolidate_memory.
type Consolidate struct {
	AgentID id.Agent `json:"agent_id,omitempty" as:"actor" jsonschema:"Without it, every agent."`
}

// Consolidated is its result.
type Consolidated struct {
	Considered int      `json:"items_considered"`
	Created    int      `json:"facts_created"`
	Updated    int      `json:"facts_updated"`
	Conflicts  int      `json:"conflicts_detected"`
	Evicted    int      `json:"evicted"`
	Warnings   []string `json:"warnings,omitempty"`
}

// Consolidate turns lasting hot items into facts, and trims the rest.
func (h *Handlers) Consolidate(ctx context.Context, by es.Caller, c Consolidate) (total Consolidated, err error) {
	agents := []id.Agent{c.AgentID}
	if c.AgentID == "" {
		err = h.roster.Current(ctx, by, func(r roster.Roster) error {
			agents = slices.Sorted(maps.Keys(r.Agents))
			return nil
		})
	}
	for i := 0; i < len(agents) && err == nil; i++ {
		err = h.consolidate(ctx, by, agents[i], &total)
	}
	return total, err
}

func (h *Handlers) consolidate(ctx context.Context, by es.Caller, agent id.Agent, total *Consolidated) error {
	items, err := h.HotItems(ctx, by, agent)
	if err != nil {
		return err
	}
	now := h.kernel.Now()
	live, due := memory.Hot{Items: items}.Due(now)
	total.Considered += live
	var promoted []memory.ItemID
	for _, item := range due {
		// The step is the item's, so that racing or interrupted passes promote it once.
		step := by
		step.Call, step.Repeatable = "call_"+id.Hash(string(item.ID), "promote"), true
		outcome, err := h.Propose(ctx, step, item.Fact(agent))
		if errors.Is(err, es.ErrDenied) {
			total.Warnings = append(total.Warnings, fmt.Sprintf("the items of %s stay hot: %v", agent, err))
			break
		} else if err != nil {
			return err
		}
		if promoted = append(promoted, item.ID); outcome.Status == memory.Duplicate {
			total.Updated++
		} else {
			total.Created++
		}
		total.Conflicts += outcome.ConflictsResolved + len(outcome.ConflictsWith)
	}
	events, err := h.hot.Change(ctx, by, agent, memory.Release(promoted, now))
	for _, event := range events {
		e := event.(memory.ItemsReleased)
		total.Evicted += len(e.Expired) + len(e.Evicted)
	}
	return err
}
