package tools

import (
	"context"
	"slices"

	"github.com/wardroom-mcp/wardroom/commands/rigs"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/domain/rig"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/rigview"
)

// Rigs declares the tools that drive browsers, desktops and phones.
func Rigs(h *rigs.Handlers, v *rigview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		rigUse[rig.BrowserUse](h, "browser_use",
			"Drive a throwaway browser: navigate, then extract to read the page, and click or fill by selector. It reaches only the workspace's allowed hosts, and your space's dev servers on localhost."),
		rigUse[rig.ComputerUse](h, "computer_use",
			"Drive a throwaway Linux desktop with a terminal. It reaches only your space's dev servers on localhost. Take a screenshot first. For web pages use browser_use."),
		rigUse[rig.MobileUse](h, "mobile_use",
			"Drive a throwaway Android emulator. ui_dump gives positions to tap. Its network traffic is not filtered.", policy.PackageInstall),
		rigUse[rig.IOSUse](h, "ios_use",
			"Drive a throwaway iOS simulator, in screen points. ui_dump gives positions to tap. Its network traffic is not filtered.", policy.PackageInstall),
		mcpapi.Query(v.List, mcpapi.Spec{
			Name:        "rig_list",
			Role:        mcpapi.Viewer,
			Description: "List the open browsers, desktops and phones, and who has taken one over.",
		}),
		mcpapi.Command(h.Close, mcpapi.Spec{
			Name:        "rig_close",
			Description: "Shut down a rig (a sandbox browser, desktop or phone) and destroy everything on it, once you no longer need it.",
			Actions:     []policy.Action{policy.EnclosureControl},
			Idempotent:  true,
		}),
	}
}

type rigResult struct{ rigs.Result }

func (r rigResult) Images() []mcpapi.Image {
	if r.Picture.Data == nil {
		return nil
	}
	return []mcpapi.Image{{MIMEType: r.Picture.MIMEType, Data: r.Picture.Data}}
}

func rigUse[I rig.Use](h *rigs.Handlers, name, description string, more ...policy.Action) mcpapi.Tool {
	use := func(ctx context.Context, by es.Caller, input I) (rigResult, error) {
		result, err := h.Use(ctx, by, input)
		return rigResult{result}, err
	}
	return mcpapi.Command(use, mcpapi.Spec{
		Name: name, Description: description, OpenWorld: true, SpaceAlias: true,
		Actions: slices.Concat([]policy.Action{policy.EnclosureControl, policy.NetworkEgress, policy.ProcessSpawn}, more),
	})
}
