package browser

import (
	"context"
	"errors"
	"image"
	"image/draw"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/proxy"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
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
	// With "eager", a command sent between a page's parsing and its load event waits out the whole timeout.
	return w.connect(ctx, "normal", object{"proxy": object{"proxyType": "manual", "httpProxy": proxy.Address, "sslProxy": proxy.Address}}, webKitDriver.Path())
}

// step goes through the page, since the driver waits in vain for the load of
// one that comes back from the cache.
func (w *webKit) step(ctx context.Context, direction int) error {
	var from, now pageState
	if err := w.m.call(ctx, "travel", direction, &from.URL); err != nil {
		return err
	}
	// Nothing says that there is no such entry, so the wait is short and may run out.
	moving, cancel := context.WithTimeout(ctx, w.m.Patience(2*time.Second))
	defer cancel()
	_ = driver.Until(moving, w.m.Done(), func() (err error) {
		if now, err = w.m.state(ctx); err == nil && now.URL == from.URL {
			return errors.New("it has not moved")
		}
		return err
	})
	return nil
}

// viewport keeps the page painting, since the driver waits for a frame that a still page never draws.
func (w *webKit) viewport(ctx context.Context) (image.Image, error) {
	if err := w.m.call(ctx, "stir", true, nil); err != nil {
		return nil, err
	}
	var data []byte
	err := w.Get(ctx, "/screenshot", &data)
	_ = w.m.call(ctx, "stir", false, nil) // a page that has left took its animation along
	if err != nil {
		return nil, err
	}
	return driver.Decode(data)
}

// capture scrolls through a whole page, since the driver pictures only the viewport.
func (w *webKit) capture(ctx context.Context, whole rig.Size) (_ image.Image, err error) {
	if whole == (rig.Size{}) {
		return w.viewport(ctx)
	}
	var before, at [2]int
	if err := w.m.call(ctx, "scrollTo", nil, &before); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.m.call(ctx, "scrollTo", before, nil)) }()
	page := image.NewRGBA(image.Rect(0, 0, whole.Width, whole.Height))
	for y := 0; y < whole.Height; y += w.m.size.Height {
		for x := 0; x < whole.Width; x += w.m.size.Width {
			if err := w.m.call(ctx, "scrollTo", [2]int{x, y}, &at); err != nil {
				return nil, err
			}
			part, err := w.viewport(ctx)
			if err != nil {
				return nil, err
			}
			draw.Draw(page, part.Bounds().Add(image.Pt(at[0], at[1])), part, image.Point{}, draw.Src)
		}
	}
	return page, nil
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
