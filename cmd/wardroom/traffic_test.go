package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
)

// bodyMark is in every revision's body, and in nothing else that Postgres is sent.
const bodyMark = "BODY:"

type retitle struct {
	Ticket string `json:"ticket_id"`
	Title  string `json:"title,omitempty"`
	Key    string `json:"idempotency_key,omitempty"`
}

type save struct {
	Product string `json:"work_product_id"`
	Content string `json:"content,omitempty"`
	Summary string `json:"summary,omitempty"`
	Base    string `json:"base_revision_id,omitempty"`
	Key     string `json:"idempotency_key,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

// version is what a ticket or a work product holds. A ticket has only text.
type version struct {
	id     string
	number int
	text   string
}

// access is a call in the history. One without text only reads.
type access struct{ object, base, text string }

// traffic is callers who contend for a few tickets and work products, on any node.
type traffic struct {
	t                 *testing.T
	cluster           *cluster
	tickets, products []string

	ctx              context.Context
	paused           sync.RWMutex
	ending           atomic.Bool
	running          sync.WaitGroup
	clock            atomic.Int64
	answered, failed atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
	// writes holds how often the log must have each text: once, or never after a
	// refusal. The fate of a call without a key or an answer is unknown.
	writes map[string]int
}

const unknownFate = -1

func startTraffic(t *testing.T, c *cluster, seed uint64) *traffic {
	ctx, fail := context.WithCancelCause(t.Context())
	tr := &traffic{t: t, cluster: c, ctx: ctx, writes: map[string]int{}}
	for i := range 2 {
		var made struct {
			ticket
			Product string `json:"id"`
		}
		first := newTicket{Title: fmt.Sprint("contended ", i)}
		require.NoError(t, c.client(0).Tool(ctx, "create_ticket", first, &made))
		tr.tickets = append(tr.tickets, made.ID)
		tr.record(access{object: made.ID, text: first.Title}, tr.clock.Add(1), version{text: first.Title})
		require.NoError(t, c.client(0).Tool(ctx, "create_work_product", first, &made))
		tr.products = append(tr.products, made.Product)
	}
	for i := range uint64(8) {
		tr.running.Go(func() {
			random := rand.New(rand.NewPCG(seed, i+1))
			who := caller{traffic: tr, random: random, node: func() int { return random.IntN(len(c.members)) }, bases: map[string]string{}}
			for n := 0; !tr.ending.Load(); n++ {
				if err := who.act(fmt.Sprintf("%d-%d", i, n)); err != nil {
					fail(err)
					return
				}
			}
		})
	}
	t.Cleanup(func() { fail(nil); tr.running.Wait() })
	return tr
}

func (tr *traffic) await(calls int64, before string) {
	tr.t.Helper()
	goal := tr.answered.Load() + calls
	until(tr.t, "calls are answered before: "+before, func() bool {
		require.NoError(tr.t, context.Cause(tr.ctx))
		return tr.answered.Load() >= goal
	})
}

func (tr *traffic) stop() {
	tr.ending.Store(true)
	tr.running.Wait()
	require.NoError(tr.t, context.Cause(tr.ctx))
}

// record takes an answered call. A refused write has the zero result.
func (tr *traffic) record(call access, began int64, result version) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.history = append(tr.history, porcupine.Operation{Input: call, Output: result, Call: began, Return: tr.clock.Add(1)})
	if call.text != "" {
		tr.writes[call.text] = min(len(result.text), 1)
	}
}

type caller struct {
	*traffic
	random *rand.Rand
	node   func() int
	// bases has the revision of each work product that this caller saw last.
	bases map[string]string
}

// on returns a caller who keeps to one node.
func (tr *traffic) on(node int) caller { return caller{traffic: tr, node: func() int { return node }} }

// passing reports whether a fault explains an error. Any other fails the test.
func passing(err error) bool {
	return errors.Is(err, remote.ErrUnreachable) || remote.Code(err) == "unavailable"
}

func (c caller) try(tool string, arguments, result any) error {
	err := c.cluster.client(c.node()).Tool(c.ctx, tool, arguments, result)
	if passing(err) {
		c.failed.Add(1)
		time.Sleep(20 * time.Millisecond)
	} else {
		c.answered.Add(1)
	}
	return err
}

// insist repeats a call, on any node, until it is answered.
func (c caller) insist(tool string, arguments, result any) error {
	for giveUp := time.Now().Add(time.Minute); ; {
		if err := c.try(tool, arguments, result); !passing(err) || time.Now().After(giveUp) {
			return err
		}
	}
}

// act makes one call, whose text is unique.
func (c caller) act(text string) error {
	c.paused.RLock()
	defer c.paused.RUnlock()
	key, product := c.tickets[c.random.IntN(len(c.tickets))], c.products[c.random.IntN(len(c.products))]
	began := c.clock.Add(1)
	switch c.random.IntN(8) {
	case 0:
		return c.create(newTicket{Title: text}, c.try)
	case 1:
		return c.create(newTicket{Title: text, Key: text}, c.insist)
	case 2:
		return c.retitle(key, text, began)
	case 3:
		return c.readTitle(key, began)
	case 4:
		return c.read(product, began)
	case 5:
		return c.save(access{product, "", text}, began)
	}
	return c.save(access{product, c.bases[product], text}, began)
}

func (c caller) retitle(key, text string, began int64) error {
	defer c.record(access{object: key, text: text}, began, version{text: text})
	return c.insist("update_ticket", retitle{key, text, text}, nil)
}

func (c caller) readTitle(key string, began int64) error {
	var got ticket
	err := c.insist("get_ticket", retitle{Ticket: key}, &got)
	c.record(access{object: key}, began, version{text: got.Title})
	return err
}

func (c caller) create(arguments newTicket, call func(string, any, any) error) error {
	err := call("create_ticket", arguments, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writes[arguments.Title] = 1; passing(err) && arguments.Key == "" {
		c.writes[arguments.Title], err = unknownFate, nil
	}
	return err
}

func (c caller) read(product string, began int64) error {
	var got struct {
		Current   string `json:"current_revision_id"`
		Revisions []struct {
			Number  int `json:"revision_number"`
			Content string
		}
	}
	err := c.insist("get_work_product", save{Product: product, Limit: 1}, &got)
	seen := version{id: got.Current}
	for _, newest := range got.Revisions {
		seen.number, seen.text = newest.Number, newest.Content[min(len(bodyMark), len(newest.Content)):]
	}
	c.bases[product] = seen.id
	c.record(access{object: product}, began, seen)
	return err
}

func (c caller) save(call access, began int64) error {
	var saved struct {
		ID     string `json:"revision_id"`
		Number int    `json:"revision_number"`
	}
	arguments := save{Product: call.object, Content: bodyMark + call.text, Summary: call.text, Base: call.base, Key: call.text}
	err := c.insist("save_work_product_revision", arguments, &saved)
	if remote.Code(err) == "revision_conflict" {
		c.record(call, began, version{})
		return c.read(call.object, c.clock.Add(1))
	}
	c.bases[call.object] = saved.ID
	c.record(call, began, version{saved.ID, saved.Number, call.text})
	return err
}
