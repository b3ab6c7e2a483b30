package app

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/spf13/pflag"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/inboxes"
	"github.com/wardroom-mcp/wardroom/commands/notify"
	"github.com/wardroom-mcp/wardroom/commands/reservations"
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/mcpapi/briefing"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

// TeamworkToolset is opt-in, and `wardroom connect` opts in.
const TeamworkToolset = "teamwork"

// An agent may well think, edit and run tests for this long without a call.
const defaultClaimLease = 30 * time.Minute

// TeamworkConfig is the part of Config for claims and the outbound webhook.
type TeamworkConfig struct {
	ClaimLease time.Duration
	Notify     notify.Webhook
}

func (c *TeamworkConfig) flags(f *pflag.FlagSet) {
	f.DurationVar(&c.ClaimLease, "claim-lease", defaultClaimLease, "how long an agent may make no call before its claims lapse")
	f.StringVar(&c.Notify.URL, "notify-url", "", "webhook to tell when something needs a person")
	f.StringVar(&c.Notify.Secret, "notify-secret", "", "secret that signs its requests; prefer its variable")
}

func (c *TeamworkConfig) check() error {
	if c.ClaimLease != 0 && c.ClaimLease < time.Second {
		return errors.New("--claim-lease must be at least 1s")
	}
	return c.Notify.Check()
}

func wireTeamwork(w *wiring) {
	work, spaces := ticketview.New(w.models), spaceview.New(w.models)
	leases := tickets.NewLeases(w.kernel, cmp.Or(w.config.Teamwork.ClaimLease, defaultClaimLease))
	claims := w.tickets.Claims(work, leases)
	w.gate.Seen = leases.Renew
	w.services = append(w.services, func(ctx context.Context, _ *Server) (func(), error) {
		var sweeping sync.WaitGroup
		sweeping.Go(func() { claims.Sweep(ctx) })
		return sweeping.Wait, nil
	})

	hook, files := &w.config.Teamwork.Notify, reservations.New(w.kernel)
	w.reactors = append(w.reactors, hook.Reactor())
	river.AddWorker(w.workers, river.WorkFunc(hook.Deliver))

	w.tools.Add(TeamworkToolset, tools.Teamwork(w.kernel, claims, briefing.Sources{
		Roster: commands.NewRoster(w.kernel), Tickets: work, Reservations: files,
		Spaces: spaces, Inboxes: inboxes.New(w.kernel, spaces), Memory: w.briefer,
	})...)
	w.methods.Add(TeamworkToolset, operator.Teamwork(files, hook)...)
}
