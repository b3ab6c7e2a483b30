package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/browser"
	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	rigs "github.com/wardroom-mcp/wardroom/domain/rig"
)

// browserClicks compares a click through browser_use with the same pointer
// actions sent straight to the driver of a second browser.
func browserClicks(ctx context.Context, r *rig) ([]comparison, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, listener.Close)
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { //nolint:errcheck // ends by Close
		fmt.Fprint(w, `<!doctype html><button style="width: 200px; height: 100px" onclick="this.textContent++">0</button>`)
	}))
	page, hosts := "http://"+listener.Addr().String(), rigs.Egress{Hosts: []string{"127.0.0.1"}}
	if err := r.server.Call(ctx, "rig.allow", hosts, nil); err != nil {
		return nil, err
	}
	if err := compareBackends(ctx, r, page, hosts); err != nil {
		return nil, err
	}
	var rows []comparison
	for _, engine := range []rigs.Engine{rigs.Chromium, rigs.Firefox, rigs.WebKit} {
		if !r.options.wants("rigs", "click_"+string(engine)) && len(r.tables) > 0 {
			continue
		}
		open := map[string]string{"engine": string(engine), "action": "navigate", "url": page}
		for err = r.client.Tool(ctx, "browser_use", open, nil); remote.Code(err) == "rig_booting"; {
			err = r.client.Tool(ctx, "browser_use", open, nil)
		}
		if err != nil {
			return nil, err
		}
		backend := browser.Backend{Engine: engine}
		direct, err := backend.Open(ctx, directOrder(ctx, backend, hosts))
		if err != nil {
			return nil, err
		}
		r.closers = append(r.closers, direct.Close)
		if _, err := direct.Act(ctx, rigs.Action{Verb: "navigate", URL: page}); err != nil {
			return nil, err
		}
		click := r.tool("browser_use", func(body []byte, _ int64) []byte {
			return fmt.Appendf(body, `{"engine":%q,"action":"click","coordinate":[50,50]}`, engine)
		})
		rows = append(rows, comparison{"click_" + string(engine), 1, click, func(ctx context.Context, _ int, d time.Duration) (sample, error) {
			start, clicks := time.Now(), 0.0
			for ; time.Since(start) < d; clicks++ {
				if err := browser.RawClick(ctx, direct, rigs.Point{50, 50}); err != nil {
					return sample{}, err
				}
			}
			return sample{Rate: clicks / time.Since(start).Seconds()}, nil
		}, "the driver alone"})
	}
	return rows, nil
}
