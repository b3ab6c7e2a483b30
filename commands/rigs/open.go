package rigs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/rig"
	"github.com/wardroom-mcp/wardroom/domain/space"
)

var (
	errUnavailable = es.Refusal("rig_unavailable", "this host cannot run that rig")
	errNoRoom      = es.Refusal("rig_capacity", "the rigs' memory is used up by rigs that are busy, held or watched; close one, or repeat the call later")
	errSlotTaken   = errors.New("another node has filled the slot")
)

// find returns the rig that a call means, and whether it had to be opened.
func (h *Handlers) find(ctx context.Context, by es.Caller, t rig.Target, kind rig.Kind) (r rig.Rig, opened bool, err error) {
	if t.RigID != "" {
		if r, err = h.reach(ctx, by, t.RigID); err == nil && r.Surface != kind.Surface {
			err = about(r, es.ErrInvalid.Withf("rig_id must be a %s rig; leave it out to get one", kind.Surface))
		}
		return r, false, err
	}
	want := rig.Opened{Kind: kind, Space: t.SpaceID}
	if want.Space == "" {
		want.Owner = by.Principal()
	}
	if err := cmp.Or(rig.Rig{Opened: want}.Reachable(by), h.inSpace(ctx, by, want.Space, space.Space.Accepts)); err != nil {
		return r, false, err
	}
	slot := id.Hash(string(want.Space), want.Owner, string(kind.Surface), string(kind.Engine))
	if r, err = h.inSlot(ctx, by, slot); err != nil || h.reusable(r) {
		return r, false, err
	}
	h.opening.Lock()
	defer h.opening.Unlock()
	for {
		if r, err = h.inSlot(ctx, by, slot); err != nil || h.reusable(r) {
			return r, false, err
		}
		before := r.ID
		r, err = h.open(ctx, by, want, func(key rig.ID) error {
			_, err := h.slots.Change(ctx, commands.NewStep(by), slot, func(s rig.Slot) ([]es.Event[rig.Slot], error) {
				if s.Rig != before {
					return nil, errSlotTaken
				}
				return []es.Event[rig.Slot]{rig.Assigned{Rig: key}}, nil
			})
			return err
		})
		if !errors.Is(err, errSlotTaken) {
			return r, true, err
		}
	}
}

// reusable keeps a failed rig in its slot until one caller has heard the cause.
func (h *Handlers) reusable(r rig.Rig) bool {
	if r.Status == rig.StatusFailed {
		return !r.Reported
	}
	return r.ID != "" && !r.Status.Ending() && h.kernel.Now().Sub(r.CreatedAt) < rig.Lifetime
}

func (h *Handlers) inSlot(ctx context.Context, by es.Caller, slot string) (rig.Rig, error) {
	var key rig.ID
	if err := h.slots.Recent(ctx, by, slot, func(s rig.Slot) error { key = s.Rig; return nil }); err != nil || key == "" {
		return rig.Rig{}, err
	}
	return h.recent(ctx, by, key)
}

// Open is the input of rig.open.
type Open struct {
	Surface rig.Surface `json:"surface"`
	Engine  rig.Engine  `json:"engine,omitempty" default:"chromium"`
	SpaceID id.Space    `json:"space_id,omitempty"`
}

// Open starts an extra rig, which calls reach only by its id.
func (h *Handlers) Open(ctx context.Context, by es.Caller, c Open) (State, error) {
	if c.Surface != rig.Browser {
		c.Engine = ""
	}
	if err := h.inSpace(ctx, by, c.SpaceID, space.Space.Accepts); err != nil {
		return State{}, err
	}
	h.opening.Lock()
	defer h.opening.Unlock()
	return stateOf(h.open(ctx, by, rig.Opened{Kind: rig.Kind{Surface: c.Surface, Engine: c.Engine}, Space: c.SpaceID}, func(rig.ID) error { return nil }))
}

// Probes says what this node would run for each kind of rig, or what it lacks.
func (h *Handlers) Probes(ctx context.Context) (all []driver.Probe) {
	for _, backend := range h.options.Backends {
		all = append(all, backend.Probe(ctx))
	}
	return all
}

// open records a rig and, if claim agrees, boots it. It needs the opening lock.
func (h *Handlers) open(ctx context.Context, by es.Caller, want rig.Opened, claim func(rig.ID) error) (r rig.Rig, err error) {
	i := slices.IndexFunc(h.options.Backends, func(b driver.Backend) bool { return b.Kind() == want.Kind })
	if i < 0 {
		return r, errUnavailable
	}
	backend := h.options.Backends[i]
	probe := backend.Probe(ctx)
	if !probe.Available {
		return r, errUnavailable.Withf("this host cannot run a %s rig, and nothing was done. For the operator: %s",
			cmp.Or(string(want.Engine), string(want.Surface)), probe.InstallHint)
	}
	want.Backend, want.Accelerated, want.Node, want.NodeURL = probe.Backend, probe.Accelerated, h.node.ID, h.node.URL
	if want.Surface == rig.Browser {
		egress, err := h.Egress(ctx, by, struct{}{})
		if err != nil {
			return r, err
		}
		want.Hosts = egress.Hosts
	}
	if err := h.makeRoom(ctx, want.Surface.MemoryMB()); err != nil {
		return r, err
	}
	by = commands.NewStep(by)
	l := h.admit(by.Workspace, es.NewID[rig.ID](by), want.Surface.MemoryMB(), probe.Emulated)
	if r, err = h.rigs.Create(ctx, by, l.id, func(rig.Rig) ([]rig.Event, error) { return []rig.Event{want}, nil }); err == nil {
		err = claim(l.id)
	}
	if err != nil {
		h.finish(l, errors.New("it was not needed, or could not be recorded"))
		return r, err
	}
	go func() { h.finish(l, h.run(l, backend, want)) }()
	return r, nil
}

// makeRoom closes the least recently used rigs that nobody needs. It closes
// none if that would not be enough.
func (h *Handlers) makeRoom(ctx context.Context, neededMB int) error {
	if neededMB > h.options.MemoryMB {
		return errNoRoom.Withf("this rig needs %d MB, and the server's --rig-memory is %d", neededMB, h.options.MemoryMB)
	}
	neededMB -= h.options.MemoryMB
	all := h.all()
	for _, l := range all {
		neededMB += l.memoryMB
	}
	slices.SortFunc(all, func(a, b *live) int { return cmp.Compare(a.used.Load(), b.used.Load()) })
	var spare []*live
	for _, l := range all {
		if neededMB <= 0 {
			break
		}
		r, err := h.rigs.Load(ctx, l.system(), l.id)
		if err != nil {
			return err
		}
		if r.Holder == "" && r.Status != rig.Provisioning && !l.watched(h.kernel.Now()) && l.tryTurn() {
			defer l.endTurn()
			spare, neededMB = append(spare, l), neededMB-l.memoryMB
		}
	}
	if neededMB > 0 {
		return errNoRoom
	}
	for _, l := range spare {
		r, err := h.rigs.Update(ctx, l.system(), l.id, rig.Evict)
		if err != nil {
			return err
		}
		if !r.Status.Ending() {
			return errNoRoom
		}
		l.destroy()
	}
	return nil
}
