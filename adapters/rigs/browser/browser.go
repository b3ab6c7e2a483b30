// Package browser drives Chromium, Firefox and WebKit in a guest whose only
// way out is a proxy. The verbs are written once, over a small engine interface.
package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/isolation"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/proxy"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// Where the driver listens, on the guest's own loopback.
const (
	driverPort    = "4444"
	driverAddress = "127.0.0.1:" + driverPort
)

//go:embed page.js
var pageScript string

type object = webdriver.Object

// engine is what differs between browsers.
type engine interface {
	start(ctx context.Context) error
	navigate(ctx context.Context, url string) error
	reload(ctx context.Context, hard bool) error
	// step goes one page back (-1) or forward (1).
	step(ctx context.Context, direction int) error
	// evaluate returns the string that an expression's promise gives.
	evaluate(ctx context.Context, expression string) (string, error)
	perform(ctx context.Context, input webdriver.Source) error
	// capture returns the viewport, or the page up to a size if that is not zero.
	capture(ctx context.Context, whole rig.Size) (image.Image, error)
	// resize returns what it could not do, if anything.
	resize(ctx context.Context, a rig.Action) (shortfall string, err error)
	permit(ctx context.Context, origin, name string, allow bool) error
	// syncConsole brings the machine's console up to date.
	syncConsole(ctx context.Context) error
}

var engines = map[rig.Engine]struct {
	needs []guest.Need
	new   func(*machine) engine
}{
	rig.Chromium: {[]guest.Need{chromiumProgram, chromedriver}, func(m *machine) engine { return &chromium{classic{m: m}} }},
	rig.Firefox:  {[]guest.Need{firefoxProgram}, func(m *machine) engine { return &firefox{m: m} }},
	rig.WebKit:   {slices.Concat([]guest.Need{webKitDriver}, guest.XNeeds), func(m *machine) engine { return &webKit{classic{m: m}} }},
}

// Backend opens browsers of one engine.
type Backend struct {
	Engine    rig.Engine
	Isolation isolation.Mode
}

func (b Backend) Kind() rig.Kind { return rig.Kind{Surface: rig.Browser, Engine: b.Engine} }

func (b Backend) Probe(ctx context.Context) driver.Probe {
	return b.Isolation.Probe(ctx, b.Kind(), "reaches only the allowed hosts and its space's runs", engines[b.Engine].needs...)
}

func (b Backend) Open(ctx context.Context, order driver.Order) (driver.Machine, error) {
	// WebKit's own sandbox cannot start inside ours, and there is no GPU.
	g, err := isolation.Start(ctx, rig.Browser, order,
		guest.Display, "WEBKIT_DISABLE_SANDBOX_THIS_IS_DANGEROUS=1", "WEBKIT_DISABLE_COMPOSITING_MODE=1", "NO_AT_BRIDGE=1")
	if err != nil {
		return nil, err
	}
	if err := proxy.Proxy(order).Start(ctx, g); err != nil {
		return nil, g.Abort(err)
	}
	m := &machine{Guest: g, name: b.Engine, proxy: proxy.Proxy(order), size: rig.BootDisplay, pointer: rig.Point{0, 0}}
	m.http = &http.Client{Transport: &http.Transport{DialContext: g.Dial}}
	m.engine = engines[b.Engine].new(m)

	order.Step("starting " + string(b.Engine))
	if err = m.engine.start(ctx); err == nil {
		_, err = m.engine.resize(ctx, rig.Action{Size: m.size, Scale: 1})
	}
	if err != nil {
		return nil, g.Abort(err)
	}
	return m, nil
}

type machine struct {
	*guest.Guest
	name    rig.Engine
	engine  engine
	http    *http.Client
	proxy   proxy.Proxy
	size    rig.Size
	pointer rig.Point
	console console
}

func (m *machine) Display() rig.Size { return m.size }

// preload installs the page's helper before the page's own scripts run.
func preload() string { return "(" + pageScript + ")(false)" }

// call runs a function of page.js.
func (m *machine) call(ctx context.Context, function string, argument, result any) error {
	encoded, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	var answer struct {
		Value   any
		Error   string
		Missing bool
	}
	answer.Value = result
	// The helper is mostly there already, so it is sent only if it turns out not to be.
	for _, helper := range []string{`window[Symbol.for("wardroom")]`, fmt.Sprintf("(%s)(%t)", pageScript, m.name == rig.WebKit)} {
		text, err := m.engine.evaluate(ctx, fmt.Sprintf(`(async (api) => {
			try { return JSON.stringify(api ? {value: await api.%s(%s)} : {missing: true}) } catch (e) { return JSON.stringify({error: String(e)}) }
		})(%s)`, function, encoded, helper))
		if answer.Missing = false; err == nil {
			err = json.Unmarshal([]byte(text), &answer)
		}
		if err != nil {
			return err
		}
		if !answer.Missing {
			break
		}
	}
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	return nil
}

const maxMessages = 200

// console keeps the newest messages that nobody has read.
type console struct {
	mu    sync.Mutex
	lines []string
}

func (c *console) add(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lines = append(c.lines, fmt.Sprintf("%.2000s", line))
	c.lines = c.lines[max(len(c.lines)-maxMessages, 0):]
}

func (c *console) drain() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() { c.lines = nil }()
	return strings.Join(c.lines, "\n")
}

// RawClick sends one of this package's machines a click and nothing else. It is
// the baseline of the benchmark.
func RawClick(ctx context.Context, m driver.Machine, at rig.Point) error {
	return m.(*machine).engine.perform(ctx, webdriver.Pointer("mouse", webdriver.Move(at, 0), webdriver.Down(0), webdriver.Up(0)))
}
