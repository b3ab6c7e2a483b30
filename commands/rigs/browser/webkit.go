package browser

import (
	"context"
	"errors"
	"net/url"

	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/commands/rigs/guest"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

var webKitDriver = guest.Need{Names: "WebKitWebDriver", Package: "webkit2gtk-driver"}

// webKit is WebKitGTK's MiniBrowser, which needs a display.
type webKit struct{ classic }

func (w *webKit) start(ctx context.Context) error {
	// The screen leaves room for the window's own bars.
	if err := w.m.StartX(ctx, rig.Size{Width: rig.MaxDisplay.Width + 100, Height: rig.MaxDisplay.Height + 200}); err != nil {
		return err
	}
	return w.connect(ctx, object{"proxy": object{"proxyType": "manual", "httpProxy": proxyAddress, "sslProxy": proxyAddress}}, webKitDriver.Path())
}

func (w *webKit) capture(ctx context.Context, whole rig.Size) (data []byte, err error) {
	path := "/screenshot"
	if whole != (rig.Size{}) {
		var root map[string]string
		if err := w.Post(ctx, "/element", object{"using": "css selector", "value": ":root"}, &root); err != nil {
			return nil, err
		}
		for _, reference := range root {
			path = "/element/" + url.PathEscape(reference) + "/screenshot"
		}
	}
	err = w.Get(ctx, path, &data)
	return data, err
}

// resize changes the window by as much as the viewport is off, until it fits.
func (w *webKit) resize(ctx context.Context, a rig.Action) (shortfall string, err error) {
	if a.Mobile || a.Scale != 1 {
		shortfall = "; WebKit emulates neither touch nor a scale factor"
	}
	var frame, inner rig.Size
	if err := errors.Join(w.Get(ctx, "/window/rect", &frame), w.m.call(ctx, "size", nil, &inner)); err != nil {
		return "", err
	}
	rect := object{"x": 0, "y": 0, "width": a.Size.Width + frame.Width - inner.Width, "height": a.Size.Height + frame.Height - inner.Height}
	if err := w.Post(ctx, "/window/rect", rect, nil); err != nil {
		return "", err
	}
	return shortfall, driver.Until(ctx, w.m.Done(), func() error {
		if err := w.m.call(ctx, "size", nil, &inner); err != nil || inner == a.Size {
			return err
		}
		return errors.New("the viewport stays at " + inner.String())
	})
}

// permit has no command to send: only the page's own request is answered.
func (*webKit) permit(context.Context, string, string, bool) error { return nil }

func (w *webKit) syncConsole(ctx context.Context) error {
	_, err := w.m.state(ctx)
	return err
}
