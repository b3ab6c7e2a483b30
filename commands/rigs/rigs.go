// Package rigs runs the one lifecycle of every rig: open, reuse, park, reap and
// take-over. Its backends are in adapters/rigs.
package rigs

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/rig"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
)

// Options are a node's settings.
type Options struct {
	Backends []driver.Backend
	// MemoryMB is shared by all rigs of the node.
	MemoryMB int
	// BootWait is how long a call waits for a boot before it must be repeated.
	BootWait time.Duration
	// Tick is how often the time limits are checked.
	Tick time.Duration
	// Roots returns the folders that the caller's workspace may install from.
	Roots func(context.Context, es.Caller) ([]string, error)
	Apps  Apps
	// DialRun connects to a port of a space's run on this node, if one listens there.
	DialRun func(ctx context.Context, w id.Workspace, s id.Space, port uint16) (net.Conn, bool)
	// Unfinished finds the records that a node has left open.
	Unfinished func(ctx context.Context, node string) (map[rig.ID]id.Workspace, error)
}

// Handlers are the family's commands.
type Handlers struct {
	options    Options
	kernel     *commands.Kernel
	roster     commands.Roster
	rigs       commands.Repository[rig.ID, rig.Rig]
	slots      commands.Repository[string, rig.Slot]
	acts       commands.Repository[string, rig.Act]
	egress     commands.Repository[string, rig.Egress]
	spaces     commands.Reader[id.Space, space.Space]
	workspaces commands.Reader[id.Workspace, workspace.Workspace]

	node  Node
	alive context.Context
	// opening makes reserving memory and filling a slot one step.
	opening sync.Mutex
	mu      sync.Mutex
	running map[rig.ID]*live

	pictures *lru.Cache[rig.ID, Screenshot]
}

// New wires the handlers. Every rig closes when alive ends.
func New(alive context.Context, k *commands.Kernel, node Node, options Options) *Handlers {
	pictures, _ := lru.New[rig.ID, Screenshot](keptPictures) // fails only for a size below 1
	return &Handlers{
		alive:      alive,
		node:       node,
		options:    options,
		kernel:     k,
		roster:     commands.NewRoster(k),
		rigs:       commands.Own[rig.ID](k, rig.Events),
		slots:      commands.Own[string](k, rig.SlotEvents),
		acts:       commands.Own[string](k, rig.ActEvents),
		egress:     commands.Own[string](k, rig.EgressEvents),
		spaces:     commands.Read[id.Space](k, space.Events),
		workspaces: commands.Read[id.Workspace](k, workspace.Events),
		running:    map[rig.ID]*live{},
		pictures:   pictures,
	}
}

// State is the answer about one rig.
type State struct {
	RigID        rig.ID     `json:"rig_id"`
	Status       rig.Status `json:"status"`
	ControlledBy string     `json:"controlled_by,omitempty"`
}

func stateOf(r rig.Rig, err error) (State, error) { return State{r.ID, r.Status, r.Holder}, err }

// about names the rig in an error.
func about(r rig.Rig, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("rig %s (%s) — %w", r.ID, r.Surface, err)
}

// reach returns a rig that the caller may use.
func (h *Handlers) reach(ctx context.Context, by es.Caller, key rig.ID) (r rig.Rig, err error) {
	if r, err = h.recent(ctx, by, key); err != nil {
		return r, err
	}
	if err := r.Reachable(by); err != nil {
		return r, about(r, err)
	}
	return r, h.inSpace(ctx, by, r.Space, space.Space.Admits)
}

func (h *Handlers) recent(ctx context.Context, by es.Caller, key rig.ID) (r rig.Rig, err error) {
	err = h.rigs.Recent(ctx, by, key, func(current rig.Rig) error {
		if r = current; r.ID == "" {
			return es.NotFound("rig", key)
		}
		return nil
	})
	return r, err
}

func (h *Handlers) inSpace(ctx context.Context, by es.Caller, key id.Space, check func(space.Space, es.Actor) error) error {
	if key == "" {
		return nil
	}
	return h.spaces.Recent(ctx, by, key, func(s space.Space) error {
		if s.ID == "" {
			return es.NotFound("space", key)
		}
		return check(s, by.Actor)
	})
}

// closeWait is how long another node gets to destroy its machine.
const closeWait = 5 * time.Second

// Close destroys a rig's machine, and keeps its record.
func (h *Handlers) Close(ctx context.Context, by es.Caller, c rig.Close) (State, error) {
	r, err := h.reach(ctx, by, c.RigID)
	if err != nil {
		return State{}, err
	}
	c.By = by.Actor
	if _, err := h.rigs.Update(ctx, by, r.ID, c.Decide); err != nil {
		return State{}, about(r, err)
	}
	if l := h.live(r.ID); l != nil {
		l.destroy()
	} else if r.Node != h.node.ID {
		stream := h.rigs.Stream(by.Workspace, r.ID)
		// If that node is down, its machines went with it.
		_, err = h.kernel.Await(ctx, closeWait, func(e es.Record) bool { return e.Stream == stream }, func() (bool, error) {
			r, err := h.rigs.Load(ctx, by, r.ID)
			return r.Status.Finished(), err
		})
		if err != nil {
			return State{}, err
		}
	}
	_, err = h.rigs.Update(ctx, by.Step("end"), r.ID, rig.End{}.Decide)
	return State{RigID: r.ID, Status: rig.StatusClosed}, err
}

// One names a rig for an operator's method.
type One struct {
	ID rig.ID `json:"id"`
}

// Take is the input of rig.take.
type Take struct {
	One
	AgentID id.Agent `json:"agent_id,omitempty" jsonschema:"Give control to this agent instead of yourself."`
}

// Take starts a take-over, during which others can only look.
func (h *Handlers) Take(ctx context.Context, by es.Caller, c Take) (State, error) {
	holder := by.Actor
	if c.AgentID != "" {
		if _, err := h.roster.Agent(ctx, by, c.AgentID); err != nil {
			return State{}, err
		}
		holder = es.Actor{Role: es.RoleAgent, Agent: c.AgentID}
	}
	return stateOf(h.rigs.Update(ctx, by, c.ID, rig.ControlChanged{Holder: rig.HolderOf(holder)}.Decide))
}

// Release ends a take-over.
func (h *Handlers) Release(ctx context.Context, by es.Caller, c One) (State, error) {
	return stateOf(h.rigs.Update(ctx, by, c.ID, rig.ControlChanged{}.Decide))
}

// SetEgress replaces the workspace's allowlist.
func (h *Handlers) SetEgress(ctx context.Context, by es.Caller, c rig.SetEgress) (rig.Egress, error) {
	if _, err := h.egress.Change(ctx, by, rig.EgressKey, c.Decide); err != nil {
		return rig.Egress{}, err
	}
	return h.Egress(ctx, by, struct{}{})
}

// Egress returns the workspace's allowlist.
func (h *Handlers) Egress(ctx context.Context, by es.Caller, _ struct{}) (list rig.Egress, err error) {
	err = h.egress.View(ctx, by, rig.EgressKey, func(e rig.Egress) error {
		list.Hosts = append([]string{}, e.Hosts...)
		return nil
	})
	return list, err
}
