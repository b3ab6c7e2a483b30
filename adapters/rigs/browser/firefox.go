package browser

import (
	"context"
	"encoding/json"
	"errors"
	"image"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/proxy"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

var firefoxProgram = guest.Need{Names: "firefox-esr firefox", Package: "firefox-esr"}

const firefoxPreferences = `
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", ` + proxy.Port + `);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", ` + proxy.Port + `);
user_pref("network.proxy.allow_hijacking_localhost", true);
user_pref("network.proxy.testing_localhost_is_secure_when_hijacked", true);
user_pref("network.proxy.failover_direct", false);
user_pref("network.manage-offline-status", false);
user_pref("dom.events.testing.asyncClipboard", true);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("ui.useOverlayScrollbars", 1);
`

// firefox speaks WebDriver BiDi, which Firefox serves without a driver program.
type firefox struct {
	m    *machine
	conn *websocket.Conn
	tab  string

	last atomic.Int64
	// waiting maps a command's id to the channel for its reply.
	waiting sync.Map
}

type bidiMessage struct {
	ID     int64
	Method string
	Result json.RawMessage
	Params struct{ Level, Text string }
	webdriver.Error
}

func (f *firefox) start(ctx context.Context) error {
	if _, err := f.m.Do(ctx, guest.Command{Argv: []string{"sh", "-c", "mkdir profile && cat >profile/user.js"}, Stdin: firefoxPreferences}); err != nil {
		return err
	}
	if err := f.m.Serve(ctx, firefoxProgram.Path(), "--headless", "--no-remote", "--profile", "profile", "--remote-debugging-port", driverPort); err != nil {
		return err
	}
	err := driver.Until(ctx, f.m.Done(), func() (err error) {
		f.conn, _, err = websocket.Dial(ctx, "ws://"+driverAddress+"/session", &websocket.DialOptions{HTTPClient: f.m.http}) //nolint:bodyclose // the library closes it
		return err
	})
	if err != nil {
		return err
	}
	f.conn.SetReadLimit(webdriver.MaxReply)
	go f.read()
	if err := f.send(ctx, "session.new", object{"capabilities": object{"alwaysMatch": object{"unhandledPromptBehavior": object{"default": "accept"}}}}, nil); err != nil {
		return err
	}
	// The first tab holds a privileged page, which takes no commands.
	var created struct{ Context string }
	err = errors.Join(
		f.send(ctx, "session.subscribe", object{"events": []string{"log.entryAdded"}}, nil),
		f.send(ctx, "script.addPreloadScript", object{"functionDeclaration": "() => {" + preload() + "}"}, nil),
		f.send(ctx, "browsingContext.create", object{"type": "tab"}, &created),
	)
	f.tab = created.Context
	return err
}

func (f *firefox) read() {
	defer f.m.Close() // without the connection the browser is of no use
	for {
		var message bidiMessage
		if wsjson.Read(context.Background(), f.conn, &message) != nil {
			return
		}
		if message.Method == "log.entryAdded" {
			f.m.console.add(message.Params.Level + ": " + message.Params.Text)
		} else if reply, ok := f.waiting.LoadAndDelete(message.ID); ok {
			reply.(chan bidiMessage) <- message
		}
	}
}

func (f *firefox) send(ctx context.Context, method string, params object, result any) error {
	id, reply := f.last.Add(1), make(chan bidiMessage, 1)
	f.waiting.Store(id, reply)
	defer f.waiting.Delete(id)
	// A write with an ended context would close the connection.
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := wsjson.Write(ctx, f.conn, object{"id": id, "method": method, "params": params}); err != nil {
		return err
	}
	select {
	case message := <-reply:
		if message.Code != "" {
			return &message.Error
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(message.Result, result)
	case <-f.m.Done():
		return errors.New("the browser has stopped")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *firefox) inTab(ctx context.Context, method string, params object, result any) error {
	params["context"] = f.tab
	return f.send(ctx, method, params, result)
}

func (f *firefox) navigate(ctx context.Context, url string) error {
	return f.inTab(ctx, "browsingContext.navigate", object{"url": url, "wait": "interactive"}, nil)
}

func (f *firefox) reload(ctx context.Context, _ bool) error {
	return f.inTab(ctx, "browsingContext.reload", object{"wait": "interactive"}, nil)
}

func (f *firefox) step(ctx context.Context, direction int) error {
	err := f.inTab(ctx, "browsingContext.traverseHistory", object{"delta": direction}, nil)
	if failure, ok := errors.AsType[*webdriver.Error](err); ok && failure.Code == "no such history entry" {
		return nil // as in the other engines
	}
	return err
}

func (f *firefox) evaluate(ctx context.Context, expression string) (string, error) {
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	params := object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": true}
	if err := f.send(ctx, "script.evaluate", params, &answer); err != nil || answer.ExceptionDetails.Text == "" {
		return answer.Result.Value, err
	}
	return "", errors.New(answer.ExceptionDetails.Text)
}

func (f *firefox) perform(ctx context.Context, input webdriver.Source) error {
	return f.inTab(ctx, "input.performActions", object{"actions": []webdriver.Source{input}}, nil)
}

func (f *firefox) capture(ctx context.Context, whole rig.Size) (image.Image, error) {
	params := object{}
	if whole != (rig.Size{}) {
		params = object{"origin": "document", "clip": object{"type": "box", "x": 0, "y": 0, "width": whole.Width, "height": whole.Height}}
	}
	var picture struct{ Data []byte }
	if err := f.inTab(ctx, "browsingContext.captureScreenshot", params, &picture); err != nil {
		return nil, err
	}
	return driver.Decode(picture.Data)
}

func (f *firefox) resize(ctx context.Context, a rig.Action) (shortfall string, err error) {
	touch := object{"contexts": []string{f.tab}, "maxTouchPoints": nil}
	if a.Mobile {
		touch["maxTouchPoints"] = 1
	}
	if f.send(ctx, "emulation.setTouchOverride", touch, nil) != nil && a.Mobile {
		shortfall = "; this Firefox does not emulate touch"
	}
	return shortfall, f.inTab(ctx, "browsingContext.setViewport", object{"viewport": a.Size, "devicePixelRatio": a.Scale}, nil)
}

func (f *firefox) permit(ctx context.Context, origin, name string, allow bool) error {
	return f.send(ctx, "permissions.setPermission", object{"descriptor": object{"name": name}, "state": permissionState(allow), "origin": origin}, nil)
}

// syncConsole makes a round trip to the page, which earlier messages precede.
func (f *firefox) syncConsole(ctx context.Context) error {
	_, err := f.m.state(ctx)
	return err
}
