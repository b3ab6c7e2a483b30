package phone

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

const agentBundle = "com.facebook.WebDriverAgentRunner.xctrunner"

// IOS opens simulators of one device type.
type IOS struct {
	// Device is a type that `simctl list devicetypes` names.
	Device string
	// Agent is WebDriverAgentRunner-Runner.app, built for the simulator.
	Agent string
	// Xcrun replaces the xcrun on PATH.
	Xcrun string
}

func (IOS) Kind() rig.Kind { return rig.Kind{Surface: rig.IOS} }

func (b IOS) xcrun() string { return cmp.Or(b.Xcrun, "xcrun") }

func (b IOS) Probe(context.Context) driver.Probe {
	hint := "on macOS with Xcode, name a device type with --ios-device and a simulator build of WebDriverAgent with --ios-agent"
	if b.Device != "" && b.Agent != "" {
		hint = missing("simulators need macOS with Xcode", b.xcrun())
	}
	return driver.Probe{
		Backend: "ios-simulator", Label: "iOS simulator", Kind: b.Kind(), Note: uncontained,
		Available: hint == "", InstallHint: hint, RequiresInstall: missing("", b.xcrun()) != "",
	}
}

func (b IOS) simctl(ctx context.Context, limit time.Duration, args ...string) (string, error) {
	stdout, _, err := run(ctx, limit, nil, append([]string{b.xcrun(), "simctl"}, args...)...)
	return strings.TrimSpace(string(stdout)), err
}

// Sweep deletes simulators, which belong to a system service and outlive the server.
func (b IOS) Sweep(ctx context.Context, mark string) error {
	out, err := b.simctl(ctx, captureLimit, "list", "--json", "devices")
	if err != nil {
		return err
	}
	var list struct {
		Devices map[string][]struct{ Name, UDID string }
	}
	err = json.Unmarshal([]byte(out), &list)
	for _, devices := range list.Devices {
		for _, device := range devices {
			if strings.HasPrefix(device.Name, mark) {
				_, _ = b.simctl(ctx, captureLimit, "shutdown", device.UDID) // fails if it is not booted
				_, deleteErr := b.simctl(ctx, captureLimit, "delete", device.UDID)
				err = errors.Join(err, deleteErr)
			}
		}
	}
	return err
}

func (b IOS) Open(ctx context.Context, order driver.Order) (driver.Machine, error) {
	m := &simulator{IOS: b, name: order.Name}
	if err := m.boot(ctx, order.Step); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

type simulator struct {
	IOS
	name, udid string
	agent      webdriver.Client
	size       rig.Size
}

func (m *simulator) boot(ctx context.Context, step func(string)) (err error) {
	step("creating the simulator")
	if m.udid, err = m.simctl(ctx, installLimit, "create", m.name, m.Device); err != nil {
		return err
	}
	step("booting iOS")
	if _, err := m.simctl(ctx, 3*time.Minute, "bootstatus", m.udid, "-b"); err != nil {
		return err
	}
	step("starting WebDriverAgent")
	if _, err := m.simctl(ctx, installLimit, "install", m.udid, m.Agent); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	listener.Close()
	env := []string{"SIMCTL_CHILD_USE_IP=127.0.0.1", "SIMCTL_CHILD_USE_PORT=" + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}
	if _, _, err := run(ctx, installLimit, env, m.xcrun(), "simctl", "launch", m.udid, agentBundle); err != nil {
		return err
	}
	m.agent = webdriver.Client{HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}, URL: "http://" + listener.Addr().String()}
	if err := driver.Until(ctx, nil, func() error { return m.agent.Get(ctx, "/status", nil) }); err != nil {
		return err
	}
	if err := m.agent.Open(ctx, webdriver.Object{}); err != nil {
		return err
	}
	return m.measure(ctx)
}

func (m *simulator) measure(ctx context.Context) error {
	var size struct{ Width, Height float64 }
	err := m.agent.Get(ctx, "/window/size", &size)
	if err == nil {
		m.size = rig.Size{Width: int(size.Width), Height: int(size.Height)}
	}
	return err
}

// Close goes by name, so it also finds a device whose creation was cut short.
func (m *simulator) Close() error        { return m.Sweep(context.Background(), m.name) }
func (m *simulator) Display() rig.Size   { return m.size }
func (*simulator) Done() <-chan struct{} { return nil }

// Pause does nothing: simctl cannot suspend a device.
func (*simulator) Pause(context.Context, bool) error { return nil }

var (
	// The values of XCUIKeyboardKey and XCUIKeyModifierFlags.
	iosKeys = map[string]string{
		"enter": "\r", "backspace": "\x7f", "tab": "\t", "escape": "XCUIKeyboardKeyEscape", "arrow_up": "XCUIKeyboardKeyUpArrow",
		"arrow_down": "XCUIKeyboardKeyDownArrow", "arrow_left": "XCUIKeyboardKeyLeftArrow", "arrow_right": "XCUIKeyboardKeyRightArrow",
	}
	iosModifiers = map[string]int{"shift": 1 << 1, "control": 1 << 2, "option": 1 << 3, "command": 1 << 4}
)

