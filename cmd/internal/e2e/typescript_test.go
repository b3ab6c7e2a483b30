package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestTheTypeScriptSDKWorksWithTickets(t *testing.T) {
	t.Parallel()
	const clients = "testdata/clients"
	if _, err := os.Stat(filepath.Join(clients, "node_modules")); err != nil {
		t.Fatalf("the SDK is not installed; run `make test`, or `npm ci` in %s", clients)
	}
	n := start(t)
	for _, route := range []string{"mcp", "sse"} {
		t.Run(route, func(t *testing.T) {
			w := n.world(t)
			var complaints strings.Builder
			script := exec.CommandContext(deadline(t), "node", filepath.Join(clients, "tickets.js"), route)
			script.Env = append(os.Environ(), "WARDROOM_URL="+n.URL, "WARDROOM_TOKEN="+w.token)
			script.Stderr = &complaints
			output, err := script.Output()
			require.NoError(t, err, complaints.String())

			closed, blocked := gjson.GetBytes(output, "closed").String(), gjson.GetBytes(output, "blocked").String()
			assert.Equal(t, "done", w.call("get_ticket", `{"ticket_id": $1}`, closed).S("status"))
			relations := w.call("list_ticket_relations", `{"ticket_id": $1}`, closed)
			assert.Equal(t, []string{blocked}, relations.Strings("relations.#.related_ticket_id"))
		})
	}
}
