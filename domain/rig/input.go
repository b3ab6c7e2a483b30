package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Target says which rig a call means.
type Target struct {
	RigID   ID       `json:"rig_id,omitempty" jsonschema:"Leave out to reuse or open your space's rig."`
	SpaceID id.Space `json:"space_id,omitempty"`
	AgentID id.Agent `json:"agent_id,omitempty" as:"actor"`
}

// Where returns the target of the input that embeds it.
func (t Target) Where() Target { return t }

// Use is the input of a tool that drives a rig.
type Use interface {
	Where() Target
	Kind() Kind
	// Check returns the action, or names the argument that is wrong.
	Check() (Action, error)
}

// Size is a display's, in the units that its coordinates have.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

// Within shrinks the size in proportion until it fits.
func (s Size) Within(limit Size) Size {
	switch {
	case s.Width <= limit.Width && s.Height <= limit.Height:
		return s
	case s.Width*limit.Height > s.Height*limit.Width:
		return Size{limit.Width, max(s.Height*limit.Width/s.Width, 1)}
	}
	return Size{max(s.Width*limit.Height/s.Height, 1), limit.Height}
}

// The displays of a browser and a desktop.
var (
	BootDisplay = Size{1280, 800}
	MaxDisplay  = Size{2560, 1600}
)

const maxCoordinate = 100_000

// Point is x and y, or nil. It is also read from {"x": 1, "y": 2}.
type Point []int

func (p *Point) UnmarshalJSON(data []byte) error {
	var pair []json.Number
	var named struct{ X, Y json.Number }
	if json.Unmarshal(data, &named) == nil {
		pair = []json.Number{named.X, named.Y}
	} else if json.Unmarshal(data, &pair) != nil {
		pair = nil
	}
	*p = nil
	for _, number := range pair {
		if n, err := number.Float64(); err == nil && n == math.Trunc(n) && n >= 0 && n <= maxCoordinate {
			*p = append(*p, int(n))
		}
	}
	if len(pair) != 2 || len(*p) != 2 {
		return errors.New("write [x, y], two whole numbers from 0")
	}
	return nil
}

// Words is a list that is also read from a single string.
type Words []string

func (w *Words) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*w = Words{one}
	} else if json.Unmarshal(data, (*[]string)(w)) != nil {
		return errors.New("write a string, or a list of them")
	}
	return nil
}

// Phrase is text that is also read from a list of keys, which it joins with +.
type Phrase string

func (p *Phrase) UnmarshalJSON(data []byte) error {
	var words Words
	err := words.UnmarshalJSON(data)
	*p = Phrase(strings.Join(words, "+"))
	return err
}

// checker collects what is wrong with a verb's arguments.
type checker struct {
	verb     string
	problems []string
}

func (c *checker) that(ok bool, argument, form string) {
	if !ok {
		c.problems = append(c.problems, fmt.Sprintf("%s needs %s: %s", c.verb, argument, form))
	}
}

func (c *checker) point(argument string, p Point) Point {
	c.that(p != nil, argument, "[x, y]")
	return p
}

func (c *checker) text(argument, value, form string) string {
	c.that(value != "", argument, form)
	return value
}

func (c *checker) size(width, height int) Size {
	c.that(width > 0 && height > 0, "width and height", "at least 320 and 240")
	s := Size{width, height}.Within(MaxDisplay)
	return Size{max(s.Width&^1, 320), max(s.Height&^1, 240)}
}

func (c *checker) done(a Action) (Action, error) {
	if a.Verb = c.verb; c.problems != nil {
		return a, es.ErrInvalid.Withf("%s", strings.Join(c.problems, "; "))
	}
	return a, nil
}
