package console

import (
	"net/http"
	"net/url"

	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/oauth"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

// consent is what a person is asked to allow.
type consent struct {
	oauth.Request
	// Person is who is asked.
	Person string
	// Publisher is the host of the client's metadata document, if it has one.
	Publisher string
	// To is the host that gets the code, and Local says that it is the browser's own machine.
	To    string
	Local bool
	// AsPerson is set for the command line. Any other client acts as one of Choices.
	AsPerson bool
	Choices  []agentsOf
}

type agentsOf struct {
	Workspace workspaceview.Workspace
	Agents    []workspaceview.Agent
}

func (v *visit) examine() (oauth.Request, error) {
	if !v.Me.IsPerson() {
		return oauth.Request{}, es.ErrDenied.Withf("only a person can let a client in, and you are signed in with an auditor's token")
	}
	return v.console.OAuth.Examine(v.request)
}

// askConsent shows a fault and does not send it to the client, whose address nobody has vouched for.
func (v *visit) askConsent() error {
	r, err := v.examine()
	if err != nil {
		return err
	}
	to, _ := url.Parse(r.Redirect) // it has been checked, and so has a document's
	v.Consent = consent{Request: r, Person: v.Me.Name, To: to.Host, Local: oauth.Local(to), AsPerson: r.Client.ID == oauth.CommandLine.ID}
	if oauth.IsDocument(r.Client.ID) {
		document, _ := url.Parse(r.Client.ID)
		v.Consent.Publisher = document.Host
	}
	if !v.Consent.AsPerson && v.Me.Roles.Highest() == person.Admin {
		if v.Consent.Choices, err = v.grantable(); err != nil {
			return err
		}
	}
	return v.alone(http.StatusOK, "consent")
}

// grantable lists the agents for which the visitor may make a token.
func (v *visit) grantable() (all []agentsOf, err error) {
	workspaces, err := ask[projections.Items[workspaceview.Workspace]](v, "workspace.list", "limit", 500)
	if err != nil {
		return nil, err
	}
	for _, w := range workspaces.Items {
		if may, _ := v.MayIn(w.ID, "token.create"); !may {
			continue
		}
		agents, err := ask[projections.Items[workspaceview.Agent]](v, "agent.list", "workspace_id", w.ID, "limit", 500)
		if err != nil {
			return nil, err
		}
		if len(agents.Items) > 0 {
			all = append(all, agentsOf{w, agents.Items})
		}
	}
	return all, nil
}

type choice struct {
	Allow     bool         `json:"allow"`
	Workspace id.Workspace `json:"workspace_id,omitempty"`
	Agent     id.Agent     `json:"agent_id,omitempty"`
}

// giveConsent answers with the address at which the client waits.
func (v *visit) giveConsent() error {
	chosen, err := decodeBody[choice](v)
	if err != nil {
		return err
	}
	r, err := v.examine()
	if err != nil {
		return err
	}
	var code string
	if chosen.Allow {
		granted, err := v.grant(r.Client, chosen)
		if err != nil {
			return err
		}
		if code, err = v.console.OAuth.Secrets.Code(v.ctx, r, granted); err != nil {
			return err
		}
	}
	return v.request.JSON(http.StatusOK, struct {
		Redirect string `json:"redirect"`
	}{r.Answer(code)})
}

// grant makes an agent's credential with token.create, so that nobody gives more here than there. Its token is dropped.
func (v *visit) grant(client oauth.Client, chosen choice) (id.Credential, error) {
	if client.ID == oauth.CommandLine.ID {
		return v.console.OAuth.Secrets.ForCommandLine(v.ctx, v.Me.Actor())
	}
	object, err := pairs([]any{"role", es.RoleAgent, "name", client.Name, "workspace_id", chosen.Workspace, "agent_id", chosen.Agent})
	if err != nil {
		return "", err
	}
	made, err := v.call("token.create", object)
	if err != nil {
		return "", err
	}
	return made.Value.(access.Token).ID, nil
}

func decodeBody[T any](v *visit) (body T, err error) {
	object, err := v.body()
	if err != nil {
		return body, err
	}
	input, _, err := args.For[T]().Decode(object)
	if err != nil {
		return body, err
	}
	return input.(T), nil
}
