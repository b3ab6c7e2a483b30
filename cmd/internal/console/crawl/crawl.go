// Package crawl visits the console without a browser, for tests and benchmarks.
package crawl

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console"
)

// Visitor is signed in.
type Visitor struct {
	http.Client
	URL string
	// Key must go with every request.
	Key string
}

// SignIn signs in with a token.
func SignIn(ctx context.Context, server, token string) (*Visitor, error) {
	return signIn(ctx, server, fmt.Sprintf(`{"token":%q}`, token))
}

// Accept signs in with an invitation's link.
func Accept(ctx context.Context, link string) (*Visitor, error) {
	server, code, _ := strings.Cut(link, "/signin#invitation=")
	return signIn(ctx, server, fmt.Sprintf(`{"invitation":%q}`, code))
}

func signIn(ctx context.Context, server, claim string) (*Visitor, error) {
	v := &Visitor{URL: server}
	v.Jar, _ = cookiejar.New(nil) // it fails only on options
	body, err := v.send(ctx, http.MethodPost, "/signin", claim)
	if err != nil {
		return nil, err
	}
	return v, json.Unmarshal([]byte(body), &struct{ Key *string }{&v.Key})
}

// Page returns a page, and an error unless its status is 200.
func (v *Visitor) Page(ctx context.Context, address string) (string, error) {
	return v.send(ctx, http.MethodGet, address, "")
}

// Post sends JSON as a page's script does, and returns the answer.
func (v *Visitor) Post(ctx context.Context, address, body string) (string, error) {
	return v.send(ctx, http.MethodPost, address, body)
}

func (v *Visitor) send(ctx context.Context, method, address, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, v.URL+address, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("X-Console-Key", v.Key)
	response, err := v.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", address, response.Status)
	}
	return string(page), err
}

var link = regexp.MustCompile(`<a [^>]*href="([/?][^"]*)"`)

// Walk follows links from a workspace's inbox and some other pages. It returns a few
// addresses of each kind, which is a page's name and its parameters, as in tickets?status.
func (v *Visitor) Walk(ctx context.Context, workspace string, each int, others ...string) (map[string][]string, error) {
	base := "/w/" + workspace + "/"
	found, queue := map[string][]string{}, []*url.URL{}
	add := func(address *url.URL, err error) {
		if err != nil || !strings.HasPrefix(address.Path, base) {
			return
		}
		kind := kindOf(strings.TrimPrefix(address.Path, base), address.Query())
		if len(found[kind]) < each && !slices.Contains(found[kind], address.String()) {
			found[kind], queue = append(found[kind], address.String()), append(queue, address)
		}
	}
	for _, start := range append([]string{"inbox"}, others...) {
		add(url.Parse(base + start))
	}
	for ; len(queue) > 0; queue = queue[1:] {
		page, err := v.Page(ctx, queue[0].String())
		if err != nil {
			return nil, err
		}
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			add(queue[0].Parse(html.UnescapeString(match[1])))
		}
	}
	return found, nil
}

func kindOf(page string, query url.Values) string {
	if !slices.Contains(console.Pages, page) {
		page = path.Dir(page) + "/:id"
	}
	return strings.TrimSuffix(page+"?"+strings.Join(slices.Sorted(maps.Keys(query)), "&"), "?")
}
