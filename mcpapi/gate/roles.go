package gate

import (
	"cmp"
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// IsPerson reports whether the identity is somebody's own, and not a program's or an auditor's token.
func (who Identity) IsPerson() bool { return who.Role == es.RoleOperator || who.Role == es.RolePerson }

// roleFor returns the role that counts for a tool in a workspace.
func (who Identity) roleFor(tool *mcpapi.Tool, in id.Workspace) person.Role {
	switch {
	case tool.ForServerAdmins():
		return who.Roles.In("")
	case tool.Reach == mcpapi.Global:
		return who.Roles.Highest()
	}
	return who.Roles.In(in)
}

// May reports whether a person's role allows a tool or a method in a workspace.
func (who Identity) May(tool *mcpapi.Tool, in id.Workspace) bool {
	return who.IsPerson() && who.roleFor(tool, in).AtLeast(tool.Least())
}

// Lacks is the refusal for somebody whose role in a workspace is too low for something.
func (who Identity) Lacks(least person.Role, in id.Workspace, what string) error {
	where := cmp.Or(string(in), "all workspaces")
	return es.ErrDenied.Withf("%s needs the role %s in %.80s, where yours is %s; an admin can change that with `wardroom person update`",
		what, least, where, cmp.Or(who.Roles.In(in), "none"))
}

// authorize holds a person to their role, and makes that the role in which they act.
func (r *request) authorize() error {
	if r.who.Role != es.RolePerson {
		return nil
	}
	switch {
	case r.who.May(r.tool, r.by.Workspace):
	case r.tool.ForServerAdmins():
		return stopped(es.ErrDenied.Withf("%s reaches beyond one workspace, and so needs an admin of the whole server", r.tool.Name))
	default:
		return stopped(r.who.Lacks(r.tool.Least(), r.by.Workspace, r.tool.Name))
	}
	if r.by.Role = r.who.roleFor(r.tool, r.by.Workspace).Acting(); r.who.Roles.In("") == "" {
		r.by.Within = r.who.Roles.Where(person.Auditor)
	}
	return nil
}

// hostDefaults are the values of HostArgs that a workspace has anyway.
var hostDefaults = map[string]string{"capabilities": string(roster.Network)}

// keepToWorkspace refuses the arguments by which the admin of one workspace could take over the host.
func (r *request) keepToWorkspace() error {
	if len(r.tool.HostArgs) == 0 || r.who.Roles.Server() {
		return nil
	}
	given, err := r.canonical()
	if err != nil {
		return err
	}
	for _, name := range r.tool.HostArgs {
		for _, value := range gjson.GetBytes(given, name).Array() {
			if value.String() != "" && value.String() != hostDefaults[name] {
				return es.ErrDenied.Withf("%s opens the host's files, variables or network to a workspace, and so needs an admin of the whole server; leave it out", name)
			}
		}
	}
	return nil
}

// OwnWorkspace returns the workspace that a person means by naming none: the only one in which they have a role.
func (g *Gate) OwnWorkspace(ctx context.Context, who Identity, least person.Role, what string) (id.Workspace, error) {
	var open []id.Workspace
	for _, key := range who.Roles.Where(least) {
		err := g.workspaces.Recent(ctx, es.Caller{Workspace: key}, key, func(w workspace.Workspace) error { return w.Check(key) })
		if err == nil {
			open = append(open, key)
		} else if !errors.Is(err, es.ErrNotFound) {
			return "", err
		}
	}
	switch len(open) {
	case 0:
		return "", es.ErrDenied.Withf("%s needs the role %s, which you have in no workspace", what, least)
	case 1:
		return open[0], nil
	}
	return "", es.ErrInvalid.Withf("workspace_id (--workspace) is required, since you are %s in several: %v", least, open)
}
