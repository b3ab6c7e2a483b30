package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/proxy"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

const (
	loadLimit = 30 * time.Second
	verbLimit = loadLimit + 5*time.Second
)

var (
	errEgress = es.Refusal("egress_denied", "the host is not on the allowlist")
	// maxPage bounds a picture of a whole page.
	maxPage = rig.Size{Width: 2560, Height: 8000}
	// The page makes up these ids, and they are shown outside a fence.
	requestID = regexp.MustCompile(`^(notifications|geolocation|camera|microphone|camera\+microphone)-[a-z0-9]{1,6}$`)
	buttons   = map[string]int{"left": 0, "middle": 1, "right": 2}
)

type pageState struct {
	URL                string
	Status             int
	Requests, Messages []string
}

func (m *machine) state(ctx context.Context) (state pageState, err error) {
	err = m.call(ctx, "state", nil, &state)
	for _, message := range state.Messages {
		m.console.add(message)
	}
	return state, err
}

func (m *machine) Act(ctx context.Context, a rig.Action) (driver.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, m.Patience(verbLimit))
	defer cancel()
	outcome, err := m.act(ctx, a)
	if failure, ok := errors.AsType[*webdriver.Error](err); ok && failure.Code == "invalid session id" {
		m.Close() // the browser has died under its driver
	}
	outcome.Survey = func(ctx context.Context, o *driver.Outcome) { m.survey(ctx, a, o) }
	return outcome, err
}

func (m *machine) survey(ctx context.Context, a rig.Action, outcome *driver.Outcome) {
	// The action stands even if the page is too busy leaving to say where it is.
	state, _ := m.state(ctx)
	outcome.Page, outcome.Summary = state.URL, cmp.Or(outcome.Summary, a.Verb+" done")
	if state.Status >= 400 && slices.Contains([]string{"navigate", "reload", "history"}, a.Verb) {
		outcome.Summary += fmt.Sprintf("; the HTTP status is %d", state.Status)
	}
	for _, request := range state.Requests[:min(len(state.Requests), 5)] {
		if requestID.MatchString(request) {
			outcome.Summary += "; the page asks for a permission: answer request_id " + request + " with permission_respond"
		}
	}
}

func (m *machine) act(ctx context.Context, a rig.Action) (none driver.Outcome, err error) {
	switch a.Verb {
	case "navigate":
		return none, m.navigate(ctx, a.URL)
	case "reload":
		return none, m.engine.reload(ctx, a.Hard)
	case "stop_loading":
		return none, m.call(ctx, "stop", nil, nil)
	case "history":
		for i := 0; i < max(a.Delta, -a.Delta) && err == nil; i++ {
			err = m.engine.step(ctx, cmp.Compare(a.Delta, 0))
		}
		return none, err
	case "click", "mouse_move", "drag", "left_mouse_down", "left_mouse_up":
		return none, m.point(ctx, a)
	case "fill":
		if err := m.call(ctx, "fill", object{"selector": a.Selector, "text": a.Text}, nil); err != nil || !a.Submit {
			return none, err
		}
		return none, m.press(ctx, nil, "Enter")
	case "type":
		return none, m.insert(ctx, a.Text)
	case "key":
		return none, m.press(ctx, a.Modifiers, a.Key)
	case "scroll":
		var at [2]int
		err = m.call(ctx, "scroll", object{"selector": a.Selector, "dx": a.DX, "dy": a.DY, "at": m.pointer}, &at)
		return driver.Outcome{Summary: fmt.Sprintf("scrolled to [%d, %d]", at[0], at[1])}, err
	case "extract":
		return m.extract(ctx, a)
	case "screenshot":
		return m.screenshot(ctx, a.FullPage)
	case "set_viewport":
		shortfall, err := m.engine.resize(ctx, a)
		if err == nil {
			m.size, m.pointer = a.Size, rig.Point{0, 0}
		}
		return driver.Outcome{Summary: "the viewport is " + m.size.String() + shortfall}, err
	case "wait_for":
		return driver.Outcome{Summary: "the element is there"}, m.waitFor(ctx, a)
	case "permission_respond":
		return none, m.respond(ctx, a)
	}
	return m.clipboard(ctx, a)
}

