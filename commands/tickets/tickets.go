// Package tickets handles tickets and the relations between them.
package tickets

import (
	"context"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/spaces"
	"github.com/wardroom-mcp/wardroom/domain/ask"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/domain/project"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/workload"
)

// Finder finds the unfinished delegated ticket of an agent's that is furthest
// from its root, within one root if that is given. It returns "" for none.
type Finder interface {
	DeepestHeld(ctx context.Context, by es.Caller, agent id.Agent, root id.Ticket) (id.Ticket, error)
	// BoundProject returns the project of the tracker with a repository or team, or "".
	BoundProject(ctx context.Context, by es.Caller, name string) (id.Project, error)
}

// Handlers are the family's commands.
type Handlers struct {
	kernel    *commands.Kernel
	finder    Finder
	spaces    *spaces.Handlers
	roster    commands.Roster
	tickets   commands.Repository[id.Ticket, ticket.Ticket]
	relations commands.Repository[string, relation.Graph]
	repos     commands.Reader[id.Repo, repo.Repo]
	projects  commands.Reader[id.Project, project.Project]
	policies  commands.Reader[string, policy.Policies]
	runs      commands.Reader[id.Run, run.Run]
	workloads commands.Reader[id.Agent, workload.Workload]
	asks      commands.Reader[string, ask.Board]
	leases    *Leases
}

// New wires the handlers.
func New(k *commands.Kernel, finder Finder, s *spaces.Handlers, leases *Leases) *Handlers {
	return &Handlers{
		kernel:    k,
		finder:    finder,
		spaces:    s,
		leases:    leases,
		roster:    commands.NewRoster(k),
		tickets:   commands.Own[id.Ticket](k, ticket.Events),
		relations: commands.Own[string](k, relation.Events),
		repos:     commands.Read[id.Repo](k, repo.Events),
		projects:  commands.Read[id.Project](k, project.Events),
		policies:  commands.Read[string](k, policy.Events),
		runs:      commands.Read[id.Run](k, run.Events),
		workloads: commands.Read[id.Agent](k, workload.Events),
		asks:      commands.Read[string](k, ask.Events),
	}
}

// Created is the result of create_ticket.
type Created struct {
	ticket.Summary
	Warnings []string `json:"warnings,omitempty"`
}

// Create starts a ticket, with one append and no read unless it has links.
func (h *Handlers) Create(ctx context.Context, by es.Caller, c ticket.Create) (Created, error) {
	if err := h.checkAgent(ctx, by, c.Assignee); err != nil {
		return Created{}, err
	}
	if err := h.checkRepo(ctx, by, &c.Repo); err != nil {
		return Created{}, err
	}
	warnings, err := h.bind(ctx, by, &c)
	if err != nil {
		return Created{}, err
	}
	key := es.NewID[id.Ticket](by)
	if c.Parent != "" || len(c.BlockedBy) > 0 {
		if err := h.link(ctx, by, key, c); err != nil {
			return Created{}, err
		}
	}
	t, err := h.tickets.Create(ctx, by, key, c.Decide)
	return Created{t.Summary(), warnings}, err
}

// Result is the answer of a tool that edits a ticket.
type Result struct {
	TicketID id.Ticket `json:"ticket_id"`
	// Status is a fixed word for what was done, not the ticket's status.
	Status   string   `json:"status"`
	Warnings []string `json:"warnings,omitempty"`
}

// Update changes a ticket within the workflow.
func (h *Handlers) Update(ctx context.Context, by es.Caller, c ticket.Update) (Result, error) {
	if err := h.checkRepo(ctx, by, c.Repo); err != nil {
		return Result{}, err
	}
	c.Operator = by.Role.IsPerson()
	result := Result{TicketID: c.TicketID, Status: "updated"}
	change := func(reading *es.Reading) (met es.Written, err error) {
		c.Reading = reading
		_, err = h.update(ctx, by, c.TicketID, func(t ticket.Ticket) ([]ticket.Event, error) {
			met = t.ToRead()
			return c.Decide(t)
		})
		return met, err
	}
	if c.Description == nil || by.Role.IsPerson() {
		_, err := change(nil)
		return result, err
	}
	return result, h.tickets.Replacing(ctx, by, c.TicketID, change)
}

