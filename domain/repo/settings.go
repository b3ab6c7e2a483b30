package repo

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Landing is how a checked change reaches the base branch.
type Landing string

// The ways of landing.
const (
	Ask         Landing = "ask"
	Auto        Landing = "auto"
	PullRequest Landing = "pull_request"
)

func (Landing) Enum() []string { return []string{"ask", "auto", "pull_request"} }

// Settings are the operator's, so no change can edit them.
type Settings struct {
	// BaseBranch is found anew each time while it is empty.
	BaseBranch     string  `json:"base_branch,omitempty" audit:"keep"`
	Setup          string  `json:"setup,omitempty"`
	Check          string  `json:"check,omitempty"`
	CheckMinutes   int     `json:"check_minutes"`
	ParallelChecks int     `json:"parallel_checks"`
	Land           Landing `json:"land"`
	Push           bool    `json:"push"`
	// SecondPerson keeps whoever started a change's work from landing it.
	SecondPerson bool `json:"second_person,omitempty"`
	// ProtectedPaths replaces the default ones, unless it is nil.
	ProtectedPaths Globs    `json:"protected_paths,omitzero" audit:"keep"`
	ToolPaths      []string `json:"tool_paths,omitempty" audit:"keep"`
}

var defaults = Settings{CheckMinutes: 30, ParallelChecks: 4, Land: Ask}

// Pushes reports whether landing goes through origin.
func (s Settings) Pushes() bool { return s.Push || s.Land == PullRequest }

// CheckKey differs whenever checking a commit might give another result.
func (s Settings) CheckKey(commit string) string {
	return id.Hash(append([]string{commit, s.Setup, s.Check, strconv.Itoa(s.CheckMinutes)}, s.ToolPaths...)...)
}

// Configured holds all the new settings.
type Configured struct{ Settings }

func (Configured) EventType() string          { return "RepoConfigured" }
func (e Configured) Apply(r *Repo, _ es.Meta) { r.Settings = e.Settings }

// Configure changes the settings that it supplies.
type Configure struct {
	ID             id.Repo  `json:"id"`
	BaseBranch     string   `json:"base_branch,omitempty" max:"200" jsonschema:"Where work starts and lands."`
	Setup          *string  `json:"setup,omitempty" max:"8192" jsonschema:"A shell command that prepares each new working copy."`
	Check          *string  `json:"check,omitempty" max:"8192" jsonschema:"A shell command that must exit with 0 before a commit lands."`
	CheckMinutes   *int     `json:"check_minutes,omitempty" range:"1,1440" jsonschema:"How long setup and check may each take; 30, if never set."`
	ParallelChecks *int     `json:"parallel_checks,omitempty" range:"1,64" jsonschema:"How many commits the queue checks at once; 4, if never set."`
	Land           Landing  `json:"land,omitempty" jsonschema:"ask, if never set."`
	Push           *bool    `json:"push,omitempty" jsonschema:"Also push the base branch to origin."`
	SecondPerson   *bool    `json:"second_person,omitempty" jsonschema:"Whoever lands a change must not be who started its work."`
	ProtectedPaths []string `json:"protected_paths,omitzero" max:"200" items:"100" jsonschema:"Files whose changes wait for a person, in place of the default ones."`
	ToolPaths      []string `json:"tool_paths,omitzero" max:"4096" items:"32" jsonschema:"Folders of toolchains outside the system's, which runs and checks see read-only, with their bin on PATH."`
}

func (c Configure) Decide(r Repo) (_ []Event, err error) {
	s := r.Settings
	s.BaseBranch, s.Land = cmp.Or(strings.TrimSpace(c.BaseBranch), s.BaseBranch), cmp.Or(c.Land, s.Land)
	es.Patch(&s.Setup, c.Setup)
	es.Patch(&s.Check, c.Check)
	es.Patch(&s.CheckMinutes, c.CheckMinutes)
	es.Patch(&s.ParallelChecks, c.ParallelChecks)
	es.Patch(&s.Push, c.Push)
	if es.Patch(&s.SecondPerson, c.SecondPerson); s.SecondPerson && s.Land != Ask {
		return nil, es.ErrInvalid.Withf("second_person needs land: ask, since with %s nobody lands a change here", s.Land)
	}
	// A shell would take the carriage return of a Windows line for part of a word.
	tidy := func(command string) string { return strings.TrimSpace(strings.ReplaceAll(command, "\r\n", "\n")) }
	if s.Setup, s.Check = tidy(s.Setup), tidy(s.Check); s.Land == Auto && s.Check == "" {
		return nil, es.ErrInvalid.Withf("land: auto needs a check, or nothing would stand between an agent and the base branch; set check too")
	}
	if c.ProtectedPaths != nil {
		if s.ProtectedPaths, err = ParseGlobs("protected_paths", c.ProtectedPaths); err != nil {
			return nil, err
		}
	}
	if c.ToolPaths != nil {
		s.ToolPaths = append([]string(nil), c.ToolPaths...)
	}
	if reflect.DeepEqual(s, r.Settings) {
		return nil, nil
	}
	return []Event{Configured{s}}, nil
}
