package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/person"
)

func TestPeopleComeActAndGo(t *testing.T) {
	t.Parallel()
	clock := newClock()
	n := start(t, clock.use, confirming)
	signIn := func(t *testing.T, invited reply) int {
		return n.client(t, "").send(http.MethodPost, "/signin", fill(`{"invitation": $1}`, invitationCode(invited))).Status
	}
	works := func(t *testing.T, token string) bool {
		return n.client(t, token).try("list_workspaces", `{}`).Code == ""
	}

	t.Run("an answer names its person", func(t *testing.T) {
		w := n.world(t)
		m := n.invite(t, w.Workspace, "approver")
		live, err := httpClient.Do(m.request(deadline(t), http.MethodGet, "/live", ""))
		require.NoError(t, err)
		defer live.Body.Close()
		ticket, before := m.does(w.Workspace, "create_ticket", `{"title": "x"}`).S("ticket_id"), n.head(t)
		ada := w.as(w.Ada, "")
		closed := later(func() reply { return ada.try("close_ticket", `{"ticket_id": $1}`, ticket) })
		n.await(t, before, "ConfirmationRequested")
		question := m.does(w.Workspace, "confirmation.list", `{"workspace_id": ""}`).S("items.0.id")
		require.Equal(t, "forbidden", m.does(w.Workspace, "confirmation.answer", `{"id": $1, "approve": true, "remember": true}`, question).Code)
		require.Empty(t, m.does(w.Workspace, "confirmation.answer", `{"id": $1, "approve": true}`, question).Code)
		require.Empty(t, closed().Code)

		effect := w.changes("close_ticket", before)[0].ID
		why := n.operator(t).send(http.MethodGet, "/audit/why?event_id="+effect, "").Body
		require.JSONEq(t, fill(`["person", "approver", $1, $2]`, m.ID, m.Name), why.Get(`[allowed_through,allowed_by.role,allowed_by.person_id,allowed_by.name]`).Raw)
		require.Contains(t, m.send(http.MethodGet, "/w/"+w.Workspace+"/audit/events/"+effect, "").Body.Raw, "Allowed by "+m.Name)
		require.Contains(t, n.operator(t).send(http.MethodGet, "/events?type=ConfirmationApproved&actor="+m.ID, "").Body.Raw, question)
	})

	t.Run("the admin of a workspace gains nothing beyond it", func(t *testing.T) {
		w, other := n.world(t), n.world(t)
		admin, stranger := n.invite(t, w.Workspace, "admin"), n.invite(t, other.Workspace, "viewer")
		for _, call := range [][2]string{
			{"person.invite", `{"name": "new", "role": "viewer", "all_workspaces": true}`},
			{"person.invite", fill(`{"name": $1}`, stranger.Name)},
			{"person.invite", `{"name": "operator"}`},
			{"person.update", fill(`{"id": $1, "role": "admin", "all_workspaces": true}`, admin.ID)},
			{"person.update", `{"id": "operator", "email": "mine@example.com"}`},
			{"person.remove", fill(`{"id": $1}`, stranger.ID)},
			{"token.create", `{"role": "operator", "workspace_id": ""}`},
			{"token.revoke", fill(`{"id": $1}`, other.rpc("token.list", `{}`).S("items.0.id"))},
			{"token.revoke", fill(`{"id": $1, "workspace_id": ""}`, n.operator(t).rpc("token.list", `{}`).S("items.0.id"))},
		} {
			require.Contains(t, []string{"forbidden", "not_found", "invalid_argument"}, admin.does(w.Workspace, call[0], call[1]).Code, call)
		}
		const profile = `{"name": "p", "command": "sh", "env_names": $1}`
		require.Equal(t, "forbidden", admin.does(w.Workspace, "profile.create", profile, []string{"WARDROOM_DATABASE_URL"}).Code)
		require.Equal(t, "forbidden", admin.does(w.Workspace, "agent.update", `{"id": "ada", "agent_md_path": "/a/file", "idempotency_key": "k"}`).Code)
		require.Empty(t, admin.does(w.Workspace, "profile.create", profile, []string{}).Code)
		require.Equal(t, w.Workspace, admin.does(w.Workspace, "token.create", `{"role": "client", "workspace_id": ""}`).S("workspace_id"))
		require.Equal(t, []string{admin.Name, "operator"}, admin.does(w.Workspace, "person.list", `{"workspace_id": ""}`).Strings("items.#.name"))
		require.Equal(t, "forbidden", admin.does(w.Workspace, "agent.create", `{"name": "cy", "capabilities": ["network", "push"]}`).Code)
		require.Empty(t, admin.does(w.Workspace, "agent.update", `{"id": "ada", "capabilities": ["network"]}`).Code)
		require.Equal(t, "forbidden", admin.does(w.Workspace, "trigger.set", `{"event_type": "webhook", "template_id": "meeting_summary", "secret_env": "HOME"}`).Code)
		require.Equal(t, "forbidden", admin.does(w.Workspace, "token.create", `{"role": "agent", "agent_id": "ada", "owner_id": "operator"}`).Code)
		require.Equal(t, "not_found", admin.does(w.Workspace, "token.create", `{"role": "client", "owner_id": $1}`, stranger.Name).Code)
		require.Equal(t, "Operator (token)", admin.does(w.Workspace, "token.create", `{"role": "client", "name": " Operator"}`).S("name"))

		require.Equal(t, "not_found", admin.does(w.Workspace, "person.update", `{"id": $1}`, stranger.Name).Code)
		w.rpc("person.update", `{"id": $1, "role": "viewer"}`, stranger.Name)
		require.JSONEq(t, fill(`{$1: "auditor"}`, w.Workspace), admin.does(w.Workspace, "person.update", `{"id": $1, "role": "auditor"}`, stranger.Name).Get("roles").Raw)

		const invite, elsewhere = `{"name": $1, "role": "viewer"}`, `{"id": $1, "role": "admin", "vouch": $2}`
		kept, used := admin.does(w.Workspace, "person.invite", invite, "kept"), admin.does(w.Workspace, "person.invite", invite, "used")
		require.Contains(t, other.rpc("person.update", elsewhere, "kept", false).S("warnings.0"), admin.Name)
		require.Equal(t, http.StatusUnauthorized, signIn(t, kept))
		require.Equal(t, http.StatusOK, signIn(t, used))
		require.Equal(t, "vouch_needed", other.tryRPC("person.update", elsewhere, "used", false).Code)
		other.rpc("person.update", elsewhere, "used", true)
		require.Contains(t, stranger.does(other.Workspace, "person.me", `{}`).Text, w.Workspace)

		n.operator(t).rpc("workspace.remove", `{"id": $1}`, w.Workspace)
		require.JSONEq(t, fill(`{$1: "viewer"}`, other.Workspace), stranger.does(other.Workspace, "person.me", `{}`).Get("roles").Raw)
		n.operator(t).rpc("workspace.upsert", `{"id": $1, "name": "again"}`, w.Workspace)
		require.Equal(t, []string{"operator"}, w.rpc("person.list", `{}`).Strings("items.#.name"))
	})

	t.Run("a token for another ends with its maker", func(t *testing.T) {
		w := n.world(t)
		maker := n.invite(t, w.Workspace, "admin")
		const everywhere = `{"id": $1, "role": $2, "all_workspaces": true}`
		w.rpc("person.update", everywhere, maker.ID, "admin")
		made := maker.does(w.Workspace, "token.create", `{"role": "client", "owner_id": "operator"}`)
		require.True(t, works(t, made.S("token")))
		w.rpc("person.update", everywhere, maker.ID, "none")
		require.False(t, works(t, made.S("token")))
		w.rpc("person.remove", `{"id": $1}`, maker.ID)
		require.False(t, works(t, made.S("token")))
		require.NotEmpty(t, w.rpc("token.list", `{}`).S(fill(`items.#(maker_id==$1).revoked_at`, maker.ID)))
	})

	t.Run("tokens and sessions end with their owner", func(t *testing.T) {
		w := n.world(t)
		m := n.invite(t, w.Workspace, "admin")
		made := m.does(w.Workspace, "token.create", `{"role": "agent", "agent_id": "ada"}`)
		listed := func() reply {
			return reply{Result: w.rpc("token.list", `{}`).Get(fill(`items.#(id==$1)`, made.S("id")))}
		}
		require.Equal(t, m.Name, listed().S("owner"))
		require.Empty(t, listed().S("last_used_at"))
		require.True(t, works(t, made.S("token")))
		require.WithinDuration(t, clock.now(), listed().Get("last_used_at").Time(), time.Second)

		w.rpc("person.update", `{"id": $1, "role": "viewer"}`, m.Name)
		require.False(t, works(t, made.S("token")), "a viewer could not have made it")
		require.Equal(t, "forbidden", m.does(w.Workspace, "token.list", `{}`).Code)
		w.rpc("person.update", `{"id": $1, "role": "admin"}`, m.Name)
		require.True(t, works(t, made.S("token")))

		w.rpc("person.remove", `{"id": $1}`, m.Name)
		require.False(t, works(t, made.S("token")))
		require.Equal(t, "unauthenticated", m.does(w.Workspace, "ticket.list", `{}`).Code)
		require.NotEmpty(t, listed().S("revoked_at"))
		require.Equal(t, "forbidden", w.tryRPC("person.remove", `{"id": "operator"}`).Code)
	})

	t.Run("invitations and tokens expire", func(t *testing.T) {
		w := n.world(t)
		replaced := w.rpc("person.invite", `{"name": "twice", "role": "viewer"}`)
		once, late := w.rpc("person.invite", `{"name": "twice"}`), w.rpc("person.invite", `{"name": "late", "role": "viewer"}`)
		require.Equal(t, http.StatusUnauthorized, signIn(t, replaced))
		require.Equal(t, http.StatusOK, signIn(t, once))
		require.Equal(t, http.StatusUnauthorized, signIn(t, once))

		require.Equal(t, "invalid_argument", w.tryRPC("token.create", `{"role": "client", "expires_in": "soon"}`).Code)
		brief := w.rpc("token.create", `{"role": "client", "expires_in": "7d"}`).S("token")
		clock.advance(person.InvitationLife - time.Second)
		require.True(t, works(t, brief))
		clock.advance(time.Second)
		require.False(t, works(t, brief))
		require.Equal(t, http.StatusUnauthorized, signIn(t, late))
	})
}