// navigate refuses in our own words what the proxy would refuse with a page.
func (m *machine) navigate(ctx context.Context, address string) error {
	target, _ := url.Parse(address) // the action has been checked
	host, port := strings.ToLower(target.Hostname()), cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme])
	switch {
	case m.proxy.Allows(ctx, host, port):
		return m.engine.navigate(ctx, address)
	case proxy.Local(host):
		return errEgress.Withf("no working run of this rig's space listens on port %.5s; start the dev server, and try again once it is up. "+
			"For the server's own host, the operator adds %.253q with `wardroom rig allow`; then call rig_close and try again", port, host)
	}
	return errEgress.Withf("%.253q is not on this rig's allowlist. The operator sets it with `wardroom rig allow`; then call rig_close and try again", host)
}

func (m *machine) point(ctx context.Context, a rig.Action) error {
	at, from := m.pointer, m.pointer
	if a.At != nil {
		at = a.At
	}
	if a.From != nil {
		from = a.From
	}
	if a.Selector != "" {
		var found [2]int
		if err := m.call(ctx, "locate", a.Selector, &found); err != nil {
			return err
		}
		at = found[:]
	} else if max(at[0], from[0]) >= m.size.Width || max(at[1], from[1]) >= m.size.Height {
		return driver.ErrAction.Withf("the coordinate is outside the viewport of %s; scroll first", m.size)
	}
	steps := []object{webdriver.Move(at, 0)}
	switch a.Verb {
	case "click":
		if native, ok := m.engine.(*chromium); ok && a.Count > 1 {
			m.pointer = at
			return native.clickRepeatedly(ctx, at, a)
		}
		for range a.Count {
			steps = append(steps, webdriver.Down(buttons[a.Button]), webdriver.Up(buttons[a.Button]))
		}
	case "drag":
		halfway := rig.Point{(from[0] + at[0]) / 2, (from[1] + at[1]) / 2}
		steps = []object{webdriver.Move(from, 0), webdriver.Down(0), webdriver.Move(halfway, 50), webdriver.Move(at, 50), webdriver.Up(0)}
	case "left_mouse_down":
		steps = append(steps, webdriver.Down(0))
	case "left_mouse_up":
		steps = append(steps, webdriver.Up(0))
	}
	err := m.engine.perform(ctx, webdriver.Pointer("mouse", steps...))
	if err == nil {
		m.pointer = at
	}
	return err
}

// press strikes keys in turn, while it holds the modifiers.
func (m *machine) press(ctx context.Context, modifiers []string, keys ...string) error {
	input := webdriver.Source{Type: "key", ID: "keyboard"}
	add := func(event string, names ...string) {
		for _, name := range names {
			input.Actions = append(input.Actions, object{"type": event, "value": rig.WebDriverKey(name)})
		}
	}
	add("keyDown", modifiers...)
	for _, key := range keys {
		add("keyDown", key)
		add("keyUp", key)
	}
	add("keyUp", modifiers...)
	return m.engine.perform(ctx, input)
}

// insert falls back on keys where the focus is no field of this document, as in
// a frame or a canvas.
func (m *machine) insert(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	var inserted bool
	if err := m.call(ctx, "insert", text, &inserted); err != nil || inserted {
		return err
	}
	var keys []string
	for _, r := range text {
		keys = append(keys, cmp.Or(map[rune]string{'\n': "Enter", '\t': "Tab"}[r], string(r)))
	}
	return m.press(ctx, nil, keys...)
}

func (m *machine) waitFor(ctx context.Context, a rig.Action) error {
	var present bool
	// A selector that is not valid would never match.
	if err := m.call(ctx, "present", a.Selector, &present); present || err != nil && strings.HasPrefix(err.Error(), "SyntaxError") {
		return err
	}
	limit, cancel := context.WithTimeout(ctx, time.Duration(a.Millis)*time.Millisecond)
	defer cancel()
	absent := driver.ErrAction.Withf("no visible element matched the selector within %d ms", a.Millis)
	if driver.Until(limit, m.Done(), func() error {
		if err := m.call(ctx, "present", a.Selector, &present); err != nil || !present {
			return absent
		}
		return nil
	}) != nil {
		return absent
	}
	return nil
}

func (m *machine) respond(ctx context.Context, a rig.Action) error {
	var request struct {
		Names  []string
		Origin string
	}
	if err := m.call(ctx, "request", a.Request, &request); err != nil {
		return err
	}
	// Only what the id names is granted, since that is what the caller saw.
	parts := requestID.FindStringSubmatch(a.Request)
	if parts == nil || request.Names == nil {
		return driver.ErrAction.Withf("this page has no pending request with that request_id")
	}
	for name := range strings.SplitSeq(parts[1], "+") {
		if err := m.engine.permit(ctx, request.Origin, name, a.Allow); err != nil {
			return err
		}
	}
	return m.call(ctx, "respond", object{"id": a.Request, "allow": a.Allow}, nil)
}
