// Package desktop drives an X11 desktop in a guest that reaches only its space's runs.
package desktop

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/isolation"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/proxy"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// Backend opens desktops.
type Backend struct{ Isolation isolation.Mode }

func (Backend) Kind() rig.Kind { return rig.Kind{Surface: rig.Computer} }

func (b Backend) Probe(ctx context.Context) driver.Probe {
	own := []guest.Need{{Names: "xterm", Package: "xterm"}, {Names: "xrandr", Package: "x11-xserver-utils"}, {Names: "xset", Package: "x11-xserver-utils"}}
	return b.Isolation.Probe(ctx, b.Kind(), "reaches only its space's runs", slices.Concat(guest.XNeeds, own)...)
}

func (Backend) Open(ctx context.Context, order driver.Order) (driver.Machine, error) {
	g, err := isolation.Start(ctx, rig.Computer, order, guest.Display, "SHELL=/bin/bash", "http_proxy=http://"+proxy.Address, "https_proxy=http://"+proxy.Address)
	if err != nil {
		return nil, err
	}
	if err := proxy.Proxy(order).StartForDesktop(ctx, g); err != nil {
		return nil, g.Abort(err)
	}
	m := &machine{Guest: g}
	order.Step("starting the display")
	if err = g.StartX(ctx, rig.MaxDisplay); err == nil {
		err = m.resize(ctx, rig.BootDisplay)
	}
	if err == nil {
		// A guest that stalls between a key's press and its release would type it many times.
		_, err = g.Run(ctx, "xset", "r", "off")
	}
	if err == nil {
		order.Step("opening a terminal")
		// A terminal that is closed comes back, so the desktop is never a dead end.
		err = g.Serve(ctx, "sh", "-c", "while :; do xterm -fa Monospace -fs 11 -geometry 110x34+20+20 -e bash; sleep 1; done")
	}
	if err == nil {
		err = g.Await(ctx, "xdotool", "search", "--onlyvisible", "--class", "xterm", "windowactivate", "--sync")
	}
	if err != nil {
		return nil, g.Abort(err)
	}
	return m, nil
}

type machine struct {
	*guest.Guest
	size rig.Size
}

func (m *machine) Display() rig.Size { return m.size }

var buttons = map[string]string{"left": "1", "middle": "2", "right": "3"}

var wheel = map[string]string{"up": "4", "down": "5", "left": "6", "right": "7"}

func (m *machine) Act(ctx context.Context, a rig.Action) (outcome driver.Outcome, err error) {
	var out []byte
	switch a.Verb {
	case "screenshot":
		if out, err = m.Run(ctx, guest.Self, screenHelper); err == nil {
			outcome = driver.Outcome{Summary: "the display is " + m.size.String(), Shown: m.size}
			outcome.Picture, err = driver.Decode(out)
		}
	case "cursor_position":
		var x, y int
		if out, err = m.Run(ctx, "xdotool", "getmouselocation"); err == nil {
			_, err = fmt.Sscanf(string(out), "x:%d y:%d", &x, &y)
		}
		outcome.Summary = fmt.Sprintf("the pointer is at [%d, %d]", x, y)
	case "wait":
		select {
		case <-time.After(time.Duration(a.Millis) * time.Millisecond):
		case <-ctx.Done():
			err = ctx.Err()
		}
	case "type":
		_, err = m.Do(ctx, guest.Command{Argv: []string{"xdotool", "type", "--delay", "4", "--file", "-"}, Stdin: a.Text})
	case "set_display":
		err = m.resize(ctx, a.Size)
		outcome.Summary = "the display is " + m.size.String()
	case "clipboard_write":
		err = m.Copy(ctx, a.Text)
	case "clipboard_read":
		return m.selection(ctx, a.Source)
	default:
		err = m.input(ctx, a)
	}
	return outcome, err
}

func (m *machine) selection(ctx context.Context, name string) (driver.Outcome, error) {
	if name == "xdnd" {
		text, err := m.Run(ctx, "timeout", m.SelectionWait(), guest.Self, dragHelper)
		return driver.Read("drag in progress", string(text)), err
	}
	text, err := m.Paste(ctx, name)
	return driver.Read(name+" selection", text), err
}

// input sends pointer and key events as one chain of xdotool commands.
func (m *machine) input(ctx context.Context, a rig.Action) error {
	for _, p := range []rig.Point{a.At, a.From} {
		if p != nil && (p[0] >= m.size.Width || p[1] >= m.size.Height) {
			return driver.ErrAction.Withf("[%d, %d] is outside the display of %s", p[0], p[1], m.size)
		}
	}
	move := func(to rig.Point) []string {
		if to == nil {
			return nil
		}
		return []string{"mousemove", strconv.Itoa(to[0]), strconv.Itoa(to[1])}
	}
	click := func(button string) []string {
		return []string{"click", "--repeat", strconv.Itoa(a.Count), "--delay", "10", button}
	}
	// The trailing + keeps a key such as "exec" from being read as xdotool's next command.
	key := func(command, keys string) []string { return []string{command, keys + "+"} }
	var chain []string
	program := []string{"xdotool"}
	switch a.Verb {
	case "mouse_move":
		chain = move(a.At)
	case "left_mouse_down":
		chain = []string{"mousedown", "1"}
	case "left_mouse_up":
		chain = []string{"mouseup", "1"}
	case "left_click_drag":
		chain = slices.Concat(move(a.From), []string{"mousedown", "1", "sleep", "0.05"}, move(a.At), []string{"sleep", "0.05", "mouseup", "1"})
	case "scroll":
		chain = slices.Concat(move(a.At), click(wheel[a.Direction]))
	case "key":
		chain = key("key", a.Key)
	case "hold_key":
		program = []string{"sh", "-c", `xset r on; trap "xset r off" EXIT; xdotool "$@"`, "hold"}
		chain = slices.Concat(key("keydown", a.Key), []string{"sleep", strconv.Itoa(a.Millis / 1000)}, key("keyup", a.Key))
	default:
		if chain = click(buttons[a.Button]); a.Modifiers != nil {
			held := strings.Join(a.Modifiers, "+")
			chain = slices.Concat(key("keydown", held), chain, key("keyup", held))
		}
		chain = slices.Concat(move(a.At), chain)
	}
	_, err := m.Run(ctx, append(program, chain...)...)
	return err
}

// resize gives Xvfb's one output a new mode, unless it has had that one before.
func (m *machine) resize(ctx context.Context, size rig.Size) error {
	_, err := m.Run(ctx, "sh", "-c", `
		xrandr --newmode "$0" 0 "$1" 0 0 0 "$2" 0 0 0 && xrandr --addmode screen "$0"
		xrandr --output screen --mode "$0"`, size.String(), strconv.Itoa(size.Width), strconv.Itoa(size.Height))
	if err == nil {
		m.size = size
	}
	return err
}
