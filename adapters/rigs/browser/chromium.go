package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/proxy"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

var (
	chromiumProgram = guest.Need{Names: "chromium chromium-browser", Package: "chromium"}
	chromedriver    = guest.Need{Names: "chromedriver", Package: "chromium-driver"}
)

// chromium adds DevTools commands, which ChromeDriver passes on, to WebDriver.
type chromium struct{ classic }

func (c *chromium) devTools(ctx context.Context, command string, params object, result any) error {
	return c.Post(ctx, "/goog/cdp/execute", object{"cmd": command, "params": params}, result)
}

func (c *chromium) start(ctx context.Context) error {
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--hide-scrollbars", "--proxy-server=" + proxy.Address,
		// Without this, pages could reach the driver on the guest's loopback.
		"--proxy-bypass-list=<-loopback>",
	}
	if c.m.Emulated {
		// Its own processes would give up on each other after 15 seconds, and start again for ever.
		flags = append(flags, "--ipc-connection-timeout=3600", "--disable-gpu-watchdog")
	}
	err := c.connect(ctx, "eager", object{
		"goog:chromeOptions": object{"binary": chromiumProgram.Path(), "args": flags, "browserStartupTimeout": c.m.Patience(2 * time.Minute).Milliseconds()},
		"goog:loggingPrefs":  object{"browser": "ALL"},
	}, chromedriver.Path())
	if err != nil {
		return err
	}
	return errors.Join(
		c.devTools(ctx, "Page.addScriptToEvaluateOnNewDocument", object{"source": preload()}, nil),
		c.devTools(ctx, "Emulation.setFocusEmulationEnabled", object{"enabled": true}, nil),
		c.devTools(ctx, "Browser.setPermission", object{"permission": object{"name": "clipboard-read"}, "setting": "granted"}, nil),
	)
}

func (c *chromium) reload(ctx context.Context, hard bool) error {
	if hard {
		if err := c.devTools(ctx, "Network.clearBrowserCache", object{}, nil); err != nil {
			return err
		}
	}
	return c.classic.reload(ctx, hard)
}

