package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"image"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// rigsHost counts what happens to machines that exist only here. The real
// backends have tests of their own.
type rigsHost struct {
	opened, alive, paused, acted, acting atomic.Int32
	// boots, if set, holds each boot until it is sent that boot's outcome.
	boots chan error
	crash chan struct{}
}

type rigsBackend struct {
	*rigsHost
	kind rig.Kind
}

func (h *rigsHost) use(c *app.Config) {
	c.Rigs.Tick = 10 * time.Millisecond
	for _, kind := range []rig.Kind{{Surface: rig.Browser, Engine: rig.Chromium}, {Surface: rig.Browser, Engine: rig.Firefox},
		{Surface: rig.Computer}, {Surface: rig.Mobile}, {Surface: rig.IOS}} {
		c.Rigs.Backends = append(c.Rigs.Backends, rigsBackend{h, kind})
	}
}

func (b rigsBackend) Kind() rig.Kind { return b.kind }
func (b rigsBackend) Probe(context.Context) driver.Probe {
	return driver.Probe{Backend: "counted", Kind: b.kind, Available: true}
}

func (b rigsBackend) Open(ctx context.Context, order driver.Order) (_ driver.Machine, err error) {
	if order.Step("warming up"); b.boots != nil {
		select {
		case err = <-b.boots:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err == nil {
		b.opened.Add(1)
		b.alive.Add(1)
	}
	return b, err
}

func (b rigsBackend) Display() rig.Size     { return rig.Size{Width: 2000, Height: 1000} }
func (b rigsBackend) Done() <-chan struct{} { return b.crash }
func (b rigsBackend) Close() error          { b.alive.Add(-1); return nil }
func (b rigsBackend) Pause(_ context.Context, paused bool) error {
	b.paused.Add(map[bool]int32{true: 1, false: -1}[paused])
	return nil
}

func (b rigsBackend) Act(_ context.Context, a rig.Action) (driver.Outcome, error) {
	defer b.acting.Add(-1)
	if b.acted.Add(1); b.acting.Add(1) > 1 && a.Verb == "click" {
		return driver.Outcome{}, errors.New("two actions at once")
	}
	switch a.Verb {
	case "screenshot":
		return driver.Outcome{Picture: image.NewGray(image.Rect(0, 0, 2000, 1000)), Shown: b.Display()}, nil
	case "extract":
		return driver.Outcome{Source: "page", Content: "secret page", Page: "http://a.test/?secret"}, nil
	}
	return driver.Outcome{}, nil
}

const (
	rigsClick = `{"action": "click", "coordinate": [1, 2]}`
	rigsLook  = `{"action": "screenshot"}`
)

var _ = func() bool {
	sampleSetups = append(sampleSetups, func(*testing.T) option {
		return func(c *app.Config) { new(rigsHost).use(c); c.Rigs.Tick, c.Rigs.MemoryMB = 0, 1<<20 }
	})
	use := func(tool, arguments string) sample {
		return sample{keys: "rig_id outcome", args: func(w *world) string {
			return set(arguments, "rig_id", w.call(tool, arguments).S("rig_id"))
		}}
	}
	const tap = `{"action": "tap", "coordinate": [1, 2]}`
	return addSamples(map[string]sample{
		"browser_use":  use("browser_use", rigsClick),
		"computer_use": use("computer_use", `{"action": "left_click"}`),
		"mobile_use":   use("mobile_use", tap),
		"ios_use":      use("ios_use", tap),
		"rig_list":     {keys: "rigs", args: func(w *world) string { w.call("browser_use", rigsClick); return `{}` }},
		"rig_close": {keys: "rig_id status", args: func(w *world) string {
			return fill(`{"rig_id": $1}`, w.call("browser_use", rigsClick).S("rig_id"))
		}},
	})
}()

// rigsPicture returns a result's one image, which must be within the budget.
// WARDROOM_TEST_PICTURES names a folder to keep it in.
func rigsPicture(c client, tool, arguments string) (text string, picture image.Image) {
	c.t.Helper()
	content := c.send(http.MethodPost, "/mcp", toolCall(tool, arguments)).Body.Get("result.content").Array()
	require.Len(c.t, content, 2, "%v", content)
	data, err := base64.StdEncoding.DecodeString(content[1].Get("data").String())
	require.NoError(c.t, err)
	picture, format, err := image.Decode(bytes.NewReader(data))
	require.NoError(c.t, err)
	require.Equal(c.t, "image/"+format, content[1].Get("mimeType").String())
	require.True(c.t, picture.Bounds().In(image.Rect(0, 0, 1280, 800)), "%v", picture.Bounds())
	if folder := os.Getenv("WARDROOM_TEST_PICTURES"); folder != "" {
		require.NoError(c.t, os.WriteFile(filepath.Join(folder, filepath.Base(c.t.Name())+picture.Bounds().Max.String()+"."+format), data, 0o600))
	}
	return content[0].Get("text").String(), picture
}

func rigsListed(c client, key string) reply {
	return reply{Result: c.call("rig_list", `{"include_closed": true}`).Get(`rigs.#(id=="` + key + `")`)}
}

func TestRigsAreSharedByASpaceAndKeptFromOthers(t *testing.T) {
	t.Parallel()
	var host rigsHost
	w := start(t, host.use).world(t)
	ada, bo := w.as(w.Ada, w.Space), w.as(w.Bo, w.Space)
	replies := race(8, func(i int) reply { return []client{ada, bo}[i%2].try("browser_use", rigsClick) })
	shared := replies[0].S("rig_id")
	for _, r := range replies {
		require.True(t, strings.HasPrefix(r.Text, "rig "+shared+" (browser) — "), r.Text)
		require.Empty(t, r.Code, r.Text)
	}
	require.EqualValues(t, 1, host.opened.Load())
	log := w.rpc("rig.log", `{"id": $1}`, shared)
	require.Equal(t, strings.Fields("1 2 3 4 5 6 7 8"), log.Strings("items.#.sequence"))
	require.Contains(t, log.Strings("items.#.actor"), "agent:"+w.Bo)

	require.Equal(t, shared, w.call("browser_use", set(rigsClick, "conversation_id", w.Space)).S("rig_id"))
	require.NotEqual(t, shared, ada.call("browser_use", set(rigsClick, "engine", "firefox")).S("rig_id"))
	own := w.call("browser_use", rigsClick).S("rig_id")
	require.NotEqual(t, shared, own)
	require.Equal(t, own, w.call("browser_use", rigsClick).S("rig_id"))

	outsider := w.as(w.Bo, w.rpc("space.create", `{"name": "other"}`).S("id"))
	outsider.refused("forbidden", "browser_use", set(rigsLook, "rig_id", shared))
	outsider.refused("forbidden", "browser_use", set(rigsLook, "space_id", w.Space))
	outsider.refused("forbidden", "rig_close", `{"rig_id": $1}`, shared)
	require.Empty(t, outsider.call("rig_list", `{}`).Strings("rigs.#.id"))
	w.as(w.Bo, "").refused("forbidden", "browser_use", set(rigsLook, "rig_id", own))
	ada.refused("invalid_argument", "computer_use", set(rigsLook, "rig_id", shared))

	w.rpc("rig.take", `{"id": $1}`, shared)
	require.Contains(t, rigsListed(ada, shared).S("controlled_by"), "user:")
	ada.refused("rig_controlled", "browser_use", rigsClick)
	ada.refused("rig_controlled", "rig_close", `{"rig_id": $1}`, shared)
	text, _ := rigsPicture(ada, "browser_use", rigsLook)
	require.Contains(t, text, "the image is 1280x640 and shows 2000x1000")
	w.rpc("tool.call", `{"name": "browser_use", "arguments": `+set(rigsClick, "rig_id", shared)+`}`)
	w.rpc("rig.release", `{"id": $1}`, shared)
	ada.call("browser_use", rigsClick)

	for range 2 {
		require.Equal(t, "closed", bo.call("rig_close", `{"rig_id": $1}`, shared).S("status"))
	}
	require.EqualValues(t, 2, host.alive.Load())
	ada.refused("rig_closed", "browser_use", set(rigsClick, "rig_id", shared))
	require.NotContains(t, ada.call("rig_list", `{}`).Raw, shared)
	require.Contains(t, ada.call("browser_use", rigsClick).Text, "opened a new rig")

	w.node.restart(t)
	require.Zero(t, host.alive.Load())
	require.Equal(t, "serverShutdown", rigsListed(w.client, own).S("detail"))
}

func TestARigThatCanNeverFitIsToldSo(t *testing.T) {
	t.Parallel()
	w := start(t, new(rigsHost).use, func(c *app.Config) { c.Rigs.MemoryMB = 1000 }).world(t)
	require.Contains(t, w.refused("rig_capacity", "browser_use", rigsLook), "needs 2048 MB, and the server's --rig-memory is 1000")
}

func TestRigsReportASlowBootAndEachFailureOnce(t *testing.T) {
	t.Parallel()
	host := rigsHost{boots: make(chan error), crash: make(chan struct{})}
	n := start(t, host.use, func(c *app.Config) { c.Rigs.BootWait = time.Millisecond })
	w := n.world(t)
	require.Contains(t, w.refused("invalid_argument", "browser_use", `{"action": "navigate", "url": "file:///x"}`), "url")
	w.refused("rig_unavailable", "browser_use", set(rigsLook, "engine", "webkit"))
	require.Empty(t, w.call("rig_list", `{}`).Strings("rigs.#.id"))

	require.Contains(t, w.refused("rig_booting", "browser_use", rigsClick), "nothing was done")
	require.Equal(t, []string{"provisioning"}, w.call("rig_list", `{}`).Strings("rigs.#.status"))
	host.boots <- errors.New("no disk")
	n.await(t, 0, "RigFailed")
	var failed reply
	eventually(t, func() bool { failed = w.try("browser_use", rigsClick); return failed.Code != "rig_booting" })
	require.Equal(t, "rig_failed", failed.Code)
	require.Contains(t, failed.Text, "warming up: no disk")

	w.refused("rig_booting", "browser_use", rigsClick)
	w.call("rig_close", `{"rig_id": $1}`, w.call("rig_list", `{}`).S("rigs.0.id"))

	w.refused("rig_booting", "browser_use", rigsClick)
	before := n.head(t)
	host.boots <- nil
	host.crash <- struct{}{}
	n.await(t, before, "RigFailed")
	require.Contains(t, w.refused("rig_failed", "browser_use", rigsClick), "stopped by itself")
	require.Zero(t, host.acted.Load()+host.alive.Load())
}

func TestRigsAreParkedReapedAndEvicted(t *testing.T) {
	t.Parallel()
	var host rigsHost
	now := newClock()
	n := start(t, host.use, now.use, func(c *app.Config) { c.Rigs.MemoryMB = 8192 })
	w := n.world(t)
	open := func(tool string) string { now.advance(time.Second); return w.call(tool, rigsLook).S("rig_id") }
	ends := func(key, reason string, cause func()) {
		t.Helper()
		before := n.head(t)
		cause()
		require.Equal(t, key, n.await(t, before, "RigClosed").AggregateID())
		require.Equal(t, reason, rigsListed(w.client, key).S("detail"))
	}

	first := open("computer_use")
	now.advance(rig.ParkAfter)
	n.await(t, 0, "RigParked")
	require.Equal(t, "parked", rigsListed(w.client, first).S("status"))
	require.Eventually(t, func() bool { return host.paused.Load() == 1 }, time.Minute, time.Millisecond)
	require.Equal(t, first, open("computer_use"))
	require.Zero(t, host.paused.Load())
	ends(first, "idleTimeout", func() { now.advance(rig.CloseAfter) })

	watched := open("computer_use")
	for range 4 {
		now.advance(25 * time.Minute)
		require.Equal(t, "image/jpeg", w.rpc("rig.watch", `{"id": $1}`, watched).S("mime_type"))
	}
	ends(watched, "ttlExpired", func() { now.advance(20 * time.Minute) })
	require.NotEmpty(t, w.rpc("rig.picture", `{"id": $1}`, watched).S("data"))
	require.Equal(t, "not_found", n.world(t).tryRPC("rig.picture", `{"id": $1}`, watched).Code)

	held, spare := open("computer_use"), open("mobile_use")
	w.rpc("rig.take", `{"id": $1}`, held)
	var last string
	ends(spare, "idleTimeout", func() { last = open("ios_use") })
	w.rpc("rig.watch", `{"id": $1}`, last)
	w.refused("rig_capacity", "browser_use", rigsLook)
	w.rpc("rig.close", `{"id": $1}`, held)

	extra := w.rpc("rig.open", `{"surface": "browser", "space_id": $1}`, w.Space).S("rig_id")
	ends(extra, "conversationEnded", func() { w.rpc("space.update", `{"id": $1, "archived": true}`, w.Space) })
	before := n.head(t)
	n.operator(t).rpc("workspace.remove", `{"id": $1}`, w.Workspace)
	require.Contains(t, string(n.await(t, before, "RigClosed").Data), "workspaceGone")
	require.Zero(t, host.alive.Load())
}

func TestRigsActOnceAndKeepTheirSecretsOutOfTheLog(t *testing.T) {
	t.Parallel()
	var host rigsHost
	n := start(t, host.use)
	w, other := n.world(t), n.join(t)
	keyed := set(rigsClick, "idempotency_key", "click")
	loseOutcomes(t, n, func() { w.refused("unavailable", "browser_use", keyed) })
	key := w.call("browser_use", keyed).S("rig_id")
	n.operator(t).rpc("projection.rebuild", `{}`)
	require.EqualValues(t, 1, host.acted.Load())
	require.EqualValues(t, 1, host.opened.Load())

	const read = `{"action": "extract", "idempotency_key": "read"}`
	require.Contains(t, w.call("browser_use", read).Text, "secret page")
	require.Contains(t, w.call("browser_use", read).Text, "not kept")
	w.call("browser_use", `{"action": "navigate", "url": "https://me:secret@a.test/path?token=secret"}`)
	w.call("browser_use", `{"action": "type", "text": "secret"}`)
	w.call("browser_use", `{"action": "clipboard_write", "text": "secret"}`)
	w.call("mobile_use", `{"action": "shell", "argv": ["curl", "http://a.test/?secret"]}`)
	for _, event := range n.events(t, 0) {
		require.NotContains(t, string(event.Data), "secret", event.Type)
	}
	log := w.rpc("rig.log", `{"id": $1}`, key)
	require.Equal(t, "https://[redacted]@a.test/path?[redacted]", log.S("items.2.arguments.url"))
	require.Equal(t, "6", log.S("items.3.arguments.text_length"))
	require.Equal(t, "{}", log.S("items.4.arguments"))

	w.rpc("rule.set", `{"command": "rm", "decision": "deny"}`)
	w.refused("policy_denied", "mobile_use", `{"action": "shell", "argv": ["rm", "x"]}`)

	require.Contains(t, w.on(other).refused("rig_elsewhere", "browser_use", rigsClick), n.URL)
	w.on(other).call("rig_close", `{"rig_id": $1}`, key)
	eventually(t, func() bool { return host.alive.Load() == 1 })
}

func TestABrowserClosesWhenItsHostIsTakenOffTheList(t *testing.T) {
	t.Parallel()
	w := start(t, new(rigsHost).use).world(t)
	w.rpc("rig.allow", `{"hosts": ["a.example", "b.example"]}`)
	w.call("browser_use", rigsClick)
	w.rpc("rig.allow", `{"hosts": ["a.example"]}`)
	eventually(t, func() bool { return w.call("rig_list", `{}`).Get("count").Int() == 0 })
}
