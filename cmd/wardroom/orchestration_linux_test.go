package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
)

// ratchet announces each step that commits, and then holds every later append
// until the mark is moved past that step.
const ratchet = `
	SET search_path = wardroom;
	CREATE TABLE mark AS SELECT max(position) AS position FROM wardroom.events;
	CREATE VIEW steps AS SELECT position, type, stream, data, xmin AS made_in FROM wardroom.events WHERE type IN (
		'OrchestrationApproved', 'AgentHired', 'TeamFormed', 'ProjectCreated', 'TicketCreated', 'TicketRelationAdded',
		'PipelineRunStarted', 'OrchestrationAdvanced', 'PipelineStepCompleted', 'TicketCompleted', 'PipelineRunEnded');
	CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF EXISTS (SELECT FROM wardroom.steps s, wardroom.mark m WHERE s.position > m.position AND s.made_in <> pg_current_xact_id()::xid) THEN
			PERFORM pg_sleep(600);
		END IF;
		PERFORM pg_notify('appended', '');
		RETURN NULL;
	END $$;
	CREATE TRIGGER hold BEFORE INSERT ON wardroom.events EXECUTE FUNCTION hold();
	LISTEN appended`

const diamond = `{"ticket_id": %q, "goal": "Ship", "roles": [{"roleKey": "lead", "hireSpec": {"name": "cy"}}, {"roleKey": "help", "hireSpec": {"name": "di"}}],
	"sub_tickets": [{"key": "a", "title": "A", "roleKey": "lead"}, {"key": "b", "title": "B", "roleKey": "lead", "dependsOn": ["a"]},
		{"key": "c", "title": "C", "roleKey": "help", "dependsOn": ["a"]}, {"key": "d", "title": "D", "roleKey": "help", "dependsOn": ["b", "c"]}],
	"synthesis": {"roleKey": "lead", "outputSchema": {"type": "object", "required": ["gaps"], "properties": {"gaps": {"type": "array"}}}}}`

func TestAnOrchestrationKilledAfterEachStepDoesNothingTwice(t *testing.T) {
	t.Parallel()
	postgres, err := localpg.Start(proctest.Context(t), t.TempDir(), localpg.Options{Settings: map[string]string{"fsync": "off"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, postgres.Stop()) })
	data, flags := folder(t), []string{"--confirm", "none", "--database-url", postgres.URL()}
	server := proctest.Serve(t, data, flags...).Process
	do := func(words ...string) gjson.Result {
		return gjson.Parse(succeeds(t, wardroom(t, data, append(words, "--json")...)))
	}
	script := filepath.Join(t.TempDir(), "agent.sh")
	require.NoError(t, os.WriteFile(script, []byte(`grep -q 'Your part' && exec echo done
		curl -sSf "$WARDROOM_URL/mcp" -H "Authorization: Bearer $WARDROOM_TOKEN" -H 'Content-Type: application/json' \
			-d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"submit_output","arguments":{"output":{"gaps":["none"]}}}}'`), 0o644))
	do("profile", "create", "--name", "script", "--command", "sh", "--fixed-args", script, "--read-paths", script)
	do("agent", "create", "--name", "ada", "--runtime-profile", "script")
	ada := connect(t, data, "--agent", "ada")
	var anchor ticket
	require.NoError(t, ada.Tool(t.Context(), "create_ticket", newTicket{Title: "Anchor"}, &anchor))
	var proposed struct {
		ID string `json:"orchestration_id"`
	}
	require.NoError(t, ada.Tool(t.Context(), "propose_orchestration", json.RawMessage(fmt.Sprintf(diamond, anchor.ID)), &proposed))

	db, err := pgx.Connect(t.Context(), postgres.URL())
	require.NoError(t, err)
	defer db.Close(t.Context())
	count := func(query string, args ...any) (n int) {
		require.NoError(t, db.QueryRow(t.Context(), `SELECT count(*) FROM `+query, args...).Scan(&n))
		return n
	}
	_, err = db.Exec(t.Context(), ratchet)
	require.NoError(t, err)
	hired := count(`steps WHERE type = 'AgentHired'`)
	launch(t, wardroom(t, data, "orchestration", "approve", proposed.ID, "1")) // its answer may be cut off

	// Postgres does not notice by itself that a held append's client has gone.
	kill := func(then string) {
		server.Kill()
		for left := 1; left > 0; {
			left = count(`(SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()) others`)
		}
		_, err := db.Exec(t.Context(), then)
		require.NoError(t, err)
	}
	kills := 0
	for ; count(`steps WHERE type = 'TicketCompleted' AND stream LIKE '%/' || $1`, anchor.ID) == 0; kills++ {
		for count(`steps, mark WHERE steps.position > mark.position`) == 0 {
			_, err := db.WaitForNotification(proctest.Context(t))
			require.NoError(t, err, "no step followed kill %d:\n%s", kills, server.Output)
		}
		kill(`UPDATE mark SET position = (SELECT max(position) FROM steps)`)
		server, err = serverproc.Launch(wardroom(t, data, append([]string{"serve", "--addr", "127.0.0.1:0"}, flags...)...))
		require.NoError(t, err)
		t.Cleanup(server.Kill)
	}
	kill(`DROP TRIGGER hold ON wardroom.events`)
	proctest.Serve(t, data, flags...)

	require.Greater(t, kills, 20)
	for kind, n := range map[string]int{
		"AgentHired": hired + 2, "ProjectCreated": 1, "TicketCreated": 5, "TicketRelationAdded": 8, "PipelineRunStarted": 1, "TicketCompleted": 5,
	} {
		require.Equal(t, n, count(`steps WHERE type = $1`, kind), kind)
	}
	require.Zero(t, count(`(SELECT FROM steps WHERE type = 'PipelineStepCompleted' GROUP BY data::jsonb->>'step_id' HAVING count(*) > 1) twice`))
	require.Equal(t, "none", do("call", "get_ticket", `{"ticket_id": "`+anchor.ID+`"}`).Get("output.gaps.0").Str)
	require.Equal(t, "completed", do("orchestration", "show", proposed.ID).Get("status").Str)
}
