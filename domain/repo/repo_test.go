package repo

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseRemote(t *testing.T) {
	for url, want := range map[string]Remote{
		"https://github.com/acme/shop.git\n":          {"github", "acme", "shop"},
		"https://me:p@ss@github.com/acme/shop/":       {"github", "acme", "shop"},
		"git@bitbucket.org:acme/shop.js.git":          {"bitbucket", "acme", "shop.js"},
		"ssh://git@gitlab.example:2222/acme/web/shop": {"gitlab", "acme/web", "shop"},
		"https://git.example/acme/github":             {"local", "acme", "github"},
		"https://me:secret@git.example/shop.git":      {Forge: "local"},
		"/srv/git/shop.git":                           {Forge: "local"},
		"file:///srv/git/shop.git":                    {Forge: "local"},
		"":                                            {Forge: "local"},
	} {
		require.Equal(t, want, ParseRemote(url), url)
	}
}
