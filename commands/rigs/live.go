package rigs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

const (
	bootLimit   = 3 * time.Minute
	recordLimit = 10 * time.Second
	// watchLease is how long one look counts as watching.
	watchLease = time.Minute
)

// live is a machine on this node, from before its boot until it is gone.
type live struct {
	id        rig.ID
	workspace id.Workspace
	memoryMB  int
	emulated  bool
	// ctx ends when the machine must go.
	ctx    context.Context
	cancel context.CancelFunc
	// booted is closed once machine is set, and gone once the end is recorded.
	booted, gone chan struct{}
	step         atomic.Value
	// used and looked are times in nanoseconds.
	used, looked atomic.Int64

	// turn is held while the machine is driven, and guards what follows.
	turn     chan struct{}
	machine  driver.Machine
	paused   bool
	sequence int
}

func (l *live) system() es.Caller { return commands.System("rigs").In(l.workspace) }

// patience stretches a time limit for a machine that is emulated.
func (l *live) patience(limit time.Duration) time.Duration {
	if l.emulated {
		return driver.EmulationFactor * limit
	}
	return limit
}

func (l *live) watched(now time.Time) bool {
	return now.Sub(time.Unix(0, l.looked.Load())) < watchLease
}

func (l *live) tryTurn() bool {
	select {
	case l.turn <- struct{}{}:
		return true
	default:
		return false
	}
}

func (l *live) endTurn() { <-l.turn }

func (l *live) destroy() {
	l.cancel()
	<-l.gone
}

func (h *Handlers) admit(workspace id.Workspace, key rig.ID, memoryMB int, emulated bool) *live {
	l := &live{
		id: key, workspace: workspace, memoryMB: memoryMB, emulated: emulated,
		booted: make(chan struct{}), gone: make(chan struct{}), turn: make(chan struct{}, 1),
	}
	l.ctx, l.cancel = context.WithCancel(h.alive)
	l.step.Store("starting")
	l.used.Store(h.kernel.Now().UnixNano())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running[key] = l
	return l
}

func (h *Handlers) live(key rig.ID) *live {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.running[key]
}

func (h *Handlers) all() []*live {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.running))
}

// run is a machine's whole life. It returns the failure that ended it, if any.
func (h *Handlers) run(l *live, backend driver.Backend, want rig.Opened) error {
	boot, cancel := context.WithTimeout(l.ctx, l.patience(bootLimit))
	defer cancel()
	machine, err := backend.Open(boot, driver.Order{
		Name: h.node.mark() + string(l.id), Backend: want.Backend, Egress: rig.Egress{Hosts: want.Hosts}, ServerPort: h.node.Port,
		DialRun: func(ctx context.Context, port uint16) (net.Conn, bool) {
			return h.options.DialRun(ctx, l.workspace, want.Space, port)
		},
		Step: func(step string) { l.step.Store(step) },
	})
	if err != nil {
		return fmt.Errorf("%s: %w", l.step.Load(), err)
	}
	defer func() {
		if err := machine.Close(); err != nil {
			slog.Warn("a rig's machine could not be removed", "rig", l.id, "error", err)
		}
	}()
	if _, err := h.rigs.Update(l.ctx, l.system(), l.id, rig.Running{Display: machine.Display().String()}.Decide); err != nil {
		return errors.New("its boot could not be recorded")
	}
	l.machine = machine
	close(l.booted)
	select {
	case <-l.ctx.Done():
		return nil
	case <-machine.Done():
		if knows, ok := machine.(driver.Explainer); ok {
			return errors.New("the machine stopped by itself: " + knows.Cause())
		}
		return errors.New("the machine stopped by itself")
	}
}

func (h *Handlers) finish(l *live, failure error) {
	var end rig.End
	if failure != nil && l.ctx.Err() == nil {
		end.Failure = fmt.Sprintf("%.2000s", strings.ReplaceAll(strings.ToValidUTF8(failure.Error(), ""), "\x00", ""))
	}
	l.cancel()
	ctx, cancel := context.WithTimeout(context.Background(), recordLimit)
	defer cancel()
	// If this fails, the next call to the rig or the next start mends the record.
	if _, err := h.rigs.Update(ctx, l.system(), l.id, end.Decide); err != nil {
		slog.Warn("a rig's end could not be recorded", "rig", l.id, "error", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.running, l.id)
	close(l.gone)
}
