package tools

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/spaces"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
)

// Messaging declares the tools for spaces and their messages, notes and todos.
func Messaging(k *commands.Kernel, h *spaces.Handlers, v *spaceview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(v.List, mcpapi.Spec{
			Name:        "list_spaces",
			Role:        mcpapi.Viewer,
			Description: "List the spaces (chat rooms) you can read, last active first. new_messages counts those since your own last one.",
		}),
		mcpapi.Query(awaitMessages(k, v), mcpapi.Spec{
			Name:        "get_messages",
			Role:        mcpapi.Viewer,
			Description: "Read a space's chat history: the newest messages, oldest first; the cursor leads to earlier ones. To catch up or wait for the next, pass after.",
		}),
		mcpapi.Command(h.Send, mcpapi.Spec{
			Name:        "send_message",
			Description: "Post in a space. It answers an open ask there, but wakes nobody, even with an @name. About a ticket, use comment_on_ticket.",
			Additive:    true,
			Replayable:  true,
		}),
		mcpapi.Query(showing(v.GetNotes, h.ShowNotes, func(in spaceview.NotesOf) id.Space { return in.SpaceID }), mcpapi.Spec{
			Name:        "get_space_notes",
			Role:        mcpapi.Viewer,
			Description: "Read the notes document that everyone in a space shares, with its version.",
		}),
		mcpapi.Command(h.ReviseNotes, mcpapi.Spec{
			Name:        "update_space_notes",
			Role:        mcpapi.Approver,
			Description: "Replace a space's shared notes. Read them first: a version that you have not read is not overwritten.",
			Idempotent:  true,
		}),
		mcpapi.Command(h.WriteTodos, mcpapi.Spec{
			Name:        "todo_write",
			Description: "Update this conversation's todo list, its checklist of steps. Send it whole: items you leave out are dropped. For work that others track, use tickets.",
			Idempotent:  true,
		}),
		mcpapi.Query(showing(v.Todos, h.ShowTodos, listOf), mcpapi.Spec{
			Name:        "todo_read",
			Role:        mcpapi.Viewer,
			Description: "Read this conversation's checklist, with the items' ids.",
		}),
	}
}

func listOf(in spaceview.TodosOf) id.Conversation {
	return cmp.Or(in.ConversationID, space.Standing(in.SpaceID))
}
