package browser

import (
	"context"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
)

// classic is W3C WebDriver over HTTP, which Chromium and WebKit share.
type classic struct {
	m *machine
	webdriver.Client
}

func (c *classic) connect(ctx context.Context, loadStrategy string, capabilities object, argv ...string) error {
	if err := c.m.Serve(ctx, append(argv, "--port="+driverPort)...); err != nil {
		return err
	}
	c.Client = webdriver.Client{HTTP: c.m.http, URL: "http://" + driverAddress}
	if err := driver.Until(ctx, c.m.Done(), func() error { return c.Get(ctx, "/status", nil) }); err != nil {
		return err
	}
	capabilities["pageLoadStrategy"], capabilities["unhandledPromptBehavior"] = loadStrategy, "accept"
	limit := c.m.Patience(loadLimit).Milliseconds()
	capabilities["timeouts"] = object{"pageLoad": limit, "script": limit}
	return c.Open(ctx, capabilities)
}

func (c *classic) navigate(ctx context.Context, url string) error {
	return c.Post(ctx, "/url", object{"url": url}, nil)
}

func (c *classic) reload(ctx context.Context, _ bool) error { return c.Post(ctx, "/refresh", nil, nil) }

func (c *classic) step(ctx context.Context, direction int) error {
	if direction < 0 {
		return c.Post(ctx, "/back", nil, nil)
	}
	return c.Post(ctx, "/forward", nil, nil)
}

func (c *classic) evaluate(ctx context.Context, expression string) (text string, err error) {
	err = c.Post(ctx, "/execute/sync", object{"script": "return " + expression, "args": []any{}}, &text)
	return text, err
}

func (c *classic) perform(ctx context.Context, input webdriver.Source) error {
	return c.Post(ctx, "/actions", object{"actions": []webdriver.Source{input}}, nil)
}
