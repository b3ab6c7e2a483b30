package programs

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/egress"
	"github.com/wardroom-mcp/wardroom/adapters/gateway"
	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/adapters/workdir"
	"github.com/wardroom-mcp/wardroom/commands/runner"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/profile"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/run"
)

var families = map[profile.Family]func(context.Context, Job) (string, error){
	profile.CLI: cli, profile.Claude: claude, profile.Codex: codex, profile.Pi: pi, profile.ACP: acpAgent,
}

// Launcher starts this node's programs.
type Launcher struct {
	Folders *workdir.Folders
	// URL is where runs reach this node.
	URL string
	// Secret holds the paths that no sandbox may be given.
	Secret []string
	// Saved is the path of the file gateway.SavedFile.
	Saved string
	// Hosts returns those that the operator has allowed in a workspace.
	Hosts  func(context.Context, id.Workspace) (run.Hosts, error)
	Limits sandbox.Limits
	// Servers is told of each confined run.
	Servers *DevServers
}

// Run is the runner.Runtime of every family that is a program.
func (l Launcher) Run(ctx context.Context, given runner.Job) (string, error) {
	r := given.Run
	job := Job{Job: given, Model: r.Model, Effort: given.Runtime.Agent.Effort, Private: l.Folders.Private(r.Cause.Workspace, r.ID)}
	unprepared := func(err error) (string, error) {
		return "", runner.Failure{Fault: run.Infrastructure, Why: runner.Explain(ctx, r.ID, err)}
	}
	variables, err := gateway.Load(l.Saved)
	if err != nil {
		return unprepared(es.ErrInvalid.Withf("the saved variables cannot be read: %v", err))
	}
	job.Gateway = gateway.New(variables.Routes(job.Runtime.EnvNames), job.Token, job.Meter)
	serving, stop := context.WithCancel(ctx)
	defer job.Gateway.Finish()
	defer stop()
	if err := l.connect(serving, &job); err != nil {
		return unprepared(err)
	}
	env, missing := environment(job, variables)
	if err := l.confine(&job, env); err != nil {
		return unprepared(err)
	}
	if err := job.Prompted(ctx, job.Prompt); err != nil {
		return unprepared(err)
	}
	answer, err := families[job.Runtime.Family](serving, job)
	if err != nil && len(missing) > 0 {
		err = fmt.Errorf("%w; the server has no %s, so run `wardroom init` in a shell that has, or restart the server from one", err, strings.Join(missing, " or "))
	}
	return answer, err
}

// connect gives the job its way to the server's tools, to the gateway and to other hosts.
func (l Launcher) connect(ctx context.Context, job *Job) error {
	if job.Runtime.Unconfined {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: job.Gateway, ReadHeaderTimeout: time.Minute, ErrorLog: egress.Quiet}
		context.AfterFunc(ctx, func() { server.Close() })
		go server.Serve(listener) //nolint:errcheck // ends only by Close
		job.URL, job.GatewayURL = l.URL, "http://"+listener.Addr().String()
		return nil
	}
	server, err := url.Parse(l.URL)
	if err != nil {
		return err
	}
	tools := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server) }, Transport: toServer, FlushInterval: -1, ErrorLog: egress.Quiet,
	}
	local := http.NewServeMux()
	local.Handle("/mcp", tools)
	local.Handle("/sse", tools)
	local.Handle(gateway.Prefix, job.Gateway)

	emit, capabilities := job.Emit, job.Runtime.Agent.Capabilities
	n := l.network(job.Run.Cause.Workspace, func(why string) { emit(runner.Event{Type: "error", Text: why}) })
	n.local, n.public = local, run.Opened(capabilities)
	n.servers, n.space = l.Servers, job.Run.Space
	online := slices.Contains(capabilities, roster.Network)
	if !online {
		n.allowed = nil
	}
	if online || len(job.Gateway.Routes) == 0 {
		n.public = append(n.public, run.ProviderHosts...)
	}
	job.URL, job.GatewayURL, job.network = "http://"+door, "http://"+door, n
	return nil
}

// toServer uses no proxy of the server's environment.
var toServer = &http.Transport{MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute, DisableCompression: true}

