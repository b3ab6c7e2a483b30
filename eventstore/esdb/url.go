package esdb

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
)

const (
	// prefixSetting is ours; the URL's other settings are the client's.
	prefixSetting = "streamPrefix"
	defaultPrefix = "wardroom"
	// discoverySeconds bounds the wait for each address that does not answer.
	discoverySeconds = 3
)

var validPrefix = regexp.MustCompile(`^[A-Za-z0-9_]{1,64}$`)

// target is where a log is.
type target struct {
	config esdb.Configuration
	prefix string
}

func (t target) streams() string { return t.prefix + "/" }

func parseURL(text string) (t target, err error) {
	// A list of hosts is more than url.Parse takes.
	address, query, _ := strings.Cut(strings.TrimSpace(text), "?")
	if rest, renamed := strings.CutPrefix(address, "kurrentdb"); renamed {
		address = "esdb" + rest
	}
	settings, err := url.ParseQuery(query)
	if _, wrong := esdb.ParseConnectionString(address); err != nil || wrong != nil {
		// The parsers' own messages may repeat the password.
		return t, errors.New("the EventStoreDB URL must look like esdb://user:password@host:2113, with any other sign in the password percent-encoded")
	}
	for name := range settings {
		if strings.EqualFold(name, prefixSetting) {
			t.prefix = settings.Get(name)
			settings.Del(name)
		}
	}
	if t.prefix = cmp.Or(t.prefix, defaultPrefix); !validPrefix.MatchString(t.prefix) {
		return t, fmt.Errorf("%s takes up to 64 letters, digits and underscores, not %.80q", prefixSetting, t.prefix)
	}
	config, err := esdb.ParseConnectionString(address + "?" + settings.Encode())
	if err != nil {
		return t, fmt.Errorf("the EventStoreDB URL's settings: %w", err)
	}
	if config.NodePreference != esdb.NodePreferenceLeader {
		return t, errors.New("nodePreference must be leader, since another node may miss an acknowledged write")
	}
	// Callers must fail fast, and the next call tries again.
	config.MaxDiscoverAttempts, config.DiscoveryInterval, config.GossipTimeout = 1, 0, discoverySeconds
	config.Logger = esdb.NoopLogging()
	t.config = *config
	return t, config.Validate()
}