// clickRepeatedly numbers the clicks itself. The driver goes by the time between them, which a slow guest stretches.
func (c *chromium) clickRepeatedly(ctx context.Context, at rig.Point, a rig.Action) error {
	if err := c.perform(ctx, webdriver.Pointer("mouse", webdriver.Move(at, 0))); err != nil {
		return err
	}
	for count := 1; count <= a.Count; count++ {
		for _, event := range []string{"mousePressed", "mouseReleased"} {
			params := object{"type": event, "x": at[0], "y": at[1], "button": a.Button, "clickCount": count}
			if err := c.devTools(ctx, "Input.dispatchMouseEvent", params, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *chromium) capture(ctx context.Context, whole rig.Size) (image.Image, error) {
	params := object{"optimizeForSpeed": true}
	if whole != (rig.Size{}) {
		params["captureBeyondViewport"] = true
		params["clip"] = object{"x": 0, "y": 0, "width": whole.Width, "height": whole.Height, "scale": 1}
	}
	var picture struct{ Data []byte }
	if err := c.devTools(ctx, "Page.captureScreenshot", params, &picture); err != nil {
		return nil, err
	}
	return driver.Decode(picture.Data)
}

func (c *chromium) resize(ctx context.Context, a rig.Action) (string, error) {
	metrics := object{"width": a.Size.Width, "height": a.Size.Height, "deviceScaleFactor": a.Scale, "mobile": false}
	return "", errors.Join(
		c.devTools(ctx, "Emulation.setDeviceMetricsOverride", metrics, nil),
		c.devTools(ctx, "Emulation.setTouchEmulationEnabled", object{"enabled": a.Mobile}, nil),
	)
}

func permissionState(allow bool) string {
	if allow {
		return "granted"
	}
	return "denied"
}

func (c *chromium) permit(ctx context.Context, _, name string, allow bool) error {
	return c.Post(ctx, "/permissions", object{"descriptor": object{"name": name}, "state": permissionState(allow)}, nil)
}

func (c *chromium) syncConsole(ctx context.Context) error {
	var entries []struct{ Level, Message string }
	err := c.Post(ctx, "/se/log", object{"type": "browser"}, &entries)
	for _, entry := range entries {
		c.m.console.add(strings.Replace(strings.ToLower(entry.Level), "severe", "error", 1) + ": " + entry.Message)
	}
	return err
}

type axValue struct{ Value any }

func (v axValue) String() string {
	if v.Value == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(v.Value))
}

type axNode struct {
	NodeID, ParentID  string
	BackendDOMNodeID  int
	Ignored           bool
	Role, Name, Value axValue
	ChildIDs          []string
	Properties        []struct {
		Name  string
		Value axValue
	}
}

const maxAXLines = 2000

// accessibility returns the browser's own tree, or the part under a selector.
func (c *chromium) accessibility(ctx context.Context, selector string) (string, error) {
	var described struct{ Node struct{ BackendNodeID int } }
	if selector != "" {
		quoted, _ := json.Marshal(selector) // a string always encodes
		var found struct {
			Result struct{ Subtype, ObjectID string }
		}
		if err := c.devTools(ctx, "Runtime.evaluate", object{"expression": "document.querySelector(" + string(quoted) + ")"}, &found); err != nil {
			return "", err
		}
		if found.Result.Subtype != "node" {
			return "", errors.New("no element matches the selector")
		}
		if err := c.devTools(ctx, "DOM.describeNode", object{"objectId": found.Result.ObjectID}, &described); err != nil {
			return "", err
		}
	}
	var tree struct{ Nodes []axNode }
	if err := c.devTools(ctx, "Accessibility.getFullAXTree", object{}, &tree); err != nil || len(tree.Nodes) == 0 {
		return "", err
	}
	unvisited := map[string]axNode{}
	for _, node := range tree.Nodes {
		unvisited[node.NodeID] = node
	}
	var lines []string
	var walk func(key, indent, said string)
	walk = func(key, indent, said string) {
		node, ok := unvisited[key]
		if delete(unvisited, key); !ok || len(lines) > maxAXLines {
			return
		}
		if line := node.line(said); line != "" {
			lines, indent, said = append(lines, indent+line), indent+"  ", node.Name.String()+node.Value.String()
		}
		for _, child := range node.ChildIDs {
			walk(child, indent, said)
		}
	}
	root := 0
	if selector != "" {
		if root = slices.IndexFunc(tree.Nodes, func(n axNode) bool { return n.BackendDOMNodeID == described.Node.BackendNodeID }); root < 0 {
			// Chromium leaves plain containers out of its tree.
			var text string
			err := c.m.call(ctx, "outline", object{"kind": "a11y", "selector": selector}, &text)
			return text, err
		}
	}
	if walk(tree.Nodes[root].NodeID, "", ""); len(lines) > maxAXLines {
		lines[maxAXLines] = fmt.Sprintf("… cut off at %d nodes; give a selector to see a part", maxAXLines)
	}
	return strings.Join(lines, "\n"), nil
}

// line is empty for a node that says nothing, or only what its parent has said.
func (n axNode) line(said string) string {
	line, name := n.Role.String(), n.Name.String()
	switch {
	case n.Ignored, line == "InlineTextBox", name == "" && slices.Contains([]string{"generic", "none", "LabelText", "paragraph"}, line):
		return ""
	case line == "StaticText":
		if line = "text"; strings.Contains(said, name) {
			return ""
		}
	}
	if name != "" {
		line += fmt.Sprintf(" %q", name)
	}
	if value := n.Value.String(); value != "" {
		line += fmt.Sprintf(" value=%q", value)
	}
	for _, p := range n.Properties {
		if p.Value.String() == "true" && slices.Contains([]string{"checked", "disabled", "required", "expanded", "selected", "focused", "pressed"}, p.Name) {
			line += " " + p.Name
		}
	}
	return line
}
