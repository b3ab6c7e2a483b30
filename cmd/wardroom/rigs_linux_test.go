package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

// processes lists the /proc folders of those that run and that keep accepts.
func processes(keep func(process string) bool) []string {
	all, _ := filepath.Glob("/proc/[0-9]*")
	return slices.DeleteFunc(all, func(process string) bool {
		command, _ := os.ReadFile(process + "/cmdline") // empty once it has exited
		return len(command) == 0 || !keep(process)
	})
}

func namespaceOf(process string) string {
	namespace, _ := os.Readlink(process + "/ns/pid")
	return namespace
}

func descends(process, from string) bool {
	status, _ := os.ReadFile(process + "/status")
	parent := regexp.MustCompile(`PPid:\s*(\d+)`).FindSubmatch(status)
	return process == from || parent != nil && descends("/proc/"+string(parent[1]), from)
}

// guestOf counts the processes in the PID namespaces that a server has made by now.
func guestOf(server int) (alive func() int) {
	root := fmt.Sprint("/proc/", server)
	made := map[string]bool{}
	for _, process := range processes(func(process string) bool { return descends(process, root) }) {
		made[namespaceOf(process)] = true
	}
	delete(made, namespaceOf(root))
	delete(made, "")
	return func() int { return len(processes(func(process string) bool { return made[namespaceOf(process)] })) }
}

func TestARigLeavesNothingAfterCloseOrKill(t *testing.T) {
	t.Parallel()
	data := folder(t)
	// make test-vm chooses virtual machines.
	backend := cmp.Or(os.Getenv("WARDROOM_TEST_RIG_BACKEND"), "namespace")
	server := proctest.Serve(t, data, "--rig-backend", backend)
	use := func(tool string, arguments map[string]string) {
		arguments["workspace_id"] = "default"
		err := server.Tool(proctest.Context(t), tool, arguments, nil)
		for remote.Code(err) == "rig_booting" {
			err = server.Tool(proctest.Context(t), tool, arguments, nil)
		}
		require.NoError(t, err)
	}
	type list struct{ Items []struct{ ID string } }
	// The desktop's terminal starts a program that leaves its session.
	open := func(engines ...string) (rigs list, alive func() int) {
		mark := "rig" + rand.Text()[:10]
		use("computer_use", map[string]string{"action": "type", "text": "cp /bin/sleep " + mark + "; setsid ./" + mark + " 600\n"})
		marked := func(process string) bool {
			name, _ := os.ReadFile(process + "/comm")
			return strings.TrimSpace(string(name)) == mark
		}
		if backend == "vm" { // the host sees only QEMU
			marked = func(process string) bool {
				name, _ := os.ReadFile(process + "/comm")
				return strings.HasPrefix(string(name), "qemu") && descends(process, fmt.Sprint("/proc/", server.PID()))
			}
		}
		require.Eventually(t, func() bool { return len(processes(marked)) > 0 }, time.Minute, 50*time.Millisecond)
		for _, engine := range engines {
			before := guestOf(server.PID())()
			use("browser_use", map[string]string{"engine": engine, "action": "screenshot"})
			require.Greater(t, guestOf(server.PID())(), before, "%s runs among the guests", engine)
		}
		alive = guestOf(server.PID())
		require.GreaterOrEqual(t, alive(), map[string]int{"namespace": 6, "vm": 4}[backend])
		return parse[list](t, succeeds(t, wardroom(t, data, "rig", "list", "--json"))), alive
	}
	before, _ := filepath.Glob(data + "/*")

	rigs, alive := open("chromium")
	for _, rig := range rigs.Items {
		succeeds(t, wardroom(t, data, "rig", "close", rig.ID))
	}
	require.Zero(t, alive())

	rigs, alive = open("firefox", "webkit")
	server.Kill()
	require.Eventually(t, func() bool { return alive() == 0 }, time.Minute, 50*time.Millisecond)
	proctest.Serve(t, data)
	contains(t, succeeds(t, wardroom(t, data, "rig", "list", "--include-closed", "--json")), rigs.Items[0].ID, "the server stopped without closing it")
	after, _ := filepath.Glob(data + "/*")
	require.Equal(t, before, after)
}
