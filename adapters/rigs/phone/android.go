package phone

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// Android opens emulators of one virtual device.
type Android struct {
	AVD string
	// SDK is the folder of the Android SDK. Without it, the programs are on PATH.
	SDK string
	// ADBPort is that of the ADB server, if it is not adb's default.
	ADBPort string
}

func (Android) Kind() rig.Kind { return rig.Kind{Surface: rig.Mobile} }

func (b Android) program(folder, name string) string {
	if b.SDK == "" {
		return name
	}
	return filepath.Join(b.SDK, folder, name)
}

func (b Android) Probe(context.Context) driver.Probe {
	hint := "install the Android SDK's emulator and platform-tools, create a virtual device, and name it with --android-avd"
	if b.AVD != "" {
		hint = missing("install the Android SDK's emulator and platform-tools, and give its folder as --android-sdk",
			b.program("platform-tools", "adb"), b.program("emulator", "emulator"))
	}
	return driver.Probe{
		Backend: "android-emulator", Label: "Android emulator", Kind: b.Kind(), Note: uncontained,
		Available: hint == "", InstallHint: hint, RequiresInstall: missing("", b.program("platform-tools", "adb"), b.program("emulator", "emulator")) != "",
	}
}

// ports holds the console ports of our emulators, which bind them only later.
var ports sync.Map

// reservePort finds a pair that is free, in the range where adb finds emulators.
func reservePort() (int, error) {
	free := func(port int) bool {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		return err == nil && listener.Close() == nil
	}
	for port := 5554; port <= 5682; port += 2 {
		if _, taken := ports.LoadOrStore(port, true); taken {
			continue
		}
		if free(port) && free(port+1) {
			return port, nil
		}
		ports.Delete(port)
	}
	return 0, errors.New("no emulator port from 5554 to 5682 is free")
}

func (b Android) Open(ctx context.Context, order driver.Order) (driver.Machine, error) {
	order.Step("starting the emulator")
	port, err := reservePort()
	if err != nil {
		return nil, err
	}
	m := &android{port: port, command: []string{b.program("platform-tools", "adb"), "-s", fmt.Sprint("emulator-", port)}}
	if b.ADBPort != "" {
		m.env = []string{"ANDROID_ADB_SERVER_PORT=" + b.ADBPort}
	}
	said := &driver.Capped{Limit: 4096}
	// -read-only gives it an overlay of its own, and lets several share the device.
	m.Process, err = sandbox.Start(context.Background(), sandbox.Spec{
		Argv: []string{
			b.program("emulator", "emulator"), "-avd", b.AVD, "-port", strconv.Itoa(port),
			"-read-only", "-no-snapshot-save", "-no-window", "-no-audio", "-no-boot-anim",
		},
		Env: append(hostEnv(), m.env...), Stdout: said, Stderr: said, Unconfined: true,
	})
	if err != nil {
		ports.Delete(port)
		return nil, err
	}
	order.Step("waiting for Android")
	err = driver.Until(ctx, m.Done(), func() error {
		if booted, err := m.shell(ctx, "getprop", "sys.boot_completed"); err != nil || booted != "1" {
			return cmp.Or(err, errors.New("it has not booted"))
		}
		return m.measure(ctx)
	})
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("%w\n%s", err, said)
	}
	return m, nil
}

type android struct {
	*sandbox.Process
	port         int
	command, env []string
	upright      rig.Size
	// rotation counts quarter turns, counterclockwise.
	rotation int
}

func (m *android) Close() error {
	m.Kill()
	ports.Delete(m.port)
	return nil
}

func (m *android) Display() rig.Size {
	if m.rotation%2 == 1 {
		return rig.Size{Width: m.upright.Height, Height: m.upright.Width}
	}
	return m.upright
}

func (m *android) Pause(_ context.Context, paused bool) error { return m.Process.Pause(paused) }

func (m *android) adb(ctx context.Context, limit time.Duration, args ...string) ([]byte, string, error) {
	return run(ctx, limit, m.env, slices.Concat(m.command, args)...)
}

