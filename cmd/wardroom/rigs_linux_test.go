package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

// guestOf counts the processes that share a PID namespace with the marked one.
func guestOf(mark string) (alive func() int) {
	members := func(keep func(process string) bool) []string {
		all, _ := filepath.Glob("/proc/[0-9]*")
		return slices.DeleteFunc(all, func(process string) bool { return !keep(process) })
	}
	marked := members(func(process string) bool {
		name, _ := os.ReadFile(process + "/comm")
		return strings.TrimSpace(string(name)) == mark
	})
	if len(marked) == 0 {
		return nil
	}
	namespace, _ := os.Readlink(marked[0] + "/ns/pid")
	return func() int {
		return len(members(func(process string) bool {
			own, _ := os.Readlink(process + "/ns/pid")
			command, _ := os.ReadFile(process + "/cmdline") // empty once it has exited
			return own == namespace && len(command) > 0
		}))
	}
}

func TestARigLeavesNothingAfterCloseOrKill(t *testing.T) {
	t.Parallel()
	data := folder(t)
	server := proctest.Serve(t, data)
	open := func() (key string, alive func() int) {
		mark := "rig" + rand.Text()[:10]
		typed := map[string]string{"workspace_id": "default", "action": "type", "text": "cp /bin/sleep " + mark + "; setsid ./" + mark + " 600\n"}
		err := server.Tool(proctest.Context(t), "computer_use", typed, nil)
		for remote.Code(err) == "rig_booting" {
			err = server.Tool(proctest.Context(t), "computer_use", typed, nil)
		}
		require.NoError(t, err)
		require.Eventually(t, func() bool { alive = guestOf(mark); return alive != nil }, time.Minute, 50*time.Millisecond)
		require.Greater(t, alive(), 5)
		return parse[struct{ Items []struct{ ID string } }](t, succeeds(t, wardroom(t, data, "rig", "list", "--json"))).Items[0].ID, alive
	}
	before, _ := filepath.Glob(data + "/*")

	key, alive := open()
	succeeds(t, wardroom(t, data, "rig", "close", key))
	require.Zero(t, alive())

	key, alive = open()
	server.Kill()
	require.Eventually(t, func() bool { return alive() == 0 }, time.Minute, 50*time.Millisecond)
	proctest.Serve(t, data)
	contains(t, succeeds(t, wardroom(t, data, "rig", "list", "--include-closed", "--json")), key, "the server stopped without closing it")
	after, _ := filepath.Glob(data + "/*")
	require.Equal(t, before, after)
}
