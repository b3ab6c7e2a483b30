package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/isolation"
	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
)

// rigsDevServer starts a run in the world's space that serves on these addresses until it is stopped.
func rigsDevServer(w *world, hosts ...string) (stop func()) {
	var listen string
	for i, host := range hosts {
		listen += fmt.Sprintf(`http.createServer((_, r) => r.end("my own work")).listen(%d, "%s");`, 5173+i, host)
	}
	w.program(w.Ada, "cli", `node -e '`+listen+`'`)
	w.post("@ada serve")
	return func() { w.rpc("run.stop", `{"id": $1}`, w.rpc("run.list", `{}`).S("items.0.id")) }
}

// rigsOrders keeps what each machine was ordered with.
type rigsOrders struct {
	rigsBackend
	orders chan driver.Order
}

func (b rigsOrders) Open(ctx context.Context, order driver.Order) (driver.Machine, error) {
	b.orders <- order
	return b.rigsBackend.Open(ctx, order)
}

func TestRigsReachOnlyTheServersOfTheirOwnSpacesRuns(t *testing.T) {
	t.Parallel()
	orders := make(chan driver.Order, 1)
	n := start(t, new(rigsHost).use, func(c *app.Config) { c.Rigs.Backends[0] = rigsOrders{c.Rigs.Backends[0].(rigsBackend), orders} })
	w, stranger := n.world(t), n.world(t)
	open := func(c client) (reaches func(port uint16) bool) {
		c.call("browser_use", rigsClick)
		order := <-orders
		return func(port uint16) bool {
			conn, ok := order.DialRun(t.Context(), port)
			return ok && conn.Close() == nil
		}
	}
	w.rpc("run.allow", `{"host": "localhost:5999"}`)
	own, stop := open(w.as(w.Bo, w.Space)), rigsDevServer(w, "127.0.0.1", "localhost")
	eventually(t, func() bool { return own(5173) && own(5174) })
	assert.False(t, own(9031), "the run's own proxy")
	assert.False(t, own(5999), "a port of the host that only runs are allowed")
	assert.False(t, open(w.client)(5173), "a rig without a space")
	assert.False(t, open(w.as(w.Bo, w.rpc("space.create", `{"name": "other"}`).S("id")))(5173))
	assert.False(t, open(stranger.as(stranger.Bo, stranger.Space))(5173))
	stop()
	eventually(t, func() bool { return !own(5173) })
}

// rigsAnswers waits for a desktop's terminal to answer through the clipboard.
func rigsAnswers(c client, want string) {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(collect *assert.CollectT) {
		assert.Contains(collect, c.try("computer_use", `{"action": "clipboard_read"}`).Text, want)
	}, patience, patience/1000)
}

func TestRigsInAVMReachNothingOfTheHostAndHarmOnlyThemselves(t *testing.T) {
	if rigsIsolation != isolation.VM {
		t.Skip("make test-vm runs this; a namespace sandbox has no cap on memory")
	}
	n := start(t, rigsPatient)
	w := n.world(t)
	hungry, bystander := w.as(w.Ada, w.Space), w.client
	ask := func(c client, command, want string) {
		t.Helper()
		c.call("computer_use", `{"action": "type", "text": $1}`, "echo $("+command+") | xclip -sel c\n")
		rigsAnswers(c, want)
	}
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	w.rpc("rig.allow", `{"hosts": ["127.0.0.1"]}`) // for browsers only
	home, err := os.UserHomeDir()
	require.NoError(t, err)

	ask(bystander, `echo kept >file; cat file`, "kept")
	ask(hungry, fmt.Sprintf(`ls -d %s %s /usr; ls /sys/class/net`, n.config.Data, home), "\n/usr lo\n")
	ask(hungry, fmt.Sprintf(`for u in %s %s; do for p in '*' ''; do curl -so /dev/null -w '%%{http_code} ' --noproxy "$p" $u; done; done`, site.URL, n.URL),
		"000 403 000 403")
	ask(hungry, `fallocate -l 2G file 2>&1`, "No space left")
	began := time.Now()
	ask(hungry, `tail /dev/zero; echo ended $?`, "ended 137")
	t.Log("memory was used up after", time.Since(began))
	ask(bystander, `echo still; cat file`, "still kept")

	listed := w.call("rig_list", `{}`)
	assert.Equal(t, []string{"ready", "ready"}, listed.Strings("rigs.#.status"))
	backend := map[bool]string{true: "qemu-kvm", false: "qemu-tcg"}[listed.Get("rigs.0.accelerated").Bool()]
	assert.Equal(t, backend, listed.S("rigs.0.backend"))
	assert.True(t, strings.Contains(w.rpc("server.status", `{}`).Raw, backend+" (QEMU virtual machine"))
}
