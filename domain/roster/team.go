package roster

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Team is a group that tickets can be assigned to.
type Team struct {
	ID id.Team `json:"id"`
	Charter
}

// Charter is what a team is for and who is in it. A leader is always a member.
type Charter struct {
	Name         string     `json:"name"`
	Description  string     `json:"description,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
	Leader       id.Agent   `json:"leader_id,omitempty"`
	Members      []id.Agent `json:"member_ids"`
}

func (c Charter) without(agent id.Agent) Charter {
	c.Members = slices.DeleteFunc(slices.Clone(c.Members), func(a id.Agent) bool { return a == agent })
	if c.Leader == agent {
		c.Leader = ""
	}
	return c
}

// Events about teams.
type (
	TeamFormed struct {
		TeamID id.Team `json:"team_id"`
		Charter
	}
	// TeamReorganized holds the whole new charter.
	TeamReorganized struct {
		TeamID id.Team `json:"team_id"`
		Charter
	}
	TeamDisbanded struct {
		TeamID id.Team `json:"team_id"`
	}
)

func (TeamFormed) EventType() string { return "TeamFormed" }
func (e TeamFormed) Apply(r *Roster, _ es.Meta) {
	if r.Teams == nil {
		r.Teams = map[id.Team]Team{}
	}
	r.Teams[e.TeamID] = Team{e.TeamID, e.Charter}
}

func (TeamReorganized) EventType() string            { return "TeamReorganized" }
func (e TeamReorganized) Apply(r *Roster, m es.Meta) { TeamFormed(e).Apply(r, m) }

func (TeamDisbanded) EventType() string            { return "TeamDisbanded" }
func (e TeamDisbanded) Apply(r *Roster, _ es.Meta) { delete(r.Teams, e.TeamID) }

// TeamDetails are the parts of a charter to set. One that is absent stays as it is.
type TeamDetails struct {
	Leader       *id.Agent  `json:"leader_id,omitempty" jsonschema:"Woken when the team is given a ticket; empty for none."`
	Members      []id.Agent `json:"member_ids,omitzero"`
	Description  *string    `json:"description,omitempty" max:"8192"`
	Instructions *string    `json:"instructions,omitempty"`
}

// FormTeam adds a team.
type FormTeam struct {
	ID   id.Team `json:"-"`
	Name string  `json:"name" max:"200"`
	TeamDetails
}

func (c FormTeam) Decide(r Roster) ([]Event, error) {
	if _, formed := r.Teams[c.ID]; formed {
		return nil, nil
	}
	charter, err := r.chartered(c.Name, c.TeamDetails, Charter{})
	if err != nil {
		return nil, err
	}
	return []Event{TeamFormed{c.ID, charter}}, nil
}

// EditTeam changes the fields that it supplies.
type EditTeam struct {
	ID   id.Team `json:"id"`
	Name string  `json:"name,omitempty" max:"200"`
	TeamDetails
}

func (c EditTeam) Decide(r Roster) ([]Event, error) {
	team, err := r.Team(c.ID)
	if err != nil {
		return nil, err
	}
	charter, err := r.chartered(cmp.Or(c.Name, team.Name), c.TeamDetails, team.Charter)
	if err != nil || reflect.DeepEqual(charter, team.Charter) {
		return nil, err
	}
	return []Event{TeamReorganized{c.ID, charter}}, nil
}

func (r Roster) chartered(name string, d TeamDetails, c Charter) (_ Charter, err error) {
	if c.Name, err = es.Line("name", name); err != nil {
		return c, err
	}
	if d.Members != nil {
		if c.Members = d.Members; !slices.Contains(d.Members, c.Leader) {
			c.Leader = ""
		}
	}
	es.Patch(&c.Leader, d.Leader)
	es.Patch(&c.Description, d.Description)
	es.Patch(&c.Instructions, d.Instructions)
	members := []id.Agent{}
	for _, member := range slices.Concat(c.Members, []id.Agent{c.Leader}) {
		if member == "" || slices.Contains(members, member) {
			continue
		}
		if _, err := r.Agent(member); err != nil {
			return c, err
		}
		members = append(members, member)
	}
	c.Members = members
	return c, nil
}

// DisbandTeam removes a team. Its members stay on the roster.
type DisbandTeam struct {
	ID id.Team `json:"id"`
}

func (c DisbandTeam) Decide(r Roster) ([]Event, error) {
	if _, err := r.Team(c.ID); err != nil {
		return nil, err
	}
	return []Event{TeamDisbanded{c.ID}}, nil
}

// TeamsOf returns the teams that an agent leads or is in.
func (r Roster) TeamsOf(agent id.Agent) (teams []id.Team) {
	for key, t := range r.Teams {
		if t.Leader == agent || slices.Contains(t.Members, agent) {
			teams = append(teams, key)
		}
	}
	return teams
}
