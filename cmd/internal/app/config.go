// Package app is configuration and wiring: the only place that picks a backend
// and that knows every family.
package app

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/wardroom-mcp/wardroom/adapters/github"
	"github.com/wardroom-mcp/wardroom/adapters/llm"
	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

// Version is set by the build.
var Version = "dev"

// Files in the data folder by which other commands find the server.
const (
	TokenFile = "operator.token"
	URLFile   = "server.url"
)

const (
	defaultAddr        = "127.0.0.1:9030"
	defaultMaxRequests = 512
	defaultMaxStreams  = 2048
	// Clients abandon a call after about a minute.
	defaultConfirmWait = 50 * time.Second
)

const defaultPoll = 30 * time.Second

// Config is how a server is run. Only Data must be set.
type Config struct {
	Data           string
	Addr           string
	SigningKey     string
	DatabaseURL    string
	EventStoreURL  string
	Confirm        gate.Posture
	ConfirmWait    time.Duration
	AllowAnonymous bool
	AllowOrigins   []string
	AllowHosts     []string
	Embeddings     llm.Embeddings
	GitHub         github.Config
	// Poll is how often pull requests and trackers are looked at.
	Poll time.Duration
	// Getenv reads the variables that hold trackers' tokens. Without it, they are the process's.
	Getenv func(string) string

	Rigs   RigConfig
	Feeds  FeedConfig
	TLS    TLSConfig
	People PeopleConfig

	MaxRequests, MaxStreams, RateLimit int

	AnalyticsAddr string
	KeepCalls     time.Duration

	Teamwork TeamworkConfig

	Model               llm.Endpoint
	MaxRuns             int
	RunCapCents         int
	AllowUnconfinedRuns bool
	RunLimits           sandbox.Limits

	// Clock replaces time.Now in tests.
	Clock func() time.Time
}

// Flags declares the flags of serve, all but --data.
func (c *Config) Flags(f *pflag.FlagSet) {
	c.Rigs.flags(f)
	c.Feeds.flags(f)
	c.TLS.flags(f)
	c.People.flags(f)
	c.Teamwork.flags(f)
	f.StringVar(&c.Addr, "addr", defaultAddr, "address to listen on")
	f.StringVar(&c.DatabaseURL, "database-url", "", "Postgres to use, instead of one supervised in the data folder")
	f.StringVar(&c.EventStoreURL, "eventstore-url", "", "EventStoreDB or KurrentDB to keep the log in, instead of Postgres; fixed at the first start")
	f.IntVar(&c.MaxRequests, "max-requests", defaultMaxRequests, "how many requests this node works on at once; one token gets half")
	f.IntVar(&c.MaxStreams, "max-streams", defaultMaxStreams, "how many streams this node keeps open; one token gets half")
	f.IntVar(&c.RateLimit, "rate-limit", 0, "requests a minute for each token, on all nodes together; 0 is no limit")
	f.StringVar(&c.AnalyticsAddr, "analytics-addr", "", "loopback address at which BI tools can reach the supervised Postgres, such as 127.0.0.1:5433")
	f.DurationVar(&c.KeepCalls, "keep-calls", 30*24*time.Hour, "how long analytics.calls keeps each call; 0 records none")
	f.StringVar(&c.SigningKey, "signing-key", "", "file of the key that seals the log (default "+SigningKeyFile+" in the data folder, made at the first start)")
	f.StringVar((*string)(&c.Confirm), "confirm", string(gate.ConfirmAll), "which tools ask a person first: all, bridged or none")
	f.DurationVar(&c.ConfirmWait, "confirm-wait", defaultConfirmWait, "how long one call waits for its confirmation before it must be repeated")
	f.BoolVar(&c.AllowAnonymous, "allow-anonymous", false, "give callers without a token the client role (loopback only)")
	f.StringSliceVar(&c.AllowOrigins, "allow-origin", nil, "origin of a web page that may call the server")
	f.StringSliceVar(&c.AllowHosts, "allow-host", nil, "host name under which a proxy on this machine forwards requests")
	f.StringVar(&c.GitHub.URL, "github-url", github.DefaultURL, "root of GitHub's REST API; the token is GITHUB_TOKEN or GH_TOKEN")
	f.DurationVar(&c.Poll, "poll", defaultPoll, "how often pull requests and trackers are looked at")
	c.GitHub.Token = cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN"))
	f.BoolVar(&c.AllowUnconfinedRuns, "allow-unconfined-runs", false, "launch agent programs without a sandbox, or under --allow-anonymous")
	f.IntVar(&c.MaxRuns, "max-runs", defaultMaxRuns, "how many runs may work at once")
	f.IntVar(&c.RunCapCents, "run-cap-cents", defaultCapCents, "the most that one run may cost")
	f.IntVar(&c.RunLimits.Processes, "run-processes", 4096, "how many processes and threads one run or script may have; 0 is no cap")
	f.IntVar(&c.RunLimits.MemoryMB, "run-memory", 8<<10, "MB of memory that one run or script may use; 0 is no cap")
	f.IntVar(&c.RunLimits.DiskMB, "run-disk", 20<<10, "MB of files that one run or script may write; 0 is no cap")
	c.Model.Flags(f)
	f.StringVar(&c.Embeddings.URL, "embeddings-url", "", "OpenAI-compatible endpoint for search vectors, instead of the built-in word vectors")
	f.StringVar(&c.Embeddings.Name, "embeddings-model", "", "model to ask that endpoint for")
	f.StringVar(&c.Embeddings.Key, "embeddings-key", "", "bearer token for that endpoint; prefer its variable")
}

