package markup

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
)

// A lexer's expressions backtrack, so that a few kilobytes can take it a minute.
const (
	maxHighlighted = 32 << 10
	// perText is the time after which a text stays plain.
	perText = 250 * time.Millisecond
	// reserve is the most time that all texts have together. It refills at a quarter of the clock's speed.
	reserve = time.Second
	// maxKnown bounds the bytes that are remembered.
	maxKnown = 16 << 20
)

// colour is an index of classes.
type colour byte

var (
	classes = []string{"", "keyword", "comment", "string", "number", "function"}
	byToken = map[chroma.TokenType]colour{
		chroma.Keyword: 1, chroma.Comment: 2, chroma.LiteralString: 3, chroma.LiteralNumber: 4, chroma.NameFunction: 5, chroma.NameTag: 5,
	}
)

// highlighter colours code within a budget of time. It remembers colours and no text, so a redaction need not reach it.
type highlighter struct {
	now  func() time.Time
	seed maphash.Seed

	mu    sync.Mutex
	known map[uint64][]colour
	size  int
	left  time.Duration
	asOf  time.Time
}

var shared = newHighlighter(time.Now)

func newHighlighter(now func() time.Time) *highlighter {
	return &highlighter{now: now, seed: maphash.MakeSeed(), known: map[uint64][]colour{}, left: reserve, asOf: now()}
}

// colours returns one for each byte of source. The caller must not change them.
func (h *highlighter) colours(source, language string) []colour {
	plain := make([]colour, len(source))
	if language == "" || len(source) > maxHighlighted {
		return plain
	}
	key := maphash.Comparable(h.seed, [2]string{source, language})
	h.mu.Lock()
	colours, known := h.known[key]
	h.mu.Unlock()
	if known && len(colours) == len(source) {
		return colours
	}
	lexer := lexerFor(language)
	if lexer == nil || !h.spend(0) {
		return plain
	}
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, source)
	if err != nil {
		return plain
	}
	began := h.now()
	if colours = h.paint(next, len(source), began.Add(perText)); colours == nil {
		colours = plain
	}
	h.spend(h.now().Sub(began))
	h.remember(key, colours)
	return colours
}

// paint returns nil once it is past the deadline.
func (h *highlighter) paint(next chroma.Iterator, size int, deadline time.Time) []colour {
	colours := make([]colour, 0, size)
	for token := next(); token != chroma.EOF; token = next() {
		if h.now().After(deadline) {
			return nil
		}
		c := colourOf(token.Type)
		for range min(len(token.Value), size-len(colours)) { // a lexer may add a last newline
			colours = append(colours, c)
		}
	}
	return colours[:size]
}

func colourOf(t chroma.TokenType) colour {
	for _, kind := range []chroma.TokenType{t, t.SubCategory(), t.Category()} {
		if c := byToken[kind]; c != 0 {
			return c
		}
	}
	return 0
}

// spend takes time from the reserve, and reports whether enough is left for another text.
func (h *highlighter) spend(took time.Duration) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.now()
	h.left, h.asOf = min(h.left+now.Sub(h.asOf)/4, reserve)-took, now
	return h.left >= perText
}

func (h *highlighter) remember(key uint64, colours []colour) {
	const overhead = 64
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.size += len(colours) + overhead; h.size > maxKnown {
		h.known, h.size = map[uint64][]colour{}, len(colours)
	}
	h.known[key] = colours
}
