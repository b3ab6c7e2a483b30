package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/feeds"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/feed"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/feedview"
)

// Feeds declares the methods for news feeds.
func Feeds(h *feeds.Handlers, v *feedview.Queries) []mcpapi.Tool {
	add := func(ctx context.Context, by es.Caller, c feed.Added) (feedview.Feed, error) {
		key, err := h.Add(ctx, by, c)
		if err != nil {
			return feedview.Feed{}, err
		}
		return v.Feed(ctx, key)
	}
	turn := func(enabled bool) func(context.Context, es.Caller, feed.ID) (feedview.Feed, error) {
		return func(ctx context.Context, by es.Caller, key feed.ID) (feedview.Feed, error) {
			if err := h.Switch(ctx, by, key, enabled); err != nil {
				return feedview.Feed{}, err
			}
			return v.Feed(ctx, key)
		}
	}
	return []mcpapi.Tool{
		mcpapi.Command(add, mcpapi.Spec{Name: "feed.add", Description: "Subscribe to an RSS or Atom feed, and fetch it.", Reach: mcpapi.Global}),
		mcpapi.Command(h.Import, mcpapi.Spec{Name: "feed.import", Description: "Subscribe to many feeds, without fetching them.", Reach: mcpapi.Global}),
		mcpapi.Query(v.Feeds, mcpapi.Spec{Name: "feed.list", Description: "List the feeds, and how their last fetch went.", Reach: mcpapi.Global}),
		mcpapi.Command(h.Refresh, mcpapi.Spec{Name: "feed.refresh", Description: "Fetch every enabled feed now.", Reach: mcpapi.Global}),
		mcpapi.Command(byID(turn(false)), mcpapi.Spec{Name: "feed.disable", Description: "Stop fetching a feed, and hide its unsaved articles.", Reach: mcpapi.Global}),
		mcpapi.Command(byID(turn(true)), mcpapi.Spec{Name: "feed.enable", Description: "Fetch a disabled feed again.", Reach: mcpapi.Global}),
		mcpapi.Command(byID(h.Remove), mcpapi.Spec{Name: "feed.remove", Description: "Drop a feed and all its articles, saved ones too.", Reach: mcpapi.Global}),
	}
}
