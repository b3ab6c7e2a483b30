package app

import (
	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/mcpapi/briefing"
	"github.com/wardroom-mcp/wardroom/mcpapi/discovery"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections"
)

// declareTools lists what agents can call, by toolset.
func (s *services) declareTools() {
	add, v := s.tools.Add, s.views
	add("discovery", tools.Discovery(discovery.New(s.gate))...)
	add("workspace", tools.Workspace(v.workspaces)...)
	add("tickets", tools.Tickets(s.tickets, v.tickets)...)
	add("messaging", tools.Messaging(s.kernel, s.spaces, v.spaces)...)
	add("messaging", tools.Peers(s.peers)...)
	add("plans", tools.Objectives(s.objectives)...)
	add("plans", tools.Plans(s.orchestrations)...)
	add("pipelines", tools.Pipelines(s.pipelines, s.tickets)...)
	add("governance", tools.Profiles(s.profiles, v.profiles)...)
	add("governance", tools.Governance(s.governance, v.governance)...)
	add("governance", tools.Products(s.products, v.products)...)
	add("artifacts", tools.Artifacts(s.products, v.products)...)
	add("memory", tools.Memory(s.memories, v.memory)...)
	add("skills", tools.Skills(s.skills)...)
	add("code", tools.Code(s.code)...)
	add("review", tools.Review(s.reviews)...)
	add("rigs", tools.Rigs(s.rigs, v.rigs)...)
	add("feeds", tools.Feeds(s.feeds, v.feeds)...)
	add(TeamworkToolset, tools.Teamwork(s.kernel, s.claims, s.changes, briefing.Sources{
		Roster: commands.NewRoster(s.kernel), Tickets: v.tickets, Reservations: s.reservations, Spaces: v.spaces, Inboxes: s.inboxes, Memory: s.briefer,
	})...)
}

// declareMethods lists what the operator can call, and the names that stand for ids there.
func (s *services) declareMethods() {
	add, v := s.methods.Add, s.views
	add("server", operator.Server(s.gate, s.reactors, s.rebuild, s.status)...)
	add("access", operator.Access(s.access, v.access)...)
	add("access", operator.People(access.People{Handlers: s.access, URL: s.publicURL(), OnlyWorkspace: v.workspaces.OnlyWorkspace})...)
	add("access", operator.Confirmations(s.kernel, s.confirmations, v.access)...)
	add("access", operator.Console(access.Sessions{Kernel: s.kernel})...)
	add("audit", operator.Analysts(projections.Analysts{Models: s.models, Supervised: s.config.supervised(), Addr: s.analyticsAddr})...)
	add("audit", operator.Keys(s.provenance)...)
	add("audit", operator.Redactions(s.redactions)...)
	add("workspace", operator.Workspace(s.workspaces, commands.NewRoster(s.kernel), v.workspaces)...)
	add("workspace", operator.Repos(s.workspaces, v.workspaces, s.code)...)
	add("tickets", operator.Tickets(s.tickets, v.tickets)...)
	add("tickets", operator.Trackers(s.trackers)...)
	add("messaging", operator.Spaces(s.spaces, s.objectives, v.spaces)...)
	add("runs", operator.Runs(s.runs, s.runner, s.objectives, v.runs)...)
	add("delivery", operator.Delivery(s.changes, s.backlog, s.provenance, v.changes)...)
	add("plans", operator.Plans(s.orchestrations, v.pipelines)...)
	add("pipelines", operator.Pipelines(s.pipelines, v.pipelines)...)
	add("governance", operator.Profiles(s.profiles, v.profiles)...)
	add("governance", operator.Governance(s.governance, v.governance)...)
	add("governance", operator.Products(s.products, v.products)...)
	add("memory", operator.Memory(s.memories, v.memory, s.briefer)...)
	add("skills", operator.Skills(s.skills)...)
	add("review", operator.Reviews(s.reviews, v.reviews)...)
	add("rigs", operator.Rigs(s.rigs, v.rigs)...)
	add("feeds", operator.Feeds(s.feeds, v.feeds)...)
	add("bridges", operator.Bridges(s.bridges)...)
	add(TeamworkToolset, operator.Teamwork(s.reservations, s.notifier)...)

	gate.AcceptNames(s.gate, v.workspaces.WorkspaceNamed)
	gate.AcceptNames(s.gate, v.workspaces.AgentNamed)
	gate.AcceptNames(s.gate, v.workspaces.TeamNamed)
	gate.AcceptNames(s.gate, v.workspaces.ProjectNamed)
	gate.AcceptNames(s.gate, v.workspaces.RepoNamed)
	gate.AcceptNames(s.gate, v.spaces.SpaceNamed)
	gate.AcceptNames(s.gate, v.tickets.Named)
	gate.AcceptNames(s.gate, v.tickets.TrackerNamed)
	gate.AcceptNames(s.gate, v.profiles.Named)
	gate.AcceptNames(s.gate, v.feeds.Named)
}
