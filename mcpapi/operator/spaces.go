package operator

import (
	"github.com/wardroom-mcp/wardroom/commands/objectives"
	"github.com/wardroom-mcp/wardroom/commands/spaces"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
)

// Spaces declares the methods for spaces and conversations.
func Spaces(h *spaces.Handlers, o *objectives.Handlers, v *spaceview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.Create, mcpapi.Spec{Name: "space.create", Description: "Open a space."}),
		mcpapi.Query(v.Spaces, mcpapi.Spec{Name: "space.list", Role: mcpapi.Viewer, Description: "List the spaces, last active first."}),
		mcpapi.Query(byID(h.Get), mcpapi.Spec{Name: "space.show", Role: mcpapi.Viewer, Description: "Show a space with its participants and conversations."}),
		mcpapi.Command(h.Edit, mcpapi.Spec{Name: "space.update", Description: "Rename, archive or restore a space, or change its mode."}),
		mcpapi.Command(o.Say, mcpapi.Spec{Name: "space.post", Role: mcpapi.Approver, Description: "Post a message as yourself. Mentions, /goal and /loop start runs."}),
		mcpapi.Query(v.Transcript, mcpapi.Spec{Name: "space.messages", Role: mcpapi.Viewer, Description: "Read a conversation from its start."}),
		mcpapi.Query(v.NotesHistory, mcpapi.Spec{Name: "space.notes", Role: mcpapi.Viewer, Description: "List every version of a space's notes, newest first."}),
		mcpapi.Command(h.OpenConversation, mcpapi.Spec{Name: "conversation.create", Role: mcpapi.Approver, Description: "Add a conversation to a space."}),
		mcpapi.Command(h.RenameConversation, mcpapi.Spec{Name: "conversation.rename", Role: mcpapi.Approver, Description: "Name a conversation."}),
	}
}
