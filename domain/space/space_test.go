package space

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

var (
	room = estest.Given(Events, Created{Name: "general", Mode: policy.Chat, Origin: ByUser})
	dm   = estest.Given(Events, Created{Origin: AgentDM, Participants: []id.Agent{"ada", "bo"}})
)

func TestCreateAndEdit(t *testing.T) {
	estest.Given(Events).When(Create{Name: " general "}.Decide).Then(t, Created{Name: "general", Mode: policy.Chat, Origin: ByUser})
	estest.Given(Events).When(Create{Name: "a\nb"}.Decide).ThenError(t, es.ErrInvalid, "name")

	edit := Edit{Name: "plans", Mode: policy.Plan, Archived: new(true)}
	edited := room.When(edit.Decide).Then(t, Renamed{"plans"}, ModeChanged{policy.Chat, policy.Plan}, Archived{})
	edited.When(edit.Decide).ThenNothing(t)
	edited.When(Edit{Archived: new(false)}.Decide).Then(t, Restored{})
}

func TestJoin(t *testing.T) {
	room.And(Joined{"ada"}).When(Join{[]id.Agent{"ada", "bo", "bo"}}.Decide).Then(t, Joined{"bo"})
	dm.When(Join{[]id.Agent{"ada"}}.Decide).ThenNothing(t)
	dm.When(Join{[]id.Agent{"cy"}}.Decide).ThenError(t, ErrPrivate)
}

func TestAccess(t *testing.T) {
	private, archived := dm.State(t), room.And(Archived{}).State(t)
	require.NoError(t, private.Accepts(es.Actor{Role: es.RoleAgent, Agent: "bo"}))
	require.NoError(t, private.Accepts(es.Actor{Role: es.RoleOperator}))
	require.ErrorIs(t, private.Admits(es.Actor{Role: es.RoleClient}), ErrPrivate)
	require.ErrorIs(t, private.Accepts(es.Actor{Role: es.RoleAgent, Agent: "cy"}), ErrPrivate)
	require.NoError(t, archived.Admits(es.Actor{Role: es.RoleClient}))
	require.ErrorIs(t, archived.Accepts(es.Actor{Role: es.RoleOperator}), ErrArchived)
}

func TestConversations(t *testing.T) {
	second := Standing(estest.ID) + ".2"
	s := room.When(OpenConversation{}.Decide).Then(t, ConversationOpened{second}).State(t)
	room.And(Archived{}).When(OpenConversation{}.Decide).ThenError(t, ErrArchived)

	for named, want := range map[id.Conversation]id.Conversation{"": Standing(estest.ID), second: second} {
		got, err := s.Conversation(named)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err := s.Conversation(Standing("spc_other"))
	require.ErrorIs(t, err, es.ErrNotFound)
	require.Equal(t, id.Space("spc_1"), Of(Standing("spc_1")+".2"))
}

func TestAConversationGoesByItsNameOrItsPlace(t *testing.T) {
	first := room.State(t).Conversations[0]
	second := first + ".2"
	named := room.When(OpenConversation{Name: " Release "}.Decide).Then(t, ConversationOpened{second}, ConversationNamed{second, "Release"})
	named.When(RenameConversation{second, "Release"}.Decide).ThenNothing(t)
	named.When(RenameConversation{second, " "}.Decide).ThenError(t, es.ErrInvalid, "name")
	named.When(RenameConversation{first + ".3", "Third"}.Decide).ThenError(t, es.ErrNotFound)
	s := named.And(ConversationOpened{first + ".3"}).State(t)
	require.Equal(t, []string{"Main", "Release", "Conversation 3"}, []string{s.NameOf(first), s.NameOf(second), s.NameOf(first + ".3")})
}
