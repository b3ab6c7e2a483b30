package transport

import (
	"context"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const (
	// bodyShare is how many bytes of a body count as one more request.
	bodyShare = 256 << 10
	// maxBatch bounds the messages of a JSON-RPC batch.
	maxBatch = 32
	// maxSessions bounds the MCP sessions. Further clients are served without one.
	maxSessions = 4096
)

// Limits bound what a node takes on. Past them it refuses at once, since a
// queue would only make every caller wait.
type Limits struct {
	// Requests and Streams may be open at once. One token gets half.
	Requests, Streams int
	// Rate counts a token's request, and past its limit says how long to wait.
	Rate func(context.Context, id.Credential) (time.Duration, error)
	// Refused is told which limit has turned a request away.
	Refused func(limit string)
}

var errRateLimited = es.Refusal("rate_limited", "this token asks too much at once")

// retryLater is a refusal with its Retry-After.
type retryLater struct {
	error
	after time.Duration
}

func (e retryLater) Unwrap() error { return e.error }

// room is a number of places, of which one token may hold a share.
type room struct {
	name        string
	size, share int
	refused     func(limit string)

	mu    sync.Mutex
	taken int
	held  map[id.Credential]int
}

func (r *room) enter(who id.Credential, places int) (leave func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.taken >= r.size:
		r.refused(r.name)
		return nil, es.ErrUnavailable.Withf("this node has too many %s open, and has not begun this one; repeat it", r.name)
	case r.held[who] >= r.share:
		r.refused("token_" + r.name)
		return nil, errRateLimited.Withf("this token may have %d %s open on a node; repeat this one when another has ended", r.share, r.name)
	}
	r.taken, r.held[who] = r.taken+places, r.held[who]+places
	return sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.taken, r.held[who] = r.taken-places, r.held[who]-places; r.held[who] == 0 {
			delete(r.held, who)
		}
	}), nil
}

// admission applies the limits.
type admission struct {
	Limits
	// arrivals are requests whose token is being checked. Operators have rooms of
	// their own, so that waiting calls cannot keep out whoever would answer them.
	arrivals, public           *room
	requests, streams          *room
	operators, operatorStreams *room
}

func newAdmission(l Limits) *admission {
	open := func(name string, size, share int) *room {
		return &room{name: name, size: size, share: max(share, 1), refused: l.Refused, held: map[id.Credential]int{}}
	}
	return &admission{
		Limits: l, arrivals: open("requests", l.Requests, l.Requests), public: open("requests", l.Requests, l.Requests),
		requests: open("requests", l.Requests, l.Requests/2), streams: open("streams", l.Streams, l.Streams/2),
		operators: open("requests", l.Requests, l.Requests), operatorStreams: open("streams", l.Streams, l.Streams),
	}
}

func (a *admission) room(who gate.Identity, stream bool) *room {
	switch operator := answers(who); {
	case operator && stream:
		return a.operatorStreams
	case operator:
		return a.operators
	case stream:
		return a.streams
	}
	return a.requests
}

// answers reports whether somebody could answer a waiting call.
func answers(who gate.Identity) bool { return who.Roles.Highest().AtLeast(person.Approver) }

// admit gives a request its places, and counts it towards its token's rate.
func (a *admission) admit(ctx context.Context, who gate.Identity, stream bool, places int) (leave func(), err error) {
	if leave, err = a.room(who, stream).enter(who.Credential, places); err != nil || answers(who) {
		return leave, err
	}
	wait, err := a.Rate(ctx, who.Credential)
	if err == nil && wait == 0 {
		return leave, nil
	}
	if leave(); err != nil {
		return nil, gate.Conceal(ctx, "admit", err)
	}
	a.Refused("rate")
	return nil, retryLater{errRateLimited.Withf("this token has used up its requests for the minute; repeat this one in %.0f s", math.Ceil(wait.Seconds())), wait}
}

// admitAll admits the further messages of a batch, which run beside the first.
func (a *admission) admitAll(ctx context.Context, who gate.Identity, messages int) (leave func(), err error) {
	if messages > maxBatch {
		return nil, es.ErrTooLarge.Withf("a batch may have %d messages, not %d", maxBatch, messages)
	}
	var entered []func()
	leave = func() {
		for _, leave := range entered {
			leave()
		}
	}
	for range messages - 1 {
		one, err := a.admit(ctx, who, false, 1)
		if err != nil {
			leave()
			return nil, err
		}
		entered = append(entered, one)
	}
	return leave, nil
}

// placesFor makes large bodies count for their memory.
func placesFor(r *http.Request) int {
	if r.ContentLength < 0 {
		return 1 + maxBody/bodyShare
	}
	return 1 + int(min(r.ContentLength, maxBody)/bodyShare)
}
