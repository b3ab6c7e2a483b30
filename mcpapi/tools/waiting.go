package tools

import (
	"bytes"
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
)

type awaitedMessages struct {
	spaceview.MessageFilter
	Wait int `json:"wait_seconds,omitempty" clamp:"0,50" jsonschema:"If there is none, wait this long for one."`
}

// awaitMessages is get_messages, which can wait for the next.
func awaitMessages(k *commands.Kernel, v *spaceview.Queries) mcpapi.Handler[awaitedMessages, spaceview.MessageList] {
	return func(ctx context.Context, by es.Caller, in awaitedMessages) (list spaceview.MessageList, err error) {
		// Many events show as messages, and each names its space.
		space := []byte(in.SpaceID)
		about := func(r es.Record) bool { return r.Workspace == by.Workspace && bytes.Contains(r.Data, space) }
		_, err = k.Await(ctx, time.Duration(in.Wait)*time.Second, about, func() (_ bool, err error) {
			list, err = v.GetMessages(ctx, by, in.MessageFilter)
			return list.Count > 0, err
		})
		return list, err
	}
}
