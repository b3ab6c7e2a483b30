package app

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/riverqueue/river"

	"github.com/wardroom-mcp/wardroom/adapters/fetch"
	"github.com/wardroom-mcp/wardroom/adapters/gateway"
	"github.com/wardroom-mcp/wardroom/adapters/git"
	"github.com/wardroom-mcp/wardroom/adapters/github"
	"github.com/wardroom-mcp/wardroom/adapters/programs"
	"github.com/wardroom-mcp/wardroom/adapters/shell"
	"github.com/wardroom-mcp/wardroom/adapters/workdir"
	"github.com/wardroom-mcp/wardroom/cmd/internal/nodes"
	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/commands/backlog"
	"github.com/wardroom-mcp/wardroom/commands/bridges"
	"github.com/wardroom-mcp/wardroom/commands/calls"
	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/commands/confirmations"
	"github.com/wardroom-mcp/wardroom/commands/feeds"
	"github.com/wardroom-mcp/wardroom/commands/governance"
	"github.com/wardroom-mcp/wardroom/commands/inboxes"
	"github.com/wardroom-mcp/wardroom/commands/memories"
	"github.com/wardroom-mcp/wardroom/commands/notify"
	"github.com/wardroom-mcp/wardroom/commands/objectives"
	"github.com/wardroom-mcp/wardroom/commands/orchestrations"
	"github.com/wardroom-mcp/wardroom/commands/peers"
	"github.com/wardroom-mcp/wardroom/commands/pipelines"
	"github.com/wardroom-mcp/wardroom/commands/products"
	"github.com/wardroom-mcp/wardroom/commands/profiles"
	"github.com/wardroom-mcp/wardroom/commands/provenance"
	"github.com/wardroom-mcp/wardroom/commands/redactions"
	"github.com/wardroom-mcp/wardroom/commands/reservations"
	"github.com/wardroom-mcp/wardroom/commands/reviews"
	"github.com/wardroom-mcp/wardroom/commands/rigs"
	"github.com/wardroom-mcp/wardroom/commands/runner"
	"github.com/wardroom-mcp/wardroom/commands/runs"
	"github.com/wardroom-mcp/wardroom/commands/skills"
	"github.com/wardroom-mcp/wardroom/commands/spaces"
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/commands/trackers"
	"github.com/wardroom-mcp/wardroom/commands/workspaces"
	"github.com/wardroom-mcp/wardroom/eventstore/follow"
	"github.com/wardroom-mcp/wardroom/eventstore/logindex"
	"github.com/wardroom-mcp/wardroom/internal/background"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/audit"
	"github.com/wardroom-mcp/wardroom/mcpapi/bridge"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/harness"
	"github.com/wardroom-mcp/wardroom/projections/codegraph"
	"github.com/wardroom-mcp/wardroom/projections/codegraph/syntax"
	"github.com/wardroom-mcp/wardroom/projections/memoryview"
)

// services is every part of the server, each built once.
type services struct {
	*infrastructure
	views          views
	tools, methods *mcpapi.Registry
	gate           *gate.Gate
	calls          *calls.Trail

	spaces         *spaces.Handlers
	profiles       *profiles.Handlers
	access         *access.Handlers
	oauth          *access.OAuth
	workspaces     *workspaces.Handlers
	confirmations  *confirmations.Handlers
	tickets        *tickets.Handlers
	claims         *tickets.Claims
	reservations   *reservations.Handlers
	inboxes        *inboxes.Handlers
	governance     *governance.Handlers
	products       *products.Handlers
	memories       *memories.Handlers
	briefer        memoryview.Briefer
	skills         *skills.Handlers
	feeds          *feeds.Handlers
	notifier       *notify.Notifier
	runs           *runs.Handlers
	objectives     *objectives.Handlers
	peers          *peers.Handlers
	folders        *workdir.Folders
	changes        *changes.Handlers
	provenance     *provenance.Handlers
	backlog        *backlog.Handlers
	trackers       *trackers.Handlers
	delivery       *changes.Engine
	pipelines      *pipelines.Handlers
	orchestrations *orchestrations.Handlers
	code           *codegraph.Index
	reviews        *reviews.Handlers
	rigs           *rigs.Handlers
	bridges        *bridge.Bridges
	launcher       programs.Launcher
	runner         *runner.Runner
	redactions     *redactions.Handlers
	trail          audit.Trail
	reactors       *commands.Reactors
	// followers are set when the server starts to follow the log.
	followers []*follow.Follower
}

