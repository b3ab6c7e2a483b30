package app

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/browser"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/desktop"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/isolation"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/phone"
	"github.com/wardroom-mcp/wardroom/adapters/skillfs"
	"github.com/wardroom-mcp/wardroom/adapters/webhook"
	"github.com/wardroom-mcp/wardroom/commands/notify"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/commands/skills"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

const (
	defaultMaxRuns  = 8
	defaultCapCents = 2000
)

// FeedConfig is how a node fetches news feeds.
type FeedConfig struct {
	AllowPrivate bool
	Interval     time.Duration
}

func (c *FeedConfig) flags(f *pflag.FlagSet) {
	f.BoolVar(&c.AllowPrivate, "allow-private-feeds", false, "fetch feeds from loopback, private and link-local addresses too")
	f.DurationVar(&c.Interval, "feed-interval", 30*time.Minute, "how often feeds are fetched; 0 leaves it to refresh_feeds")
}

const defaultRigMemoryMB = 12 << 10

// RigConfig is how a node runs rigs.
type RigConfig struct {
	MemoryMB  int
	Isolation isolation.Mode
	Android   phone.Android
	IOS       phone.IOS

	// Backends, BootWait and Tick replace the defaults in tests.
	Backends       []driver.Backend
	BootWait, Tick time.Duration
}

func (c *RigConfig) flags(f *pflag.FlagSet) {
	f.StringVar((*string)(&c.Isolation), "rig-backend", string(isolation.Auto), "what contains browsers and desktops: vm, namespace, or auto for a VM where it is accelerated")
	f.IntVar(&c.MemoryMB, "rig-memory", defaultRigMemoryMB, "MB that this node's rigs share: 2048 a browser, 4096 any other")
	f.StringVar(&c.Android.AVD, "android-avd", "", "virtual device that Android rigs boot; their traffic is not filtered")
	f.StringVar(&c.Android.SDK, "android-sdk", "", "folder of the Android SDK, if adb and emulator are not on PATH")
	f.StringVar(&c.IOS.Device, "ios-device", "", "device type that iOS rigs simulate; they are not contained")
	f.StringVar(&c.IOS.Agent, "ios-agent", "", "WebDriverAgentRunner-Runner.app, built for the simulator")
}

// TeamworkToolset is opt-in, and `wardroom connect` opts in.
const TeamworkToolset = "teamwork"

// An agent may well think, edit and run tests for this long without a call.
const defaultClaimLease = 30 * time.Minute

// TeamworkConfig is the part of Config for claims and the outbound webhook.
type TeamworkConfig struct {
	ClaimLease time.Duration
	Notify     webhook.Webhook
}

func (c *TeamworkConfig) flags(f *pflag.FlagSet) {
	f.DurationVar(&c.ClaimLease, "claim-lease", defaultClaimLease, "how long an agent may make no call before its claims lapse")
	f.StringVar(&c.Notify.URL, "notify-url", "", "webhook to tell when something needs a person")
	f.StringVar(&c.Notify.Secret, "notify-secret", "", "secret that signs its requests; prefer its variable")
}

func (c *TeamworkConfig) check() error {
	if c.ClaimLease != 0 && c.ClaimLease < time.Second {
		return errors.New("--claim-lease must be at least 1s")
	}
	return c.Notify.Check()
}

func (c TeamworkConfig) poster() notify.Poster {
	if c.Notify.URL == "" {
		return nil
	}
	return c.Notify
}

func (c RigConfig) backends() []driver.Backend {
	if c.Backends != nil {
		return c.Backends
	}
	return []driver.Backend{
		browser.Backend{Engine: rig.Chromium, Isolation: c.Isolation}, browser.Backend{Engine: rig.Firefox, Isolation: c.Isolation},
		browser.Backend{Engine: rig.WebKit, Isolation: c.Isolation}, desktop.Backend{Isolation: c.Isolation}, c.Android, c.IOS,
	}
}

func (c Config) supervised() bool { return c.DatabaseURL == "" }

func (c Config) signingKey() string {
	return cmp.Or(c.SigningKey, filepath.Join(c.Data, SigningKeyFile))
}

func (c Config) indexFolder(name string) string { return filepath.Join(c.Data, "search", name) }

func (c Config) skillFolder(w id.Workspace) skills.Folder {
	return skillfs.Folder(filepath.Join(c.Data, string(w)))
}

func (c Config) skillReviewer() skills.Model {
	if c.Model.URL == "" {
		return nil
	}
	return c.Model
}
