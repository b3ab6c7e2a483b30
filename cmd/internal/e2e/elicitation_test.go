package e2e

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
)

// elicited calls create_ticket from a client whose user gives one answer.
func elicited(c client, path, version, action string, approve bool) (question, text string) {
	c.t.Helper()
	session := c.sdk(path, version, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		if question = r.Params.Message; action != "accept" {
			return &mcp.ElicitResult{Action: action}, nil
		}
		return &mcp.ElicitResult{Action: action, Content: map[string]any{"approve": approve}}, nil
	}})
	title := map[string]string{"workspace_id": "default", "title": path + version + action}
	result, err := session.CallTool(deadline(c.t), &mcp.CallToolParams{Name: "create_ticket", Arguments: title})
	require.NoError(c.t, err)
	return question, textOf(result)
}

func TestThePersonBehindAClientCanConfirm(t *testing.T) {
	t.Parallel()
	w := start(t, confirming).world(t)
	for _, way := range [][2]string{{"/sse", "2024-11-05"}, {"/mcp", "2025-06-18"}, {"/mcp", "2026-07-28"}} {
		before := w.node.head(t)
		question, text := elicited(w.client, way[0], way[1], "accept", true)
		require.Contains(t, question, `"title":"`+way[0]+way[1]+`accept"`)
		require.Contains(t, text, "ticket_id")
		approval := w.node.await(t, before, "ConfirmationApproved")
		require.EqualValues(t, "client", approval.Actor.Role)
		require.Equal(t, approval.ID, w.node.await(t, before, "TicketCreated").Causation)
		require.Equal(t, "client", w.allowedThrough(w.node.await(t, before, "TicketCreated")))

		for action, code := range map[string]string{"accept": "confirmation_rejected", "decline": "confirmation_rejected", "cancel": "no_approver"} {
			_, text = elicited(w.client, way[0], way[1], action, false)
			require.Contains(t, text, code+":", action)
		}
		require.Len(t, ofType(w.node.events(t, before), "TicketCreated"), 1)
	}
}

func TestAnAgentNeverAnswersItsOwnConfirmation(t *testing.T) {
	t.Parallel()
	n := start(t, confirming, func(c *app.Config) { c.AllowAnonymous = true })
	w := n.world(t)
	for _, c := range []client{w.as(w.Ada, ""), n.client(t, "")} {
		question, text := elicited(c, "/mcp", "2026-07-28", "accept", true)
		require.Empty(t, question)
		require.Contains(t, text, "no_approver:")
	}
}

func TestAnAnswerFitsOnlyTheQuestionThatWasAsked(t *testing.T) {
	t.Parallel()
	w := start(t, confirming).world(t)
	session := w.sdk("/mcp", "2026-07-28", &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	call := func(title, state string) *mcp.CallToolResult {
		params := &mcp.CallToolParams{Name: "create_ticket", Arguments: map[string]string{"title": title}, RequestState: state}
		if state != "" {
			params.InputResponses = mcp.InputResponseMap{"confirmation": &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}}
		}
		result, err := session.CallTool(t.Context(), params)
		require.NoError(t, err)
		return result
	}
	require.True(t, call("unasked", "cnf_made_up.1").IsError)
	asked := call("shown", "").RequestState
	require.True(t, call("swapped", asked).IsError)
	require.False(t, call("shown", asked).IsError)
	require.True(t, call("shown", asked).IsError)
	require.Equal(t, []string{"shown"}, w.call("list_tickets", `{}`).Strings("tickets.#.title"))
}

func TestAFormIsTakenBackOnceAnApproverHasAnswered(t *testing.T) {
	t.Parallel()
	w := start(t, confirming).world(t)
	shown, takenBack := make(chan struct{}), make(chan struct{})
	session := w.sdk("/mcp", "2025-11-25", &mcp.ClientOptions{ElicitationHandler: func(ctx context.Context, _ *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		close(shown)
		<-ctx.Done()
		close(takenBack)
		return nil, ctx.Err()
	}})
	failed := later(func() bool {
		result, err := session.CallTool(deadline(t), &mcp.CallToolParams{Name: "create_ticket", Arguments: map[string]string{"title": "t"}})
		return err != nil || result.IsError
	})
	<-shown
	w.answer(w.pending(), `{"approve": true}`)
	require.False(t, failed())
	<-takenBack
}