func (m *simulator) Act(ctx context.Context, a rig.Action) (none driver.Outcome, err error) {
	touch := func(steps ...webdriver.Object) error {
		return m.agent.Post(ctx, "/actions", webdriver.Object{"actions": []webdriver.Source{webdriver.Pointer("touch", steps...)}}, nil)
	}
	device := func(limit time.Duration, command, argument string) error {
		_, err := m.simctl(ctx, limit, command, m.udid, argument)
		return err
	}
	switch a.Verb {
	case "tap":
		err = touch(webdriver.Move(a.At, 0), webdriver.Down(0), webdriver.Object{"type": "pause", "duration": 50}, webdriver.Up(0))
	case "swipe":
		err = touch(webdriver.Move(a.From, 0), webdriver.Down(0), webdriver.Move(a.At, a.Millis), webdriver.Up(0))
	case "type":
		err = m.agent.Post(ctx, "/wda/keys", webdriver.Object{"value": []string{a.Text}}, nil)
	case "key":
		err = m.press(ctx, a)
	case "home":
		err = m.agent.Post(ctx, "/wda/pressButton", webdriver.Object{"name": "home"}, nil)
	case "lock", "unlock":
		err = m.agent.Post(ctx, "/wda/"+a.Verb, nil, nil)
	case "rotate":
		err = m.rotate(ctx, a.Direction)
		return driver.Outcome{Summary: "the display is " + m.size.String()}, err
	case "screenshot":
		return m.screenshot(ctx)
	case "ui_dump":
		var root iosNode
		var text strings.Builder
		err = m.agent.Get(ctx, "/source?format=json", &root)
		root.write(&text, 0)
		return driver.Read("screen's elements", text.String()), err
	case "install_app":
		err = device(installLimit, "install", a.Path)
	case "start_app":
		err = device(captureLimit, "launch", a.App)
	case "stop_app":
		err = device(commandLimit, "terminate", a.App)
	case "uninstall_app":
		err = device(captureLimit, "uninstall", a.App)
	case "open_url":
		err = device(commandLimit, "openurl", a.URL)
	case "spawn":
		return ran(run(ctx, commandLimit, nil, append([]string{m.xcrun(), "simctl", "spawn", m.udid}, a.Argv...)...))
	}
	return none, err
}

func (m *simulator) press(ctx context.Context, a rig.Action) error {
	var key any = cmp.Or(iosKeys[a.Key], a.Key)
	if a.Modifiers != nil {
		flags := 0
		for _, modifier := range a.Modifiers {
			flags |= iosModifiers[modifier]
		}
		key = webdriver.Object{"key": key, "modifierFlags": flags}
	}
	// Element 0 is the app in front.
	return m.agent.Post(ctx, "/wda/element/0/keyboardInput", webdriver.Object{"keys": []any{key}}, nil)
}

func (m *simulator) rotate(ctx context.Context, direction string) error {
	var now struct{ Z int }
	if err := m.agent.Get(ctx, "/rotation", &now); err != nil {
		return err
	}
	turn := 90
	if direction != "clockwise" {
		turn = 270
	}
	if err := m.agent.Post(ctx, "/rotation", webdriver.Object{"x": 0, "y": 0, "z": (now.Z + turn) % 360}, nil); err != nil {
		return err
	}
	return m.measure(ctx)
}

func (m *simulator) screenshot(ctx context.Context) (driver.Outcome, error) {
	var data []byte
	if err := errors.Join(m.measure(ctx), m.agent.Get(ctx, "/screenshot", &data)); err != nil {
		return driver.Outcome{}, err
	}
	picture, err := driver.Decode(data)
	return driver.Outcome{Summary: fmt.Sprintf("the display is %s points", m.size), Picture: picture, Shown: m.size}, err
}

type iosNode struct {
	Type, Name, Label string
	// WebDriverAgent gives these as strings or numbers.
	Value, IsEnabled any
	Rect             struct{ X, Y, Width, Height float64 }
	Children         []iosNode
}

func (n iosNode) write(text *strings.Builder, depth int) {
	if kind := strings.TrimPrefix(n.Type, "XCUIElementType"); n.Rect.Width > 0 && (n.Name+n.Label != "" || kind != "Other" && kind != "Window") {
		value := ""
		if n.Value != nil {
			value = fmt.Sprint(n.Value)
		}
		if n.Name == n.Label {
			n.Name = ""
		}
		text.WriteString(element(depth, kind, int(n.Rect.X+n.Rect.Width/2), int(n.Rect.Y+n.Rect.Height/2),
			labelled("label", n.Label), labelled("id", n.Name), labelled("value", value), flag("disabled", fmt.Sprint(n.IsEnabled) == "0")))
		depth++
	}
	for _, child := range n.Children {
		child.write(text, depth)
	}
}
