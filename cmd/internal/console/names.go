package console

import (
	"cmp"
	"errors"
	"html/template"
	"net/url"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

// homes holds the page of each kind of id, by its prefix.
var homes = map[string]string{
	"agt": "agents", "apr": "approvals", "chg": "changes", "orc": "orchestrations", "plan": "orchestrations", "pln": "plans", "plr": "pipelines",
	"prj": "projects", "rig": "settings/rigs", "run": "runs", "spc": "spaces", "tkt": "tickets", "wpr": "products",
}

// Agents returns the workspace's agents, or none to an auditor.
func (v *visit) Agents() ([]workspaceview.Agent, error) {
	if v.agents != nil || !v.Operator() {
		return v.agents, nil
	}
	list, err := ask[projections.Items[workspaceview.Agent]](v, "agent.list", "limit", 500)
	v.agents = list.Items
	return v.agents, err
}

// Name returns the name of an agent's id, and any other text as it is.
func (v *visit) Name(of any) (string, error) {
	key := text(of)
	agents, err := v.Agents()
	for _, a := range agents {
		if string(a.ID) == key {
			return a.Name, nil
		}
	}
	return key, err
}

// Actor names who made a change.
func (v *visit) Actor(a es.Actor) (string, error) {
	name, err := v.Name(a.Agent)
	if name != "" && a.Role.IsPerson() {
		name = cmp.Or(a.Name, string(a.Role)) + " for " + name
	}
	return cmp.Or(name, a.Name, string(a.Role)), err
}

// Href returns the path of an id's page, if it has one.
func (v *visit) Href(of any) string {
	key := text(of)
	if prefix, _, found := strings.Cut(key, "_"); found && homes[prefix] != "" && v.Opens(homes[prefix]+"/:id") {
		return v.Base() + "/" + homes[prefix] + "/" + url.PathEscape(key)
	}
	return ""
}

// Link shows an id, a ticket's key, or an agent's or space's name, as a link to its page.
func (v *visit) Link(of any) (template.HTML, error) {
	name, err := v.Name(of)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(name, id.Space("").Prefix()+"_") {
		if found, err := ask[space.Space](v, "space.show", "id", name); err == nil { // else its id will do
			name = found.Name
		}
	}
	key, err := v.TicketKey(of)
	if err != nil {
		return "", err
	}
	name = cmp.Or(key, name)
	return render("link", struct {
		Href, Name string
		Bare       bool
	}{v.Href(of), name, name == text(of)})
}

// RunLink links to a run if it exists. A pipeline step names its runs before it asks for them, and may be refused.
func (v *visit) RunLink(key id.Run) (template.HTML, error) {
	if _, err := v.Ask("run.show", "id", key); errors.Is(err, es.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return v.Link(key)
}

// AgentOptions lists the agents for a select.
func (v *visit) AgentOptions(selected any) (template.HTML, error) {
	agents, err := v.Agents()
	if err != nil {
		return "", err
	}
	return options(agents, selected)
}
