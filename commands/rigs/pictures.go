package rigs

import (
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// keptPictures is how many rigs' last screenshots a node holds. They may show secrets, so they stay in memory.
const keptPictures = 32

// Screenshot is a picture and when it was taken.
type Screenshot struct {
	Picture
	At time.Time `json:"at"`
}

func (h *Handlers) keep(key rig.ID, p Picture) {
	if p.Data != nil {
		h.pictures.Add(key, Screenshot{p, h.kernel.Now().UTC()})
	}
}

// LastPicture returns the last screenshot that anyone took of a rig, which it leaves asleep or closed.
func (h *Handlers) LastPicture(ctx context.Context, by es.Caller, c One) (Screenshot, error) {
	r, err := h.reach(ctx, by, c.ID)
	if err != nil {
		return Screenshot{}, err
	}
	last, ok := h.pictures.Peek(r.ID)
	if !ok {
		return last, es.ErrNotFound.Withf("this node has no screenshot of %s", r.ID)
	}
	return last, nil
}