// quote returns a line that the device's shell splits into exactly argv. adb
// itself joins its arguments with spaces and quotes nothing.
func quote(argv ...string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

// Android's tools report many failures only in words.
var complaint = regexp.MustCompile(`(?m)^(Error|Failure|Failed|ERROR|\*\* No activities)`)

func (m *android) shell(ctx context.Context, argv ...string) (string, error) {
	stdout, stderr, err := m.adb(ctx, commandLimit, "shell", quote(argv...))
	if said := string(stdout) + "\n" + stderr; err == nil && complaint.MatchString(said) {
		err = errors.New(strings.TrimSpace(said))
	}
	return strings.TrimSpace(string(stdout)), err
}

// measure takes the last size, since an override follows the physical one.
func (m *android) measure(ctx context.Context) error {
	out, err := m.shell(ctx, "wm", "size")
	if err == nil {
		_, err = fmt.Sscanf(out[strings.LastIndexByte(out, ' ')+1:], "%dx%d", &m.upright.Width, &m.upright.Height)
	}
	return err
}

func (m *android) Act(ctx context.Context, a rig.Action) (none driver.Outcome, err error) {
	n := strconv.Itoa
	var argv []string
	switch a.Verb {
	case "tap":
		argv = []string{"input", "tap", n(a.At[0]), n(a.At[1])}
	case "swipe":
		argv = []string{"input", "swipe", n(a.From[0]), n(a.From[1]), n(a.At[0]), n(a.At[1]), n(a.Millis)}
	case "key":
		argv = []string{"input", "keyevent", a.Key}
	case "start_app":
		if argv = []string{"am", "start", "-n", a.App + "/" + a.Activity}; a.Activity == "" {
			argv = []string{"monkey", "-p", a.App, "--pct-syskeys", "0", "-c", "android.intent.category.LAUNCHER", "1"}
		}
	case "stop_app":
		argv = []string{"am", "force-stop", a.App}
	case "clear_app_data":
		argv = []string{"pm", "clear", a.App}
	case "uninstall_app":
		argv = []string{"pm", "uninstall", a.App}
	case "open_url":
		argv = []string{"am", "start", "-a", "android.intent.action.VIEW", "-d", a.URL}
	case "type":
		return none, m.typeText(ctx, a.Text)
	case "rotate":
		err = m.rotate(ctx, a.Direction)
		return driver.Outcome{Summary: "the display is " + m.Display().String()}, err
	case "screenshot":
		return m.screenshot(ctx)
	case "ui_dump":
		return m.dump(ctx)
	case "install_apk":
		_, _, err = m.adb(ctx, installLimit, "install", "-r", "-t", a.Path)
		return none, err
	case "shell":
		return ran(m.adb(ctx, commandLimit, "shell", quote(a.Argv...)))
	}
	_, err = m.shell(ctx, argv...)
	return none, err
}

// typeText sends each % at the end of a part, since input turns %s into a space.
func (m *android) typeText(ctx context.Context, text string) error {
	for part := range strings.SplitSeq(strings.ReplaceAll(text, "%s", "%\x00s"), "\x00") {
		if _, err := m.shell(ctx, "input", "text", part); err != nil {
			return err
		}
	}
	return nil
}

func (m *android) rotate(ctx context.Context, direction string) error {
	next := (m.rotation + 1) % 4
	if direction == "clockwise" {
		next = (m.rotation + 3) % 4
	}
	if _, err := m.shell(ctx, "settings", "put", "system", "accelerometer_rotation", "0"); err != nil {
		return err
	}
	_, err := m.shell(ctx, "settings", "put", "system", "user_rotation", strconv.Itoa(next))
	if err == nil {
		m.rotation = next
	}
	return err
}

func (m *android) screenshot(ctx context.Context) (driver.Outcome, error) {
	data, _, err := m.adb(ctx, captureLimit, "exec-out", "screencap", "-p")
	if err != nil {
		return driver.Outcome{}, err
	}
	picture, err := driver.Decode(data)
	if err != nil {
		return driver.Outcome{}, err
	}
	// An app can turn the screen by itself, so the picture says how large it is.
	size := rig.Size{Width: picture.Bounds().Dx(), Height: picture.Bounds().Dy()}
	return driver.Outcome{Summary: "the display is " + size.String(), Picture: picture, Shown: size}, nil
}

type androidNode struct {
	Class     string        `xml:"class,attr"`
	Text      string        `xml:"text,attr"`
	Label     string        `xml:"content-desc,attr"`
	ID        string        `xml:"resource-id,attr"`
	Bounds    string        `xml:"bounds,attr"`
	Clickable bool          `xml:"clickable,attr"`
	Checked   bool          `xml:"checked,attr"`
	Focused   bool          `xml:"focused,attr"`
	Enabled   string        `xml:"enabled,attr"`
	Children  []androidNode `xml:"node"`
}

func (m *android) dump(ctx context.Context) (driver.Outcome, error) {
	data, _, err := m.adb(ctx, captureLimit, "exec-out", "uiautomator", "dump", "/dev/tty")
	if err != nil {
		return driver.Outcome{}, err
	}
	var root androidNode
	if xml.NewDecoder(bytes.NewReader(data)).Decode(&root) != nil {
		return driver.Outcome{}, fmt.Errorf("uiautomator gave no tree: %.500s", data)
	}
	var text strings.Builder
	root.write(&text, 0)
	return driver.Read("screen's elements", text.String()), nil
}

func (n androidNode) write(text *strings.Builder, depth int) {
	var left, top, right, bottom int
	if _, err := fmt.Sscanf(n.Bounds, "[%d,%d][%d,%d]", &left, &top, &right, &bottom); err == nil && (n.Clickable || n.Text+n.Label != "") {
		text.WriteString(element(depth, n.Class[strings.LastIndexByte(n.Class, '.')+1:], (left+right)/2, (top+bottom)/2,
			labelled("text", n.Text), labelled("label", n.Label), labelled("id", n.ID),
			flag("clickable", n.Clickable), flag("checked", n.Checked), flag("focused", n.Focused), flag("disabled", n.Enabled == "false")))
		depth++
	}
	for _, child := range n.Children {
		child.write(text, depth)
	}
}
