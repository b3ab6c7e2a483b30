package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/wardroom-mcp/wardroom/domain/oauth"
	"github.com/wardroom-mcp/wardroom/eventstore/seal"
	endpoints "github.com/wardroom-mcp/wardroom/mcpapi/oauth"
)

// refreshEarly leaves a token enough life for the request that takes it.
const refreshEarly = time.Minute

// Login is the file in which `wardroom login` keeps one server's address and tokens.
type Login string

type saved struct {
	URL   string        `json:"url"`
	Token *oauth2.Token `json:"token"`
}

func commandLineClient(server, redirect string) *oauth2.Config {
	return &oauth2.Config{ClientID: oauth.CommandLine.ID, RedirectURL: redirect, Endpoint: oauth2.Endpoint{
		AuthURL: server + endpoints.AuthorizePath, TokenURL: server + endpoints.TokenPath, AuthStyle: oauth2.AuthStyleInParams,
	}}
}

func (l Login) read() (s saved, err error) {
	content, err := os.ReadFile(string(l))
	if err == nil && (json.Unmarshal(content, &s) != nil || s.Token == nil) {
		return s, fmt.Errorf("%s is damaged; run `wardroom login` again", l)
	}
	return s, err
}

func (l Login) write(s saved) error {
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return seal.WriteFile(string(l), string(content)+"\n")
}

// Client returns the client for the server that is logged in to. Its URL is empty if none is.
func (l Login) Client() (Client, error) {
	s, err := l.read()
	if errors.Is(err, fs.ErrNotExist) {
		return Client{}, nil
	}
	return Client{URL: s.URL, Login: l}, err
}

// token returns an access token for a server. Commands take turns, since a refresh token works once.
func (l Login) token(ctx context.Context, server string) (string, error) {
	lock := flock.New(string(l) + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	s, err := l.read()
	if err != nil || s.URL != server {
		return "", fmt.Errorf("the login to %s has ended; run `wardroom login %[1]s`", server)
	}
	if time.Until(s.Token.Expiry) > refreshEarly {
		return s.Token.AccessToken, nil
	}
	// An answer that is not waited for would spend the token for nothing.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	s.Token, err = commandLineClient(server, "").TokenSource(ctx, &oauth2.Token{RefreshToken: s.Token.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == oauth.ErrGrant.Code {
		return "", &Error{Code: "unauthenticated", Message: fmt.Sprintf("the login to %s has ended; run `wardroom login %[1]s`, or `wardroom logout`", server)}
	} else if err != nil {
		return "", Client{URL: server}.unreachable(ctx, err)
	}
	return s.Token.AccessToken, l.write(s)
}

// Attempt is a login that waits for the person's consent.
type Attempt struct {
	config                  *oauth2.Config
	server, state, verifier string
}

// BeginLogin checks that a server offers logins. The browser is sent back to redirect.
func BeginLogin(ctx context.Context, server, redirect string) (Attempt, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+endpoints.MetadataPath, nil)
	if err != nil {
		return Attempt{}, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return Attempt{}, fmt.Errorf("%s does not answer: %w", server, err)
	}
	defer response.Body.Close()
	var metadata struct{ Issuer string }
	if json.NewDecoder(response.Body).Decode(&metadata) != nil || metadata.Issuer != server {
		return Attempt{}, fmt.Errorf("%s (%s) is no Wardroom that offers logins under that name; behind a proxy it needs --public-url", server, response.Status)
	}
	return Attempt{commandLineClient(server, redirect), server, oauth2.GenerateVerifier(), oauth2.GenerateVerifier()}, nil
}

// URL is the consent page's.
func (a Attempt) URL() string {
	return a.config.AuthCodeURL(a.state, oauth2.S256ChallengeOption(a.verifier), oauth2.SetAuthURLParam("resource", a.server+oauth.RPC))
}

// Answers reports whether the query that a browser came back with belongs to this attempt.
func (a Attempt) Answers(query url.Values) bool {
	return query.Get("state") == a.state && query.Get("iss") == a.server
}

// Finish trades the answer's code for tokens, which replace any earlier login.
func (a Attempt) Finish(ctx context.Context, answer url.Values, l Login) error {
	if answer.Has("error") {
		return errors.New("the login was refused in the browser")
	}
	token, err := a.config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(a.verifier))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(string(l)), 0o700); err != nil {
		return err
	}
	_, _ = l.End() // its server may be gone
	return l.write(saved{a.server, token})
}

// End forgets the login, and revokes it. It returns the server, or "" if there was none.
func (l Login) End() (server string, err error) {
	s, unread := l.read()
	if errors.Is(unread, fs.ErrNotExist) {
		return "", nil
	}
	if err := os.Remove(string(l)); err != nil || unread != nil {
		return "", err
	}
	client := http.Client{Timeout: 10 * time.Second}
	response, err := client.PostForm(s.URL+endpoints.RevokePath, url.Values{"token": {s.Token.RefreshToken}, "client_id": {oauth.CommandLine.ID}})
	if err == nil {
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			err = errors.New(response.Status)
		}
	}
	if err != nil {
		return s.URL, fmt.Errorf("the login is forgotten here, but %s did not revoke it (%w); an admin can, with `wardroom token revoke`", s.URL, err)
	}
	return s.URL, nil
}

// authorize adds the client's token to a request.
func (c Client) authorize(request *http.Request) (err error) {
	token := c.Token
	if c.Login != "" && token == "" {
		token, err = c.Login.token(request.Context(), c.URL)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return err
}
