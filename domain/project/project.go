// Package project groups tickets under a name.
package project

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Events is the catalog of a Project.
var Events = es.NewCatalog[Project]("project", Created{}, Described{}, Removed{})

// Event is an event of a Project.
type Event = es.Event[Project]

// Project is a named body of work.
type Project struct {
	ID id.Project `json:"id"`
	Details
	Removed bool `json:"removed,omitempty"`
}

// Gone makes a removed project count as not found.
func (p Project) Gone() bool { return p.Removed }

// Details are what the operator says of a project.
type Details struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Repo        id.Repo `json:"repo_id,omitempty"`
}

// Events of a Project.
type (
	Created   struct{ Details }
	Described struct{ Details }
	Removed   struct{}
)

func (Created) EventType() string { return "ProjectCreated" }
func (e Created) Apply(p *Project, m es.Meta) {
	*p = Project{ID: id.Project(m.AggregateID()), Details: e.Details}
}

func (Described) EventType() string             { return "ProjectDescribed" }
func (e Described) Apply(p *Project, _ es.Meta) { p.Details = e.Details }

func (Removed) EventType() string           { return "ProjectRemoved" }
func (Removed) Apply(p *Project, _ es.Meta) { p.Removed = true }

// Create starts a project.
type Create struct {
	Name        string  `json:"name" max:"500"`
	Description string  `json:"description,omitempty" max:"8192"`
	Repo        id.Repo `json:"repo_id,omitempty" jsonschema:"The repo that its tickets change."`
}

func (c Create) Decide(Project) ([]Event, error) {
	name, err := es.Line("name", c.Name)
	if err != nil {
		return nil, err
	}
	return []Event{Created{Details{name, c.Description, c.Repo}}}, nil
}

// Edit changes the fields that it supplies.
type Edit struct {
	ID          id.Project `json:"id"`
	Name        string     `json:"name,omitempty" max:"500"`
	Description *string    `json:"description,omitempty" max:"8192"`
	Repo        *id.Repo   `json:"repo_id,omitempty" jsonschema:"The repo that its tickets change; empty for none."`
	Expected    *Expected  `json:"expected,omitempty" jsonschema:"What you last saw in the fields that you set. If one has changed since, nothing is saved."`
}

// Expected holds the values from which an edit began.
type Expected struct {
	Name        *string `json:"name,omitempty" max:"500"`
	Description *string `json:"description,omitempty" max:"8192"`
}

func (c Edit) Decide(p Project) ([]Event, error) {
	e := cmp.Or(c.Expected, &Expected{})
	if err := cmp.Or(es.Expect("the name", e.Name, p.Name, &c.Name), es.Expect("the description", e.Description, p.Description, c.Description)); err != nil {
		return nil, err
	}
	name, err := es.Line("name", cmp.Or(c.Name, p.Name))
	details := Details{name, *cmp.Or(c.Description, &p.Description), *cmp.Or(c.Repo, &p.Repo)}
	if err != nil || details == p.Details {
		return nil, err
	}
	return []Event{Described{details}}, nil
}

// Remove ends a project. Its tickets stay.
type Remove struct {
	ID id.Project `json:"id"`
}

func (Remove) Decide(Project) ([]Event, error) { return []Event{Removed{}}, nil }
