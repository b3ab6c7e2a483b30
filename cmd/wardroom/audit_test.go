package main

import (
	"archive/zip"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/commands/provenance"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/seal"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// audited is a server in this process, whose database a test can reach, under the real commands.
type audited struct {
	*app.Server
	t    *testing.T
	data string
}

func serveAudited(t *testing.T, data string) audited {
	server, err := app.Start(t.Context(), app.Config{Data: data, Addr: "127.0.0.1:0", Confirm: gate.ConfirmAll})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return audited{server, t, data}
}

func (a audited) run(words ...string) string {
	a.t.Helper()
	return succeeds(a.t, wardroom(a.t, a.data, words...))
}

func (a audited) save(words ...string) string {
	path := filepath.Join(a.t.TempDir(), "saved")
	require.NoError(a.t, os.WriteFile(path, []byte(a.run(words...)), 0o600))
	return path
}

func (a audited) sql(statement string, args ...any) {
	_, err := a.Kernel().DB.Exec(a.t.Context(), statement, args...)
	require.NoError(a.t, err)
}

// fill makes a ticket and a blob, and returns the ticket's first event.
func (a audited) fill(text string) es.Record {
	key := parse[ticket](a.t, a.run("call", "create_ticket", fmt.Sprintf(`{"title": "Plain \u200b <b>", "description": %q}`, text))).ID
	product := gjson.Get(a.run("call", "create_work_product", `{"title": "Notes", "artifact_type": "note"}`), "id")
	a.run("call", "save_work_product_revision", fmt.Sprintf(`{"work_product_id": %q, "content": "A body"}`, product))
	return parse[es.Record](a.t, a.run("audit", "log", "--stream", key, "--limit", "1", "--json"))
}

func TestVerifyNamesEachKindOfTampering(t *testing.T) {
	t.Parallel()
	a := serveAudited(t, folder(t))
	event := a.fill("As written")
	older, key := a.save("audit", "checkpoint"), filepath.Join(a.data, app.PublicKeyFile)
	contains(t, a.run("audit", "verify"), "1 blobs in 2 logs", "Nothing was cut off")
	export := a.save("audit", "export")
	elsewhere := func(words ...string) *exec.Cmd {
		return wardroom(t, t.TempDir(), append([]string{"audit", "verify", "--key", key}, words...)...)
	}
	contains(t, succeeds(t, elsewhere("--file", export, "--checkpoint", older)), "Nothing was cut off")

	proof := a.save("audit", "prove", event.ID)
	contains(t, succeeds(t, elsewhere("--proof", proof)), "As written")
	content, err := os.ReadFile(proof)
	require.NoError(t, err)
	require.NotContains(t, string(content), "Notes")
	require.NoError(t, os.WriteFile(proof, []byte(strings.Replace(string(content), "As written", "As wished", 1)), 0o600))
	fails(t, elsewhere("--proof", proof), "not in the signed tree")

	a.sql(`CREATE TABLE e AS TABLE wardroom.events; CREATE TABLE s AS TABLE wardroom.seals; CREATE TABLE b AS TABLE wardroom.blobs`)
	undo := func() {
		a.sql(`DELETE FROM wardroom.events; INSERT INTO wardroom.events TABLE e; DELETE FROM wardroom.seals; INSERT INTO wardroom.seals TABLE s;
			DELETE FROM wardroom.blobs; INSERT INTO wardroom.blobs TABLE b`)
	}
	const edit = `UPDATE wardroom.events SET data = replace(data::text, 'As written', 'As wished')::json WHERE position = @;`
	at := fmt.Sprint(event.Position)
	for _, c := range []struct{ sql, says string }{
		{edit, event.ID + " at position @ is not what was sealed"},
		{edit + `UPDATE wardroom.events SET meta = (meta::jsonb - 'salt')::json WHERE position = @`, event.ID + " at position @ is not what was sealed"},
		{`UPDATE wardroom.events SET at = at - interval '1 day' WHERE position = @`, event.ID},
		{`DELETE FROM wardroom.events WHERE position = @`, "position @ was sealed, and is missing"},
		{`UPDATE wardroom.events SET position = -position WHERE position IN (@, @ + 1); UPDATE wardroom.events SET position = 2 * @ + 1 + position WHERE position < 0`, "position @ is not what was sealed"},
		{`UPDATE wardroom.events SET position = -position WHERE position >= @; UPDATE wardroom.events SET position = 1 - position WHERE position < 0;
			INSERT INTO wardroom.events SELECT @, 1, at, 1, size, 'evt_forged', type, workspace_id, stream || 'x', meta, data FROM e WHERE position = @`, "evt_forged at position @"},
		{`UPDATE wardroom.blobs SET body = 'Another body'`, "whose body was changed"},
		{`UPDATE wardroom.blobs SET body = ''`, "whose body was changed"},
		{`DELETE FROM wardroom.blobs`, "which is missing"},
		{`DELETE FROM wardroom.events WHERE position >= (SELECT max(first_position) FROM s WHERE workspace_id = 'default');
			DELETE FROM wardroom.seals WHERE first_position >= (SELECT max(first_position) FROM s WHERE workspace_id = 'default')`, "the rest was cut off"},
	} {
		a.sql(strings.ReplaceAll(c.sql, "@", at))
		if strings.Contains(c.sql, "evt_forged") { // the last event would come past the head, and be sealed
			a.sql(`DELETE FROM wardroom.events WHERE position > (SELECT max(position) FROM e)`)
		}
		fails(t, wardroom(t, a.data, "audit", "verify"), strings.ReplaceAll(c.says, "@", at))
		undo()
	}
	a.run("audit", "verify", "--checkpoint", older)

	// Every hash is worked out anew, and signed with a key that the database then names.
	a.sql(strings.ReplaceAll(edit, "@", at) + `DELETE FROM wardroom.seals; DELETE FROM wardroom.seal_keys; DELETE FROM wardroom.checkpoints WHERE name = 'sealer'`)
	require.NoError(t, a.Stop())
	aside := t.TempDir()
	ours := []string{app.SigningKeyFile, app.PublicKeyFile, app.CheckpointFile}
	for _, name := range ours {
		require.NoError(t, os.Rename(filepath.Join(a.data, name), filepath.Join(aside, name)))
	}
	forger := serveAudited(t, a.data)
	forger.run("audit", "verify")
	for _, name := range ours {
		require.NoError(t, os.Rename(filepath.Join(aside, name), filepath.Join(a.data, name)))
	}
	fails(t, wardroom(t, a.data, "audit", "verify"), "verification failed")
	fails(t, elsewhere("--file", forger.save("audit", "export")), "does not bear this key's signature")

	// Nor does the real key's node seal the rewritten history.
	forger.sql(`DELETE FROM wardroom.seals; DELETE FROM wardroom.seal_keys; DELETE FROM wardroom.checkpoints WHERE name = 'sealer'`)
	require.NoError(t, forger.Stop())
	serveAudited(t, a.data)
	fails(t, wardroom(t, a.data, "audit", "verify"), "has no seal")
	fails(t, wardroom(t, a.data, "status"), "no longer holds what was sealed")
}

func TestARestoreGivesTheSameAnswersAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	a, secret := serveAudited(t, folder(t)), "sk-"+rand.Text()
	event := a.fill("The key is " + secret)
	a.run("event", "redact", event.ID, "description", "A pasted key")
	contains(t, a.run("audit", "verify"), "Redactions: 1, which blanked 2 events")
	require.NotContains(t, a.run("audit", "export"), secret)
	a.sql(`INSERT INTO wardroom.river_job (kind, args, queue, max_attempts) VALUES ('send_mail', '{}', 'unworked', 3), ('trigger_tick', '{}', 'unworked', 3)`)

	file := filepath.Join(t.TempDir(), "backup.zip")
	contains(t, a.run("backup", file), "signing key")
	answers := func(a audited) (all []string) {
		for _, words := range []string{"audit log --json", "audit log --after 5", "audit checkpoint", "audit prove 3", "call list_tickets", "call list_work_products"} {
			all = append(all, a.run(strings.Fields(words)...))
		}
		return all
	}
	want := answers(a)
	archive, err := zip.OpenReader(file)
	require.NoError(t, err)
	defer archive.Close()
	dump, err := archive.Open("database.sql.gz")
	require.NoError(t, err)
	unpack := exec.Command("gzip", "--decompress")
	unpack.Stdin = dump
	plain := succeeds(t, unpack)
	require.Contains(t, plain, event.ID)
	require.NotContains(t, plain, secret)
	require.NotContains(t, plain, "PRIVATE+KEY")

	data := folder(t)
	fails(t, wardroom(t, a.data, "restore", file), "is not empty")
	fails(t, wardroom(t, data, "restore", filepath.Join(a.data, app.PublicKeyFile)), "not a whole Wardroom backup")
	contains(t, succeeds(t, wardroom(t, data, "restore", file)), "will not be repeated: send_mail.", "Copy the signing key")
	for _, name := range []string{app.SigningKeyFile, app.TokenFile} {
		require.NoError(t, os.Link(filepath.Join(a.data, name), filepath.Join(data, name)))
	}
	restored := serveAudited(t, data)
	require.Equal(t, want, answers(restored))
	lines := strings.Split(strings.TrimSpace(restored.run("audit", "log", "--json")), "\n")
	head := gjson.Get(lines[len(lines)-1], "position").Int()
	restored.fill("After the restore")
	fails(t, wardroom(t, data, "audit", "log", "--after", fmt.Sprint(head+1)), "restored from a backup", fmt.Sprint("after=", head))
	contains(t, restored.run("audit", "log", "--json", "--after", fmt.Sprint(head)), "After the restore")
	contains(t, restored.run("audit", "verify", "--checkpoint", a.save("audit", "checkpoint")), "Nothing was cut off")

	restored.sql(`INSERT INTO wardroom.formats VALUES ('the event TicketTeleported', 1)`)
	require.NoError(t, restored.Stop())
	fails(t, wardroom(t, data, "serve", "--addr", "127.0.0.1:0"), "a newer Wardroom", "TicketTeleported")
}

func TestThePublishedVectorsVerify(t *testing.T) {
	t.Parallel()
	const vectors = "../../docs/log-format/"
	read := func(name string) string {
		content, err := os.ReadFile(vectors + name)
		require.NoError(t, err)
		return string(content)
	}
	verify := func(flags ...string) string {
		return succeeds(t, wardroom(t, t.TempDir(), append([]string{"audit", "verify", "--json", "--key", vectors + "audit.pub"}, flags...)...))
	}
	require.JSONEq(t, read("expected.json"), verify("--file", vectors+"export.jsonl", "--checkpoint", vectors+"checkpoint.txt"))
	verify("--proof", vectors+"event-proof.json")
	keys, err := seal.ParseKeyring(read("audit.pub"))
	require.NoError(t, err)
	commit, _, err := provenance.Open(t.Context(), keys, []byte(read("commit-proof.json")))
	require.NoError(t, err)
	require.Contains(t, read("export.jsonl"), commit)
}
