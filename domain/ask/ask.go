// Package ask holds the questions that agents wait on. A workspace's asks share
// one stream, so that two agents who ask each other at once cannot both succeed.
package ask

import (
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/peer"
	"github.com/wardroom-mcp/wardroom/domain/wake"
)

// Key is the key of a workspace's one Board.
const Key = "all"

// Events is the catalog of a Board.
var Events = es.NewCatalog[Board]("asks", Opened{}, Answered{}, Expired{}, wake.In[Board]{})

// Event is an event of a Board.
type Event = es.Event[Board]

// Board is a workspace's asks. An ask has the id of its question.
type Board struct {
	// Open is oldest first.
	Open []Ask
	// Replies leads from a question to its answer.
	Replies map[id.Message]id.Message
}

// Ask is one open question.
type Ask struct {
	Opened
	At time.Time
}

// Events of a Board.
type (
	// Opened is also the question's message.
	Opened struct {
		Question message.Message `json:"question"`
		From     id.Agent        `json:"from_agent_id"`
		To       id.Agent        `json:"to_agent_id"`
		// Run is the one that waits, if the server launched the asker.
		Run      id.Run    `json:"run_id,omitempty"`
		Deadline time.Time `json:"deadline"`
		// Depth and Chain are the hop's, which further hops build on.
		Depth int        `json:"depth"`
		Chain []id.Agent `json:"chain"`
	}
	Answered struct {
		Question id.Message `json:"question_id"`
		Reply    id.Message `json:"reply_id"`
	}
	Expired struct {
		Question id.Message `json:"question_id"`
	}
)

func (Opened) EventType() string           { return "AskOpened" }
func (e Opened) Apply(b *Board, m es.Meta) { b.Open = append(b.Open, Ask{e, m.At}) }
func (e Opened) Notice() message.Message   { return e.Question }

func (Answered) EventType() string { return "AskAnswered" }
func (e Answered) Apply(b *Board, m es.Meta) {
	Expired{e.Question}.Apply(b, m)
	if b.Replies == nil {
		b.Replies = map[id.Message]id.Message{}
	}
	b.Replies[e.Question] = e.Reply
}

func (Expired) EventType() string { return "AskExpired" }
func (e Expired) Apply(b *Board, _ es.Meta) {
	b.Open = slices.DeleteFunc(b.Open, func(a Ask) bool { return a.Question.ID == e.Question })
}

// Find returns the oldest ask that is open at a time and matches.
func (b Board) Find(at time.Time, match func(Ask) bool) (Ask, bool) {
	for _, a := range b.Open {
		if a.Deadline.After(at) && match(a) {
			return a, true
		}
	}
	return Ask{}, false
}

// Extend adds to a hop everyone who waits on its caller, and their hops.
func (b Board) Extend(hop peer.Hop, now time.Time) peer.Hop {
	seen := map[id.Agent]int{}
	var waiting []id.Agent
	var depth func(id.Agent) int
	depth = func(agent id.Agent) int {
		if known, ok := seen[agent]; ok {
			return known
		}
		seen[agent] = 0
		for _, a := range b.Open {
			if a.To == agent && a.Deadline.After(now) {
				seen[agent] = max(seen[agent], a.Depth, depth(a.From)+1)
				waiting = append(waiting, a.Chain...)
			}
		}
		return seen[agent]
	}
	hop.Depth = max(hop.Depth, depth(hop.From)+1)
	hop.Chain = slices.Concat(waiting, hop.Chain)
	return hop
}

// Open puts a question and wakes its recipient, if Guard lets the hop pass.
type Open struct {
	Question message.Message
	Run      id.Run
	Hop      peer.Hop
	Guard    func(peer.Hop) error
	Now      time.Time
	Timeout  time.Duration
}

func (c Open) Decide(b Board) ([]Event, error) {
	hop, q := b.Extend(c.Hop, c.Now), c.Question
	if err := c.Guard(hop); err != nil {
		return nil, err
	}
	return []Event{
		Opened{q, hop.From, hop.To, c.Run, c.Now.Add(c.Timeout), hop.Depth, hop.Path()},
		wake.In[Board]{Requested: wake.Requested{Agent: hop.To, Space: q.Space, Conversation: q.Conversation, Reason: wake.UserMessage, Message: q.ID}},
	}, nil
}

// Answer gives a message to the oldest ask that it can answer, if there is one.
type Answer struct {
	Reply message.Message
	At    time.Time
	// Only is the message that woke the replying run. Such a run has seen no
	// later question, so it answers no other.
	Only id.Message
}

func (c Answer) Decide(b Board) ([]Event, error) {
	a, ok := b.Find(c.At, func(a Ask) bool {
		return a.Question.Space == c.Reply.Space && string(a.To) == c.Reply.SenderID && !a.At.After(c.At) &&
			(c.Only == "" || c.Only == a.Question.ID)
	})
	if !ok {
		return nil, nil
	}
	return []Event{Answered{a.Question.ID, c.Reply.ID}}, nil
}

// Decide closes an ask that is still open.
func (e Expired) Decide(b Board) ([]Event, error) {
	if !slices.ContainsFunc(b.Open, func(a Ask) bool { return a.Question.ID == e.Question }) {
		return nil, nil
	}
	return []Event{e}, nil
}
