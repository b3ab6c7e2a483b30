package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

const (
	// keptHot is how many items an agent has after consolidation, and maxHot before it.
	keptHot = 50
	maxHot  = 1000
	// maxTTLHours is a century, which keeps the arithmetic in range.
	maxTTLHours = 876000
)

// ErrHotFull refuses an item for which there is no room.
var ErrHotFull = es.Refusal("hot_memory_full", "you have 1,000 hot items; call consolidate_memory, then repeat this call")

// HotEvents is the catalog of Hot, which is keyed by its agent.
var HotEvents = es.NewCatalog[Hot]("hot_memory", ItemRemembered{}, ItemsReleased{})

// Hot is an agent's short-term items, oldest first.
type Hot struct{ Items []Item }

// Item is one of them.
type Item struct {
	ID         ItemID    `json:"item_id"`
	Content    string    `json:"content"`
	Type       Type      `json:"memory_type"`
	Session    string    `json:"session_id,omitempty"`
	Importance float64   `json:"importance"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
}

func (i Item) expired(now time.Time) bool { return !i.ExpiresAt.IsZero() && !i.ExpiresAt.After(now) }

// Events of Hot.
type (
	ItemRemembered struct{ Item }
	ItemsReleased  struct {
		Expired  []ItemID `json:"expired,omitempty"`
		Promoted []ItemID `json:"promoted,omitempty"`
		Evicted  []ItemID `json:"evicted,omitempty"`
	}
)

func (ItemRemembered) EventType() string         { return "HotItemRemembered" }
func (e ItemRemembered) Apply(h *Hot, _ es.Meta) { h.Items = append(h.Items, e.Item) }

func (ItemsReleased) EventType() string { return "HotItemsReleased" }
func (e ItemsReleased) Apply(h *Hot, _ es.Meta) {
	gone := slices.Concat(e.Expired, e.Promoted, e.Evicted)
	h.Items = slices.DeleteFunc(h.Items, func(i Item) bool { return slices.Contains(gone, i.ID) })
}

// Remember is the input of remember.
type Remember struct {
	AgentID    id.Agent `json:"agent_id" as:"actor"`
	Content    string   `json:"content" max:"16384"`
	Type       string   `json:"memory_type,omitempty" max:"100" default:"fact" jsonschema:"fact, decision, preference, goal, instruction and learning last; context, event and error do not."`
	Session    string   `json:"session_id,omitempty" max:"200"`
	Importance float64  `json:"importance,omitempty" default:"0.5" clamp:"0,1"`
	TTLHours   *float64 `json:"ttl_hours,omitempty"`
	Extract    bool     `json:"extract,omitempty" default:"false" jsonschema:"Also store first-person statements as facts now."`
}

// Item returns what is to be remembered, or refuses it.
func (c Remember) Item(key ItemID, now time.Time) (Item, error) {
	content, err := text("content", c.Content, maxText)
	item := Item{ID: key, Content: content, Type: Type(normal(c.Type)).nature().name, Session: c.Session, Importance: c.Importance}
	if c.TTLHours != nil {
		if *c.TTLHours <= 0 {
			return item, es.ErrInvalid.Withf("ttl_hours must be above 0; leave it out for an item that does not expire")
		}
		item.ExpiresAt = now.Add(time.Duration(min(*c.TTLHours, maxTTLHours) * float64(time.Hour)))
	}
	return item, err
}

// Add is the decider that stores the item.
func (i Item) Add(h Hot) ([]es.Event[Hot], error) {
	if len(h.Items) >= maxHot {
		return nil, ErrHotFull
	}
	return []es.Event[Hot]{ItemRemembered{i}}, nil
}

// Due returns how many items have not expired, and those of them that should become facts.
func (h Hot) Due(now time.Time) (live int, due []Item) {
	for _, i := range h.Items {
		if !i.expired(now) {
			if live++; i.Type.nature().promotable && normal(i.Content) != "" {
				due = append(due, i)
			}
		}
	}
	return live, due
}

// Fact is the proposal that promotes the item.
func (i Item) Fact(agent id.Agent) Propose {
	topic := i.Session
	if normal(topic) == "" {
		topic = "agent " + string(agent[:min(len(agent), 8)])
	}
	return Propose{
		Filing: Filing{Domain: "working-memory"}, Topic: topic, Content: i.Content,
		Confidence: i.Importance, Veracity: Inferred, AgentID: agent, Type: i.Type,
	}
}

// Release is the decider that ends a consolidation. It evicts the least
// important items first, and never one that is yet to become a fact.
func Release(promoted []ItemID, now time.Time) func(Hot) ([]es.Event[Hot], error) {
	return func(h Hot) ([]es.Event[Hot], error) {
		var e ItemsReleased
		var staying []Item
		for _, i := range h.Items {
			switch {
			case slices.Contains(promoted, i.ID):
				e.Promoted = append(e.Promoted, i.ID)
			case i.expired(now):
				e.Expired = append(e.Expired, i.ID)
			case !i.Type.nature().promotable || normal(i.Content) == "":
				staying = append(staying, i)
			}
		}
		slices.SortStableFunc(staying, func(a, b Item) int { return cmp.Compare(a.Importance, b.Importance) })
		for _, i := range staying[:max(len(staying)-keptHot, 0)] {
			e.Evicted = append(e.Evicted, i.ID)
		}
		if len(e.Promoted)+len(e.Expired)+len(e.Evicted) == 0 {
			return nil, nil
		}
		return []es.Event[Hot]{e}, nil
	}
}
