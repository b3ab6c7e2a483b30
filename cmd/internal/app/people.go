package app

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// PeopleConfig is how people and their clients sign in.
type PeopleConfig struct {
	PublicURL string
}

func (c *PeopleConfig) flags(f *pflag.FlagSet) {
	f.StringVar(&c.PublicURL, "public-url", "", "where people reach the server, such as https://wardroom.example.com (default: --addr)")
}

func (c PeopleConfig) check() error {
	if u, err := url.Parse(c.origin()); c.PublicURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.Scheme+"://"+u.Host != c.origin()) {
		return fmt.Errorf("--public-url must be a scheme and a host, such as https://wardroom.example.com, not %q", c.PublicURL)
	}
	return nil
}

func (c PeopleConfig) origin() string { return strings.ToLower(strings.TrimRight(c.PublicURL, "/")) }

// hosts adds the public URL's to those that a proxy may forward.
func (c PeopleConfig) hosts(allowed []string) []string {
	if u, err := url.Parse(c.origin()); err == nil && u.Host != "" {
		return append(slices.Clip(allowed), u.Hostname())
	}
	return allowed
}

func (s *infrastructure) publicURL() string { return cmp.Or(s.config.People.origin(), s.URL) }
