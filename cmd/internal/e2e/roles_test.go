package e2e

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/console"
	"github.com/wardroom-mcp/wardroom/cmd/internal/console/crawl"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// What roles may do, written apart from the declarations. A new read needs no entry, unless it is one of these kinds.
var (
	// approversRun is all that an approver may do and a viewer may not.
	approversRun = strings.Fields(`confirmation.answer confirmation.watch confirmation.unwatch form.answer approval.decide approval.comment
		plan.approve plan.reject orchestration.approve orchestration.cancel change.land change.reject change.retry review.resolve review.dismiss review.finalize
		run.stop space.post update_space_notes
		ticket.update create_ticket update_ticket assign_ticket reassign_ticket add_ticket_collaborator comment_on_ticket close_ticket fail_ticket
		ticket_pr_link ticket_relation project.create project.update project.remove conversation.create conversation.rename`)
	// everybodyRuns is all that an auditor may call.
	everybodyRuns = strings.Fields(`console.link person.me workspace.list workspace.show`)
	// adminsRead are reads that no lower role may have.
	adminsRead = strings.Fields(`token.list person.list analyst.list bridge.list trigger.list profile.show server.status`)
	// beyondAWorkspace take a workspace, and yet reach the host.
	beyondAWorkspace = strings.Fields(`repo.add bridge.add tracker.add analyst.create run.allow rig.allow`)
	// hostArguments do so in any method.
	hostArguments = strings.Fields(`read_paths write_paths env_names tool_paths agent_md_path token_env secret_env env capabilities path cwd url host hosts`)
	// sharedByWorkspaces take no workspace, and yet are not only for the server's admins. Each shows nothing of another workspace.
	sharedByWorkspaces = append(strings.Fields(`confirmation.unwatch list_workspaces`), everybodyRuns...)
)

// mustMay says whether a role in a workspace allows a call there. It is not sure of a read that no list names.
func mustMay(role string, tool *mcpapi.Tool) (may, sure bool) {
	in := func(list []string) bool { return slices.Contains(list, tool.Name) }
	switch {
	case in(everybodyRuns):
		return true, true
	case role == "auditor", in(beyondAWorkspace), tool.Reach == mcpapi.Global && !in(sharedByWorkspaces):
		return false, true
	case role == "admin", tool.Name == "tool.call": // the tool that it names is judged in turn
		return true, true
	case in(approversRun):
		return role == "approver", true
	}
	return false, tool.Mutates || in(adminsRead)
}

// member is a person who has accepted an invitation. As a client it is their browser.
type member struct {
	client
	ID, Name string
}

func (n *node) invite(t *testing.T, workspace, role string) member {
	t.Helper()
	invited := n.operator(t).rpc("person.invite", `{"name": $1, "role": $2, "workspace_id": $3}`, role+" "+rand.Text()[:6], role, workspace)
	return member{n.signedIn(t, `{"invitation": $1}`, invitationCode(invited)), invited.S("id"), invited.S("name")}
}

func invitationCode(invited reply) string {
	_, code, _ := strings.Cut(invited.S("link"), "#invitation=")
	return code
}

// does calls a method or a tool from the console, whatever the outcome.
func (m member) does(workspace, name, arguments string, values ...any) reply {
	m.t.Helper()
	body := m.send(http.MethodPost, "/w/"+workspace+"/call/"+name, fill(arguments, values...)).Body
	if !body.Get("result").Exists() {
		return failure(body)
	}
	return reply{Result: body.Get("result"), Text: body.Get("result").Raw}
}

