// Package calls keeps the gate's own records: the outcomes of calls made with
// an idempotency key, and refusals.
package calls

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/call"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// outcomeWait is how long a repeat waits for an outcome that another node may be about to record.
const outcomeWait = 100 * time.Millisecond

// Keys hands out the claims of idempotency keys.
type Keys struct {
	kernel *commands.Kernel
	claims commands.Repository[string, call.Claim]
}

// NewKeys wires the keys.
func NewKeys(k *commands.Kernel) *Keys { return &Keys{k, commands.Own[string](k, call.Events)} }

// Keyed is a call with an idempotency key.
type Keyed struct {
	// By has the same call id each time the key is sent. So after a crash the
	// handler runs again, and each stream that it had reached stays as it is.
	By es.Caller
	// Outcome is set if the call has already succeeded.
	Outcome *call.Completed
	// Replayable is that of the tool.
	Replayable bool

	keys    *Keys
	stream  string
	attempt call.Attempt
}

// Look finds where by.Key stands. It refuses a key held with other arguments.
// A claim in data of format 1 holds plainHash in place of by.ArgsHash.
func (k *Keys) Look(ctx context.Context, by es.Caller, plainHash string) (Keyed, error) {
	c := Keyed{By: by, keys: k, stream: id.Hash(by.Principal(), by.Key), attempt: call.Attempt{ArgsHash: by.ArgsHash}}
	look := func() (settled bool, _ error) {
		err := k.claims.View(ctx, by, c.stream, func(claim call.Claim) error {
			c.Outcome, c.attempt.Releases, settled = claim.Outcome, claim.Releases, !claim.Held || claim.Outcome != nil
			if claim.ArgsHash == plainHash {
				c.attempt.ArgsHash = plainHash
			}
			return claim.Check(c.attempt.ArgsHash)
		})
		return settled, err
	}
	settled, err := look()
	if err == nil && !settled {
		k.kernel.Settle()
		name := k.claims.Stream(by.Workspace, c.stream)
		_, err = k.kernel.Await(ctx, outcomeWait, func(r es.Record) bool { return r.Stream == name }, look)
	}
	c.By.Call = "call_" + id.Hash(string(by.Workspace), c.stream, strconv.Itoa(c.attempt.Releases))
	c.By.Correlation, c.By.Repeatable = c.By.Call, true
	return c, err
}

// Handler runs a call.
type Handler = func(context.Context) (call.Completed, error)

// Run is RunClaimed for a call that does nothing outside the log. The claim shares the commit of the call's first change.
// If that is the only one of a replayable call, the outcome shares the next commit.
func (c Keyed) Run(ctx context.Context, by es.Caller, run Handler) error {
	claim, err := c.keys.claims.Stage(commands.NewStep(by), c.stream, c.attempt.Claim)
	if err != nil || claim == nil {
		return c.RunClaimed(ctx, by, run)
	}
	inner, prelude := commands.WithPrelude(ctx, claim)
	outcome, err := run(inner)
	switch p := prelude.End(); {
	case p.Conflicted:
		return c.RunClaimed(ctx, by, run)
	case !p.Landed && err != nil:
		return err
	case !p.Landed:
		if err := c.record(ctx, by, c.attempt.Claim); err != nil {
			return err
		}
	case err == nil && p.Appends == 1 && c.Replayable:
		c.keys.kernel.Later(ctx, func(ctx context.Context) {
			if err := c.end(eventstore.Unhurried(ctx), by, outcome, nil); err != nil {
				slog.WarnContext(ctx, "a call's outcome was not recorded; a repeat will work it out again", "error", err)
			}
		})
		return nil
	}
	return c.end(ctx, by, outcome, err)
}

// RunClaimed claims the key, runs the call and records its outcome.
func (c Keyed) RunClaimed(ctx context.Context, by es.Caller, run Handler) error {
	if err := c.record(ctx, by, c.attempt.Claim); err != nil {
		return err
	}
	outcome, err := run(ctx)
	return c.end(ctx, by, outcome, err)
}

func refused(err error) bool { return es.CodeOf(err) != "" && !errors.Is(err, es.ErrUnavailable) }

// end records an outcome. A refusal frees the key. Any other failure keeps it, because the call may be half done.
func (c Keyed) end(ctx context.Context, by es.Caller, outcome call.Completed, failure error) error {
	if refused(failure) {
		if err := c.record(ctx, by, c.attempt.End(call.Released{Code: es.CodeOf(failure)})); err != nil {
			return err
		}
	}
	if failure != nil {
		return failure
	}
	// A result too large to keep is worked out again, as after a crash.
	if err := c.record(ctx, by, c.attempt.End(outcome)); !errors.Is(err, es.ErrTooLarge) {
		return err
	}
	return nil
}

// record first tries without a read, since this node has just seen the claim.
func (c Keyed) record(ctx context.Context, by es.Caller, decide commands.Decider[call.Claim]) error {
	by = commands.NewStep(by)
	if staged, err := c.keys.claims.Stage(by, c.stream, decide); err == nil && staged != nil {
		if err := staged.Commit(ctx); !errors.Is(err, eventstore.ErrConflict) {
			return err
		}
	}
	_, err := c.keys.claims.Change(ctx, by, c.stream, decide)
	return err
}