// NoteRead records that the caller has been shown a ticket's description, and so may replace it.
func (h *Handlers) NoteRead(ctx context.Context, by es.Caller, key id.Ticket, w es.Written) error {
	return h.tickets.NoteRead(ctx, by, key, w)
}

// Override changes a ticket, whatever the workflow says.
func (h *Handlers) Override(ctx context.Context, by es.Caller, c ticket.Override) (ticket.Summary, error) {
	if err := h.checkRepo(ctx, by, c.Repo); err != nil {
		return ticket.Summary{}, err
	}
	if c.Assignee != nil {
		if err := h.checkAgent(ctx, by, *c.Assignee); err != nil {
			return ticket.Summary{}, err
		}
	}
	if c.Project != nil && *c.Project != "" {
		if _, err := h.projects.Load(ctx, by, *c.Project); err != nil {
			return ticket.Summary{}, err
		}
	}
	t, err := h.tickets.Update(ctx, by, c.ID, c.Decide)
	return t.Summary(), err
}

// Close ends a ticket as done.
func (h *Handlers) Close(ctx context.Context, by es.Caller, c ticket.Close) (Result, error) {
	c.Operator = by.Role.IsPerson()
	t, err := h.update(ctx, by, c.TicketID, c.Decide)
	return finished(t, "output", string(c.Output)), err
}

// Fail ends a ticket as failed.
func (h *Handlers) Fail(ctx context.Context, by es.Caller, c ticket.Fail) (Result, error) {
	t, err := h.update(ctx, by, c.TicketID, c.Decide)
	return finished(t, "error_message", c.ErrorMessage), err
}

// finished tells a caller who came second that its outcome is not the one kept.
func finished(t ticket.Ticket, argument, outcome string) Result {
	result := Result{TicketID: t.ID, Status: string(t.Status)}
	if outcome != "" && outcome != t.Outcome {
		result.Warnings = []string{"the ticket was already " + result.Status + ", so this " + argument + " was not stored; add it with comment_on_ticket"}
	}
	return result
}

// PRLink is the result of ticket_pr_link.
type PRLink struct {
	TicketID id.Ticket `json:"ticket_id"`
	PR       string    `json:"pr_external_id"`
	Status   string    `json:"status"`
}

// LinkPR ties a pull request to a ticket, or unties it.
func (h *Handlers) LinkPR(ctx context.Context, by es.Caller, c ticket.LinkPR) (PRLink, error) {
	_, err := h.update(ctx, by, c.TicketID, c.Decide)
	result := PRLink{c.TicketID, strings.TrimSpace(c.PR), "linked"}
	if c.Unlinks() {
		result.Status = "unlinked"
	}
	return result, err
}

// update is amend for a change that claims bear on.
func (h *Handlers) update(ctx context.Context, by es.Caller, key id.Ticket, decide commands.Decider[ticket.Ticket]) (ticket.Ticket, error) {
	return h.amend(ctx, by, key, h.fenced(by, decide))
}

// fenced holds a change to the ticket's claim.
func (h *Handlers) fenced(by es.Caller, decide commands.Decider[ticket.Ticket]) commands.Decider[ticket.Ticket] {
	if by.Agent == "" && by.Role == es.RoleClient {
		return func(t ticket.Ticket) ([]ticket.Event, error) { return t.FencedClient(by.Credential, decide) }
	}
	void := h.leases.last(by).void
	return func(t ticket.Ticket) ([]ticket.Event, error) { return t.Fenced(by.Agent, void, decide) }
}

// amend is the one way in which a tool changes a ticket.
func (h *Handlers) amend(ctx context.Context, by es.Caller, key id.Ticket, decide commands.Decider[ticket.Ticket]) (ticket.Ticket, error) {
	return h.tickets.Update(ctx, by, key, func(t ticket.Ticket) ([]ticket.Event, error) {
		if err := t.Accepts(by); err != nil {
			return nil, err
		}
		return decide(t)
	})
}

// checkAgent refuses an agent that is named but cannot take work.
func (h *Handlers) checkAgent(ctx context.Context, by es.Caller, agent id.Agent) error {
	if agent == "" {
		return nil
	}
	_, err := h.roster.Active(ctx, by, agent)
	return err
}