// confine sets what the program is, and what it may see.
func (l Launcher) confine(job *Job, env []string) error {
	t := job.Run
	rt, config := job.Runtime, filepath.Join(job.Private, ConfigFile)
	definition, readable := rt.Agent.DefinitionPath, slices.Clone(rt.ReadPaths)
	if definition != "" {
		if info, err := os.Stat(definition); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(definition) {
			return es.ErrInvalid.Withf("the agent's agent_md_path must be the absolute path of a file on this node; correct or clear it")
		}
		readable = append(readable, definition)
	}
	if err := os.MkdirAll(job.Private, 0o700); err != nil {
		return err
	}
	if err := job.WriteConfig(""); err != nil {
		return err
	}
	agentDir, err := l.Folders.AgentFolder(t.Cause.Workspace, t.Space, t.Agent, config, definition, !rt.Unconfined)
	if err != nil {
		return err
	}
	job.Spec = sandbox.Spec{
		Argv: append([]string{rt.Command}, rt.FixedArgs...), Dir: agentDir, Env: env, Limits: l.Limits, Unconfined: rt.Unconfined,
		ReadOnly: readable, Writable: append([]string{agentDir, job.Private}, rt.WritePaths...),
	}
	if job.Repos = l.Folders.Repos(t.Cause.Workspace, t.Space); job.Writes {
		job.Spec.Writable = append(job.Spec.Writable, job.Repos)
	} else {
		job.Spec.ReadOnly = append(job.Spec.ReadOnly, job.Repos)
	}
	job.Spec.ReadOnly, job.Spec.Writable = append(job.Spec.ReadOnly, job.ReadOnly...), append(job.Spec.Writable, job.Writable...)
	job.Spec.Env = append(job.Spec.Env, job.Env...)
	if len(job.Path) > 0 {
		job.Spec.Env = append(job.Spec.Env, sandbox.PathWith(job.Path))
	}
	if !rt.Unconfined {
		if err := l.refuseSecrets(slices.Concat(readable, rt.WritePaths, l.outsideWork(slices.Concat(job.ReadOnly, job.Writable)))); err != nil {
			return err
		}
	}
	if job.Root == "" || rt.Family == profile.CLI {
		return nil
	}
	// There the repo's own AGENTS.md applies, so the agent's definition goes in the prompt.
	job.Spec.Dir = job.Root
	if definition != "" {
		text, err := os.ReadFile(definition)
		if err != nil {
			return err
		}
		job.Prompt = "# Your definition\n\n" + strings.TrimSpace(string(text)) + "\n\n" + job.Prompt
	}
	return nil
}

// outsideWork leaves out the paths among the runs' own folders.
func (l Launcher) outsideWork(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return within(path, l.Folders.Root) && !within(l.Folders.Root, path) })
}

func (l Launcher) refuseSecrets(paths []string) error {
	for _, path := range append(paths, "/usr") {
		if slices.ContainsFunc(l.Secret, func(secret string) bool { return within(secret, path) || within(path, secret) }) {
			return es.ErrInvalid.Withf("a run would see the server's own data through %s; list a narrower path, or move --data", path)
		}
	}
	return nil
}

func within(path, folder string) bool {
	resolve := func(name string) string {
		resolved, _ := filepath.EvalSymlinks(name) // a missing path is refused when it is mounted
		return cmp.Or(resolved, name)
	}
	relative, err := filepath.Rel(resolve(folder), resolve(path))
	return err == nil && filepath.IsLocal(relative)
}

// environment returns the program's variables, and those of its profile that the server lacks.
func environment(job Job, variables gateway.Variables) (env, missing []string) {
	for _, name := range job.Runtime.EnvNames {
		secret := slices.ContainsFunc(gateway.Providers, func(p gateway.Provider) bool { return slices.Contains(p.Secrets(), name) })
		routed := slices.ContainsFunc(job.Gateway.Routes, func(r gateway.Route) bool { return r.URLVariable == name })
		switch value, set := variables.Lookup(name); {
		case strings.HasPrefix(name, "WARDROOM_"): // the server's own may hold the operator's token or the database's URL
		case routed, secret && len(job.Gateway.Routes) > 0:
		case secret || !set:
			missing = append(missing, name)
		default:
			env = append(env, name+"="+value)
		}
	}
	env = append(env, job.Gateway.Environment(job.GatewayURL)...)
	t, config := job.Run, filepath.Join(job.Private, ConfigFile)
	email := string(t.Agent) + "@wardroom.invalid"
	env = append(env, "WARDROOM_URL="+job.URL, "WARDROOM_TOKEN="+job.Token, "WARDROOM_MCP_CONFIG="+config,
		"CC_RUN_ID="+string(t.ID), "CC_AGENT_ID="+string(t.Agent), "CC_WORKSPACE_ID="+string(t.Cause.Workspace), "CC_SPACE_ID="+string(t.Space),
		"CC_WAKE_REASON="+string(t.Reason), "CC_TASK_ID="+string(t.Ticket), "CC_MESSAGE_ID="+string(t.Message), "CC_PIPELINE_RUN_ID="+t.PipelineRun)
	for _, who := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		env = append(env, who+"NAME="+job.Runtime.Agent.Name, who+"EMAIL="+email)
	}
	if name := job.CoAuthor; name != "" {
		env = append(env, fmt.Sprintf("CC_GIT_COAUTHOR_TRAILER=Co-authored-by: %s <%s@wardroom.invalid>", name, repo.Slug(name)))
	}
	return env, missing
}
