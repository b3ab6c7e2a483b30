package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const codeShop = `package shop

// chargeCard bills the customer.
func chargeCard(cents int) error { return nil }

func checkout() { chargeCard(1) }

func serve() { checkout() }
`

// codeRepo registers a folder that holds codeShop, and returns it and its id.
func (w *world) codeRepo() (dir, repo string) {
	// Beside the data, so that it outlives a subtest as the node does.
	dir, err := os.MkdirTemp(filepath.Dir(w.node.config.Data), "repo")
	require.NoError(w.t, err)
	require.NoError(w.t, os.WriteFile(filepath.Join(dir, "shop.go"), []byte(codeShop), 0o644))
	added := w.rpc("repo.add", `{"path": $1, "wait": true}`, dir)
	require.Equal(w.t, "ready", added.S("index.state"))
	return dir, added.S("id")
}

func (c client) codeID(repo, name string) string {
	return c.call("code_symbol", `{"repo_id": $1, "name": $2}`, repo, name).S("symbols.0.id")
}

func codeInRepo(template string) func(*world) string {
	return func(w *world) string {
		_, repo := w.codeRepo()
		return fill(template, repo)
	}
}

func codeSubject(w *world) string {
	_, repo := w.codeRepo()
	return fill(`{"symbol_id": $1}`, w.codeID(repo, "checkout"))
}

var _ = addSamples(map[string]sample{
	"search_code":  {args: codeInRepo(`{"repo_id": $1, "query": "card"}`), keys: "symbols.0"},
	"code_symbol":  {args: codeInRepo(`{"repo_id": $1, "name": "serve"}`), keys: "symbols.0"},
	"code_callers": {args: codeSubject, keys: "callers.0"},
	"code_callees": {args: codeSubject, keys: "callees.0"},
	"code_impact":  {args: codeSubject, keys: "root impacted edgeCount"},
})

func TestCodeToolsAnswerAndSurviveARestart(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	dir, repo := w.codeRepo()
	charge := w.codeID(repo, "chargeCard")
	require.JSONEq(t, fill(`{"symbols": [{"id": $1, "name": "chargeCard", "qualifiedName": "chargeCard", "kind": "function",
		"filePath": "shop.go", "startLine": 4, "endLine": 4, "signature": "func chargeCard(cents int) error"}]}`, charge),
		w.call("search_code", `{"repo_id": $1, "query": "bills", "mode": "keyword"}`, repo).Raw)
	require.Equal(t, charge, w.call("search_code", `{"repo_id": $1, "query": "credit payment"}`, repo).S("symbols.0.id"))
	require.Equal(t, []string{"checkout"}, w.call("code_callers", `{"symbol_id": $1}`, charge).Strings("callers.#.name"))
	require.Equal(t, []string{"checkout"}, w.call("code_callees", `{"symbol_id": $1}`, w.codeID(repo, "serve")).Strings("callees.#.name"))
	impact := w.call("code_impact", `{"symbol_id": $1, "depth": 99}`, charge)
	require.Equal(t, []string{"chargeCard", "checkout", "serve"}, impact.Strings("impacted.#.name"))
	require.Equal(t, []string{"0", "1", "2"}, impact.Strings("impacted.#.depth"))
	require.Equal(t, "2", impact.S("edgeCount"))

	other := w.rpc("space.create", `{"name": "other"}`).S("id")
	w.as(w.Ada, w.Space).refused("scope_mismatch", "code_callers", `{"symbol_id": $1, "space_id": $2}`, charge, other)
	w.refused("space_private", "code_callers", `{"symbol_id": $1, "space_id": $2}`, charge, w.directMessages(w.Ada, w.Bo))

	n.restart(t)
	require.Equal(t, charge, w.codeID(repo, "chargeCard"))
	require.Equal(t, "0", w.rpc("repo.status", `{"id": $1}`, repo).S("parsed"), "outlines are kept between starts")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "shop.go"), []byte("package shop\n\n\nfunc chargeCard() {}\n"), 0o644))
	require.Equal(t, "1", w.rpc("repo.index", `{"id": $1, "wait": true}`, repo).S("symbols"))
	require.Equal(t, charge, w.codeID(repo, "chargeCard"), "an id survives an edit")
	require.Empty(t, w.call("search_code", `{"repo_id": $1, "query": "bills checkout", "mode": "keyword"}`, repo).Strings("symbols.#.id"))

	kept := filepath.Join(n.config.Data, "search", "code", repo)
	require.DirExists(t, kept)
	w.rpc("repo.remove", `{"id": $1}`, repo)
	w.refused("not_found", "code_callers", `{"symbol_id": $1}`, charge)
	require.NoDirExists(t, kept)
}