// build constructs the services, each after those that it needs, and then
// declares their tools. It does no I/O.
func build(in *infrastructure) *services {
	s := &services{infrastructure: in, tools: &mcpapi.Registry{}, methods: &mcpapi.Registry{}}
	c, k := in.config, in.kernel

	folders := &workdir.Folders{Root: filepath.Join(c.Data, "work")}
	hub := github.New(c.GitHub, k.Now)
	s.folders, s.views = folders, newViews(in, folders)
	v := s.views

	s.spaces = spaces.New(k)
	s.profiles = profiles.New(k)
	s.access = access.New(k)
	s.oauth = access.NewOAuth(s.access)
	s.workspaces = workspaces.New(k, v.workspaces, s.access, s.profiles, git.Host{Destination: hub.Destination})
	s.confirmations = confirmations.New(k, v.access, s.access)
	leases := tickets.NewLeases(k, cmp.Or(c.Teamwork.ClaimLease, defaultClaimLease))
	s.calls = calls.NewTrail(k, c.KeepCalls)
	s.gate = gate.New(k, gate.Options{
		Tools: s.tools, Methods: s.methods, Confirmations: s.confirmations,
		Confirm: c.Confirm, ConfirmWait: c.ConfirmWait, AllowAnonymous: c.AllowAnonymous,
		OnlyWorkspace: v.workspaces.OnlyWorkspace, Seen: leases.Renew, Used: s.access.NoteUse, OAuth: s.oauth,
		Observe: func(call calls.Call) { in.metrics.observe(call); s.calls.Record(call) },
	})

	s.tickets = tickets.New(k, v.tickets, s.spaces, leases)
	s.claims = tickets.NewClaims(s.tickets, v.tickets)
	s.reservations = reservations.New(k)
	s.inboxes = inboxes.New(k, v.spaces)
	s.governance = governance.New(k, s.spaces)
	s.products = products.New(k)
	s.memories = memories.New(k, v.memory)
	s.briefer = memoryview.Briefer{Queries: v.memory, Notes: s.memories.NotesOf}
	s.skills = skills.New(k, c.skillFolder, hub, c.skillReviewer())
	s.feeds = feeds.New(k, v.feeds, fetch.New(c.Feeds.AllowPrivate))
	s.notifier = notify.New(c.Teamwork.poster())

	host := runs.Host{Builtin: c.Model.URL != "", Sandbox: probeSandbox, AllowAnonymous: c.AllowAnonymous, AllowUnconfined: c.AllowUnconfinedRuns}
	s.runs = runs.New(k, host, s.spaces, s.profiles, s.access, s.workspaces)
	s.launcher = programs.Launcher{
		Folders: folders, URL: in.URL, Secret: in.secretPaths, Saved: filepath.Join(c.Data, gateway.SavedFile), Hosts: s.runs.Hosts, Limits: c.RunLimits,
		Servers: &programs.DevServers{},
	}
	s.objectives = objectives.New(k, s.spaces, s.runs)
	s.peers = peers.New(k, s.spaces, s.runs, s.tickets)
	repos := &workdir.Repos{Folders: folders, Confined: func() bool { return probeSandbox() == nil }, Unconfined: s.runs.Unconfined, Script: s.launcher.Script}
	s.provenance = provenance.New(k, in.keys)
	s.changes = changes.New(k, changes.Config{
		Finder: v.changes, Tickets: s.tickets, Spaces: s.spaces, Runs: s.runs, Repos: v.workspaces.Checkouts, Repository: repos.Open,
		Forge: hub, ForgeInterval: cmp.Or(c.Poll, defaultPoll),
		Attest: s.provenance.Attest,
	})
	s.backlog = backlog.New(k, backlog.Config{
		Finder: backlog.Finder{
			Ready: v.tickets.Backlog, HeldUp: v.tickets.HeldUp,
			Running: v.changes.Running, Unsettled: v.changes.Unsettled, Ended: v.changes.Ended, Spent: v.changes.Spent, WorkIn: v.changes.WorkIn,
		},
		Changes: s.changes, Tickets: s.tickets, Runs: s.runs, MaxRuns: c.MaxRuns,
	})
	s.trackers = trackers.New(k, trackers.Config{
		Finder: v.tickets, Tickets: s.tickets, EnsureProject: s.workspaces.EnsureProject,
		Open: s.openTracker, Getenv: s.getenv, CommitURL: s.commitURL, Interval: cmp.Or(c.Poll, defaultPoll),
	})
	slots := commands.NewSlots(k)
	s.pipelines = pipelines.New(k, s.spaces, s.runs, s.changes, slots, shell.Shell{Root: filepath.Join(c.Data, "pipelines"), Execute: s.launcher.Execute}, os.Getenv)
	s.orchestrations = orchestrations.New(k, orchestrations.Config{
		Pipelines: s.pipelines, Spaces: s.spaces, Products: s.products, Tickets: s.tickets, Workspaces: s.workspaces, Slots: slots,
		PlanConversation: v.pipelines.PlanConversation, UsualCents: v.pipelines.UsualCents, RepoNamed: v.workspaces.RepoNamed,
	})
	s.runner = runner.New(k, runner.Config{
		Runs: s.runs, Changes: s.changes, Folders: folders,
		Program: s.launcher.Run,
		Builtin: (&harness.Harness{Gate: s.gate, Endpoint: c.Model, Runs: s.runs, Messages: v.spaces}).Run,
		Queue:   v.runs.Queue, Repos: v.workspaces.Checkouts, History: v.spaces.History, Message: v.spaces.Quote, Author: v.spaces.Author,
		Sections: []runner.Section{{Title: "Memory", Text: s.recall}, {Title: "Skills", Text: s.skillsOf}},
		Limit:    c.MaxRuns, CapCents: float64(c.RunCapCents), Pools: s.pools, Price: c.Model.Prices.Cents, Model: c.Model.Model,
	})

	s.code = codegraph.New(codegraph.Config{
		Folder: c.indexFolder("code"), Parser: syntax.Parser{}, Embeddings: c.Embeddings.Model(),
		Checkouts: codegraph.Registered(in.models), CopyOf: folders.CopyOf, GitFiles: repos.Files, Hidden: s.hidden, Admits: s.admits,
	})
	s.reviews = reviews.New(k, reviews.Config{
		Runs: s.runs, Spaces: s.spaces, Memories: s.memories, GitHub: hub,
		Checkout: func(path string) reviews.Checkout { return git.Repo(path) },
		Provide:  s.readOnlyCopy,
		Lookups:  reviewLookups{v.reviews, v.memory, s.code},
	})
	s.delivery = changes.NewEngine(s.changes, s.reviews, s.backlog.BudgetSpent)
	s.rigs = rigs.New(in.alive, k, rigs.Node{ID: in.node.ID, URL: in.URL, Port: in.port}, rigs.Options{
		Backends: c.Rigs.backends(), MemoryMB: cmp.Or(c.Rigs.MemoryMB, defaultRigMemoryMB),
		BootWait: cmp.Or(c.Rigs.BootWait, 20*time.Second), Tick: cmp.Or(c.Rigs.Tick, 30*time.Second),
		Unfinished: v.rigs.Unfinished, Apps: folders, Roots: s.repoPaths, DialRun: s.launcher.Servers.Dial,
	})
	s.bridges = bridge.New(in.alive, bridges.New(k), s.gate, Version)

	s.redactions = redactions.New(k, in.masked, redactions.Config{Derived: derived{s}, Logs: folders, Holders: []redactions.Holder{s.changes}})
	s.trail = audit.Trail{
		Index:  logindex.Index{Store: k.Store, DB: k.DB},
		Kernel: k, Gate: s.gate, Redactions: s.redactions, WorkspaceNamed: v.workspaces.WorkspaceNamed, AgentsNamed: v.workspaces.AgentsNamed,
		Provenance: s.provenance, LandedAs: v.changes.LandedAs, ExportCSV: in.models.ExportCSV,
	}
	s.reactors = commands.NewReactors(k, in.jobs,
		s.confirmations.Reactor(), s.runs.Reactor(), s.peers.Reactor(), s.objectives.Reactor(), s.memories.Reactor(), s.reviews.Reactor(),
		s.pipelines.Reactor(), s.pipelines.Triggers(), s.orchestrations.Reactor(), s.tickets.Routing(), s.tickets.Blockers(), s.notifier.Reactor())

	s.declareTools()
	s.declareMethods()
	return s
}

