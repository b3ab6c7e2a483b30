package message

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/wake"
)

func TestPost(t *testing.T) {
	none := estest.Given(Events)
	m := Message{ID: "m", Space: "s", Conversation: "c", Sender: Server, Type: System, Content: "  indented"}
	none.When(Post{Message: m, Wake: []id.Agent{"bo"}}.Decide).Then(t, Posted{m}, wake.In[Message]{Requested: wake.Requested{
		Agent: "bo", Space: "s", Conversation: "c", Reason: wake.UserMessage, Message: "m",
	}})
	none.When(Post{Message: Message{Type: AgentTurn}}.Decide).Then(t, Posted{Message{Type: AgentTurn}})
	none.When(Post{Message: Message{Content: " \n"}}.Decide).ThenError(t, es.ErrInvalid, "content")
	none.When(Post{Message: Message{Content: strings.Repeat("\x01", 10<<10)}}.Decide).ThenError(t, es.ErrTooLarge, "content")
	none.When(Post{Message: Message{Content: "x", Metadata: []byte("{")}}.Decide).ThenError(t, es.ErrInvalid, "metadata")
}

func TestSenderOf(t *testing.T) {
	require.Equal(t, Sender{"ada", "agent"}, SenderOf(es.Actor{Role: es.RoleClient, Name: "laptop", Agent: "ada"}))
	require.Equal(t, Sender{"laptop", "user"}, SenderOf(es.Actor{Role: es.RoleClient, Name: "laptop"}))
	require.Equal(t, Server, SenderOf(es.Actor{Role: es.RoleSystem}))
}