func (c *Config) complete() error {
	c.Addr = cmp.Or(c.Addr, defaultAddr)
	c.Confirm = cmp.Or(c.Confirm, gate.ConfirmAll)
	c.ConfirmWait = cmp.Or(c.ConfirmWait, defaultConfirmWait)
	c.MaxRuns, c.RunCapCents = cmp.Or(c.MaxRuns, defaultMaxRuns), cmp.Or(c.RunCapCents, defaultCapCents)
	c.MaxRequests, c.MaxStreams = cmp.Or(c.MaxRequests, defaultMaxRequests), cmp.Or(c.MaxStreams, defaultMaxStreams)
	host, _, err := net.SplitHostPort(c.Addr)
	analyticsHost, _, _ := net.SplitHostPort(c.AnalyticsAddr) // without a port it is not loopback
	switch {
	case c.Data == "":
		return errors.New("--data must name a folder")
	case err != nil:
		return fmt.Errorf("--addr must be host:port, such as %s: %w", defaultAddr, err)
	case !slices.Contains([]gate.Posture{gate.ConfirmAll, gate.ConfirmBridged, gate.ConfirmNone}, c.Confirm):
		return fmt.Errorf("--confirm must be all, bridged or none, not %q", c.Confirm)
	case c.AnalyticsAddr != "" && !c.supervised():
		return errors.New("--analytics-addr is for the supervised Postgres; with --database-url, connect to that database itself")
	case c.AnalyticsAddr != "" && !transport.Loopback(analyticsHost):
		return fmt.Errorf("--analytics-addr must be on loopback, such as 127.0.0.1:5433, since it has no TLS; it is %s", c.AnalyticsAddr)
	case c.KeepCalls < 0:
		return errors.New("--keep-calls cannot be negative")
	case c.Embeddings.Check() != nil:
		return fmt.Errorf("--embeddings-url: %w", c.Embeddings.Check())
	case c.Poll < 0:
		return errors.New("--poll must not be negative")
	case c.GitHub.Check() != nil:
		return fmt.Errorf("--github-url: %w", c.GitHub.Check())
	case c.MaxRuns < 0 || c.RunCapCents < 0:
		return errors.New("--max-runs and --run-cap-cents must be positive")
	case min(c.RunLimits.Processes, c.RunLimits.MemoryMB, c.RunLimits.DiskMB) < 0:
		return errors.New("--run-processes, --run-memory and --run-disk cannot be negative")
	case min(c.MaxRequests, c.MaxStreams, c.RateLimit) < 0:
		return errors.New("--max-requests, --max-streams and --rate-limit cannot be negative")
	case c.AllowAnonymous && c.TLS.on():
		return errors.New("--allow-anonymous is for loopback only, so it cannot go with HTTPS")
	case c.Rigs.Isolation.Check() != nil:
		return c.Rigs.Isolation.Check()
	case c.People.check() != nil:
		return c.People.check()
	case c.Teamwork.check() != nil:
		return c.Teamwork.check()
	case c.Model.Check() != nil:
		return c.Model.Check()
	case c.AllowAnonymous && !transport.Loopback(host):
		return fmt.Errorf("--allow-anonymous works only on a loopback address, and --addr is %s", c.Addr)
	}
	return nil
}