func TestEachRoleDoesWhatItMayAndOnlyInItsWorkspace(t *testing.T) {
	t.Parallel()
	n := start(t)
	ours, theirs := n.world(t).Workspace, n.world(t).Workspace
	tools, methods := app.Catalog()
	all := slices.Concat(tools.Listing().Tools, methods.Listing().Tools)
	for _, name := range slices.Concat(approversRun, adminsRead, beyondAWorkspace, sharedByWorkspaces) {
		require.True(t, slices.ContainsFunc(all, func(tool *mcpapi.Tool) bool { return tool.Name == name }), "there is no %s", name)
	}
	for _, method := range methods.Listing().Tools {
		for _, p := range method.Input.Properties {
			if slices.Contains(hostArguments, p.Name) && !method.ForServerAdmins() && method.Name != "run.disallow" {
				assert.Contains(t, method.HostArgs, p.Name, method.Name)
			}
		}
	}
	for _, role := range []string{"admin", "approver", "viewer", "auditor"} {
		t.Run(role, func(t *testing.T) {
			m := n.invite(t, ours, role)
			cli := m.commandLine()
			for _, tool := range all {
				// The key is refused only once the role has been found enough, so no command runs.
				may := func(in string) bool {
					code := m.does(in, tool.Name, `{"idempotency_key": {}}`).Code
					if strings.Contains(tool.Name, ".") {
						assert.Equal(t, code, cli.tryRPC(tool.Name, `{"idempotency_key": {}, "workspace_id": $1}`, in).Code, "%s at /rpc", tool.Name)
					}
					return code != "forbidden"
				}
				want, sure := mustMay(role, tool)
				if !sure {
					want = tool.Role != ""
				}
				assert.Equal(t, want, may(ours), "%s in their workspace", tool.Name)
				assert.Equal(t, want && tool.Reach == mcpapi.Global, may(theirs), "%s in another workspace", tool.Name)
			}
			assert.Equal(t, []string{ours}, m.does(ours, "workspace.list", `{}`).Strings("items.#.id"))
			assert.NotContains(t, m.does(ours, "list_workspaces", `{}`).Text, theirs)
			assert.Equal(t, "forbidden", m.does(ours, "workspace.show", `{"id": $1}`, theirs).Code)
			assert.Equal(t, "forbidden", m.does(ours, "tool.call", `{"name": "list_tickets", "arguments": {"workspace_id": $1}}`, theirs).Code)
			created := m.does(ours, "tool.call", `{"name": "create_ticket", "arguments": {"title": "x"}}`)
			assert.Equal(t, role == "admin" || role == "approver", created.Code == "", created.Text)

			for route := range strings.FieldsSeq("/events /audit/show /audit/why /audit/commit /audit/export /audit/checkpoint /audit/prove /analytics/export") {
				assert.Equal(t, http.StatusBadRequest, cli.send(http.MethodGet, route+"?unknown=1&workspace_id="+ours, "").Status, route)
				assert.Equal(t, http.StatusForbidden, cli.send(http.MethodGet, route+"?unknown=1&workspace_id="+theirs, "").Status, route)
			}
			assert.Equal(t, []string{ours}, slices.Compact(reply{Result: gjson.Get(cli.send(http.MethodGet, "/events", "").Body.Raw, "..#.workspace_id")}.Strings("@this")))
			assert.Equal(t, http.StatusForbidden, cli.send(http.MethodGet, "/backup", "").Status)

			for _, page := range console.Pages {
				opens := func(in string) bool {
					return m.send(http.MethodGet, "/w/"+in+"/"+strings.Replace(page, ":id", "none", 1), "").Status != http.StatusForbidden
				}
				want := strings.HasPrefix(page, "audit") || role == "admin" && page != "settings/feeds" || role != "auditor" && !strings.HasPrefix(page, "settings")
				want = want && (page != "audit/redact" || role == "admin")
				assert.Equal(t, want, opens(ours), "the page %s in their workspace", page)
				assert.False(t, opens(theirs), "the page %s in another workspace", page)
			}
			for _, page := range []string{"/", "/w/_/audit", "/w/" + ours + "/audit?all=1"} {
				shown := m.send(http.MethodGet, page, "")
				assert.Equal(t, http.StatusOK, shown.Status, page)
				assert.NotContains(t, shown.Body.Raw, theirs, page)
			}
			for path, least := range map[string]bool{"runs/r/output": role != "auditor", "settings/rigs/r/picture": role == "admin", "settings/rigs/r/last-picture": role == "admin"} {
				assert.Equal(t, least, m.send(http.MethodGet, "/w/"+ours+"/"+path, "").Status != http.StatusForbidden, path)
				assert.Equal(t, http.StatusForbidden, m.send(http.MethodGet, "/w/"+theirs+"/"+path, "").Status, path)
			}
		})
	}
}

var (
	dialogs    = regexp.MustCompile(`(?s)<dialog id="([^"]+)"[^>]*>\s*<form [^>]*?data-call="([^"]+)".*?</dialog>`)
	callsNamed = regexp.MustCompile(`data-call="([^"]+)"`)
)

// offered lists what a page's forms and buttons call, but for dialogs that nothing opens.
func offered(page string) (names []string) {
	reachable := dialogs.ReplaceAllStringFunc(page, func(dialog string) string {
		if strings.Contains(page, `data-open="`+dialogs.FindStringSubmatch(dialog)[1]+`"`) {
			return dialog
		}
		return ""
	})
	for _, call := range callsNamed.FindAllStringSubmatch(reachable, -1) {
		names = append(names, call[1])
	}
	return names
}

// offersOnlyWhatRolesMay follows every link that a workspace's pages show to each role.
func offersOnlyWhatRolesMay(t *testing.T, n *node, workspace string) {
	tools, methods := app.Catalog()
	for _, role := range []string{"admin", "approver", "viewer"} {
		link := n.operator(t).rpc("person.invite", `{"name": $1, "role": $1, "workspace_id": $2}`, role, workspace).S("link")
		visitor, err := crawl.Accept(t.Context(), link)
		require.NoError(t, err)
		found, err := visitor.Walk(t.Context(), workspace, 2)
		require.NoError(t, err, role)
		require.Contains(t, found, "tickets/:id")
		for _, addresses := range found {
			for _, address := range addresses {
				page, err := visitor.Page(t.Context(), address)
				require.NoError(t, err)
				for _, name := range offered(page) {
					tool, err := methods.Listing().Resolve(name)
					if err != nil {
						tool, err = tools.Listing().Resolve(name)
					}
					require.NoError(t, err)
					may, sure := mustMay(role, tool)
					assert.True(t, may || !sure, "%s offers %s to the %s; put it inside {{if .May %[2]q}}", address, name, role)
				}
			}
		}
	}
}
