package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

// Tickets declares the tools that record work.
func Tickets(h *tickets.Handlers, v *ticketview.Queries) []mcpapi.Tool {
	writes := []policy.Action{policy.VendorSyncWrite}
	assigns := []policy.Action{policy.VendorSyncWrite, policy.ProcessSpawn}
	return []mcpapi.Tool{
		mcpapi.Command(h.Create, mcpapi.Spec{
			Name:        "create_ticket",
			Role:        mcpapi.Approver,
			Description: "Record a new piece of work (an issue, bug or task) as an open ticket. To hand part of your own work to a teammate, use delegate_ticket.",
			Actions:     writes, RequiresApproval: true, Additive: true,
			Replayable: true,
		}),
		mcpapi.Query(getTicket(h, v), mcpapi.Spec{
			Name:        "get_ticket",
			Role:        mcpapi.Viewer,
			Description: "Read one ticket in full by id or key, with its comments and history if you ask.",
		}),
		mcpapi.Query(v.List, mcpapi.Spec{
			Name:        "list_tickets",
			Role:        mcpapi.Viewer,
			Description: "List or search ticket summaries, last updated first, such as the open ones or those assigned to one agent. To find work that can start now, pass ready.",
		}),
		mcpapi.WithStanding(mcpapi.Command(h.Update, mcpapi.Spec{
			Name:        "update_ticket",
			Role:        mcpapi.Approver,
			Description: "Change a ticket's status, text, priority or labels; what you leave out stays. To finish it, use close_ticket or fail_ticket.",
			Actions:     writes, RequiresApproval: true, Idempotent: true,
			Replayable: true,
		}), h.MayUpdate),
		mcpapi.Command(h.Assign, mcpapi.Spec{
			Name:        "assign_ticket",
			Role:        mcpapi.Approver,
			Description: "Give a ticket to an agent, a team or both. A team's leader is woken; an agent is not.",
			Actions:     assigns, RequiresApproval: true, Idempotent: true,
		}),
		mcpapi.Command(h.Reassign, mcpapi.Spec{
			Name:        "reassign_ticket",
			Role:        mcpapi.Approver,
			Description: "Move a ticket from its agent to another, recording the hand-over. Its team stays. Only its holder can hand on a claimed one.",
			Actions:     assigns, RequiresApproval: true, Idempotent: true,
		}),
		mcpapi.Command(h.AddCollaborator, mcpapi.Spec{
			Name:        "add_ticket_collaborator",
			Role:        mcpapi.Approver,
			Description: "Add a helper or reviewer to a ticket and its space, without assigning or waking them.",
			Additive:    true, Idempotent: true,
		}),
		mcpapi.Command(h.Comment, mcpapi.Spec{
			Name:        "comment_on_ticket",
			Role:        mcpapi.Approver,
			Description: "Comment on a ticket. Each @name brings that agent into the ticket's space and wakes it.",
			Actions:     []policy.Action{policy.ProcessSpawn}, Additive: true,
			Replayable: true,
		}),
		mcpapi.WithStanding(mcpapi.Command(h.Close, mcpapi.Spec{
			Name:        "close_ticket",
			Role:        mcpapi.Approver,
			Description: "Finish a ticket as done, from any unfinished status. Only the operator can reopen it.",
			Actions:     writes, RequiresApproval: true, Idempotent: true,
			Replayable: true,
		}), h.MayClose),
		mcpapi.WithStanding(mcpapi.Command(h.Fail, mcpapi.Spec{
			Name:        "fail_ticket",
			Role:        mcpapi.Approver,
			Description: "Finish a ticket as failed and say why. If it is only held up, set it to blocked with update_ticket.",
			Actions:     writes, Idempotent: true,
		}), h.MayFail),
		mcpapi.Command(h.Delegate, mcpapi.Spec{
			Name:        "delegate_ticket",
			Description: "Create a sub-ticket for another agent, at most 3 hand-overs deep. It wakes nobody; an @name in comment_on_ticket does.",
			Actions:     writes, Additive: true,
		}),
		mcpapi.Command(h.LinkPR, mcpapi.Spec{
			Name:        "ticket_pr_link",
			Role:        mcpapi.Approver,
			Description: "Link a pull request to a ticket, or unlink it.",
			Idempotent:  true,
		}),
		mcpapi.Command(h.Relate, mcpapi.Spec{
			Name:        "ticket_relation",
			Role:        mcpapi.Approver,
			Description: "Add or remove a link, such as blocked by, duplicate or parent. It reads: ticket_id is <relation> related_ticket_id. A new parent replaces the old; loops are refused.",
			Actions:     writes, RequiresApproval: true, Idempotent: true,
		}),
		mcpapi.Query(v.Relations, mcpapi.Spec{
			Name:        "list_ticket_relations",
			Role:        mcpapi.Viewer,
			Description: "List a ticket's parent, children, blockers and other links, each with its title and status.",
		}),
	}
}
