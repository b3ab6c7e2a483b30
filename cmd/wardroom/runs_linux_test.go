package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

// marked counts the processes whose command line ends in a mark.
func marked(mark string) (n int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.HasSuffix(string(line), "\x00"+mark+"\x00") {
			n++
		}
	}
	return n
}

func TestRunsAsksAndGoalsSurviveAKill(t *testing.T) {
	t.Parallel()
	data, mark := folder(t), fmt.Sprintf("0.%d", rand.Int64())
	server := proctest.Serve(t, data, "--confirm", "none")
	do := func(words ...string) gjson.Result {
		return gjson.Parse(succeeds(t, wardroom(t, data, append(words, "--json")...)))
	}
	// The goal's first run and the asked one hang, with a child in a session of its own.
	script := filepath.Join(t.TempDir(), "agent.sh")
	require.NoError(t, os.WriteFile(script, []byte(`
		call() { curl -sSf "$WARDROOM_URL/mcp" -H "Authorization: Bearer $WARDROOM_TOKEN" -H 'Content-Type: application/json' \
			-d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"'$1'","arguments":'"$2"'}}' >/dev/null; }
		if [ ! -e began ] && ! tail -n 3 | grep -q queued; then
			touch began; setsid sleep 600 `+mark+` &
			[ $GIT_AUTHOR_NAME = ada ] && call ask_agent '{"to_agent_name":"bo","message":"Port?"}'
			wait
		fi
		[ $CC_WAKE_REASON = followUp ] && call complete_goal '{"summary":"Done"}'
		echo "$GIT_AUTHOR_NAME $CC_WAKE_REASON"`), 0o644))
	do("profile", "create", "--name", "script", "--command", "sh", "--fixed-args", script, "--read-paths", script)
	for _, name := range []string{"ada", "bo"} {
		do("agent", "create", "--name", name, "--runtime-profile", "script")
	}
	do("space", "post", "--space", "general", "--content", "/goal @ada find the port")
	require.Eventually(t, func() bool { return marked(mark) == 2 }, time.Minute, 50*time.Millisecond)
	do("space", "post", "--space", "general", "--content", "@bo a queued wake")

	server.Kill()
	require.Eventually(t, func() bool { return marked(mark) == 0 }, time.Minute, 50*time.Millisecond)
	proctest.Serve(t, data, "--confirm", "none")
	require.Eventually(t, func() bool {
		return len(do("run", "list", "--status", "completed").Get("items").Array()) == 3
	}, time.Minute, 200*time.Millisecond)

	var outcomes []string
	for _, r := range do("run", "list").Get("items").Array() {
		if outcomes = append(outcomes, r.Get("reason").Str+" "+r.Get("error_family").Str); r.Get("reason").Str == "recovery" {
			require.Contains(t, do("space", "messages", "--space", r.Get("space_id").Str).Get("items.@reverse.0.content").Str, "bo recovery")
		}
	}
	require.ElementsMatch(t, []string{"followUp processLost", "userMessage processLost", "userMessage ", "followUp ", "recovery "}, outcomes)
	require.Equal(t, "completed", do("objective", "list").Get("items.0.status").Str)
}