// background lists the work that a node does by itself.
func (s *services) background() []background.Service {
	return []background.Service{
		s.redactions.Service(), s.bridges.Service(), s.runner.Service(), s.runner.Sweeper(), s.runner.Tidier(), s.skills.Service(s.views.workspaces.WorkspaceIDs),
		s.code.Service(), s.rigs.Service(), s.pipelines.Service(), s.claims.Service(),
		s.runner.LogKeeper(), s.delivery.Service(), s.backlog.Service(), s.changes.Prover(), s.provenance.Service(), s.trackers.Service(),
		{Name: "log index", Work: s.trail.Index.Follow, Retry: time.Second},
		{Name: "interrupted reviews", Work: s.resumeReviews, Retry: time.Minute},
	}
}

// addWorkers says who works each kind of job.
func (s *services) addWorkers() {
	river.AddWorker(s.workers, river.WorkFunc(s.confirmations.Expire))
	river.AddWorker(s.workers, river.WorkFunc(s.peers.Expire))
	river.AddWorker(s.workers, river.WorkFunc(s.objectives.RunTurn))
	river.AddWorker(s.workers, reviews.Worker{Handlers: s.reviews})
	river.AddWorker(s.workers, &pipelines.StepWorker{Handlers: s.pipelines})
	river.AddWorker(s.workers, river.WorkFunc(s.pipelines.Tick))
	river.AddWorker(s.workers, river.WorkFunc(s.orchestrations.SetUp))
	river.AddWorker(s.workers, &feeds.Worker{Handlers: s.feeds})
	river.AddWorker(s.workers, river.WorkFunc(s.notifier.Deliver))
}

// unopened builds the services on nothing, which is enough to read their declarations.
func unopened() *services {
	return build(&infrastructure{kernel: &commands.Kernel{}, node: &nodes.Node{}})
}

// Catalog returns the declarations of every tool and operator method.
func Catalog() (tools, methods *mcpapi.Registry) {
	s := unopened()
	return s.tools, s.methods
}

// Aggregates returns every kind of stream and its events.
func Aggregates() []commands.Aggregate { return unopened().kernel.Aggregates() }
