package memory

import (
	"math"
	"slices"
	"strings"
	"time"
)

type (
	// FactID identifies a fact.
	FactID string
	// PolicyID identifies a policy.
	PolicyID string
	// ItemID identifies a hot item.
	ItemID string
	// ConflictID identifies a conflict between two facts.
	ConflictID string
)

func (FactID) Prefix() string     { return "fct" }
func (PolicyID) Prefix() string   { return "pol" }
func (ItemID) Prefix() string     { return "hot" }
func (ConflictID) Prefix() string { return "cfl" }

// Veracity says how a fact came to be known.
type Veracity string

// The veracities that the server itself gives.
const (
	Stated   Veracity = "stated"
	Inferred Veracity = "inferred"
	Imported Veracity = "imported"
)

func (Veracity) Enum() []string { return []string{"stated", "inferred", "tool", "imported", "unknown"} }

var weights = map[Veracity]float64{Stated: 1, "unknown": 0.8, Inferred: 0.7, Imported: 0.6, "tool": 0.5}

// Type says what kind of thing is remembered, and so how fast it fades.
type Type string

type nature struct {
	name Type
	// The Weibull curve of its decay.
	shape, hours float64
	promotable   bool
	cues         string
}

// natures are in the order in which their cues are tried.
var natures = []nature{
	{"decision", 1, 336, true, "decided,decision,chose,agreed,settled on"},
	{"preference", 0.4, 4380, true, "prefer,prefers,preferred,likes,dislikes,favorite,favourite"},
	{"commitment", 1, 240, false, "deadline,promised,due by,due on"},
	{"instruction", 0.9, 480, true, "must,always,never,should,do not"},
	{"error", 1.1, 336, false, "failed,crashed,error,exception,bug"},
	{"goal", 0.9, 720, true, "goal,objective,aim to,aims to"},
	{"learning", 0.7, 1440, true, "learned,learnt,lesson,turns out,discovered"},
	{"relationship", 0.35, 8760, true, "reports to,works with,owned by,depends on"},
	{"observation", 0.9, 480, true, "noticed,observed,seems"},
	{"request", 1.5, 72, false, "please,requested,asked for"},
	{"event", 1.2, 168, false, "yesterday,happened,occurred"},
	{"artifact", 0.75, 2160, false, "diagram,spreadsheet,screenshot"},
	{"fact", 0.8, 720, true, ""},
	{"context", 0.85, 360, false, ""},
	{"unknown", 1, 168, false, ""},
}

// nature is that of a plain fact, for a type that does not exist.
func (t Type) nature() nature {
	if i := slices.IndexFunc(natures, func(n nature) bool { return n.name == t }); i >= 0 {
		return natures[i]
	}
	return Type("fact").nature()
}

// Decay falls from 1 towards 0 with age.
func (t Type) Decay(age time.Duration) float64 {
	n := t.nature()
	return math.Exp(-math.Pow(max(age.Hours(), 0)/n.hours, n.shape))
}

// HasCue reports whether a text has one of the comma-separated words or phrases.
func HasCue(text string) func(cues string) bool {
	padded := " " + strings.Join(letterWords(strings.ToLower(text)), " ") + " "
	return func(cues string) bool {
		return cues != "" && slices.ContainsFunc(strings.Split(cues, ","), func(cue string) bool { return strings.Contains(padded, " "+cue+" ") })
	}
}

func classify(content string) Type {
	has := HasCue(content)
	for _, n := range natures {
		if has(n.cues) {
			return n.name
		}
	}
	if len(strings.Fields(content)) < 5 {
		return "fact"
	}
	return "context"
}
