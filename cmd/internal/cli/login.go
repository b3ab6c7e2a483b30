package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
	"github.com/wardroom-mcp/wardroom/domain/oauth"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

const loginWait = 10 * time.Minute

func savedLogin() (remote.Login, error) {
	folder, err := os.UserConfigDir()
	return remote.Login(filepath.Join(folder, "wardroom", "login.json")), err
}

// loggedIn returns the client of the saved login, whose URL is empty if there is none.
func loggedIn() (remote.Client, error) {
	login, err := savedLogin()
	if err != nil {
		return remote.Client{}, nil // without a home there is no login
	}
	return login.Client()
}

func loginCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "login URL",
		Short: "Sign in to a server on another machine, through the browser",
		Long:  "Sign in to a server through the browser. Until `wardroom logout`, commands go to that server\nas you, unless --data, WARDROOM_DATA or WARDROOM_URL names another.",
		Args:  usage(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, words []string) error {
			u, err := url.Parse(words[0])
			if err != nil || !oauth.Secure(words[0]) {
				return fmt.Errorf("the URL must look like https://wardroom.example.com, or be http on loopback, not %q", words[0])
			}
			ctx, cancel := context.WithTimeout(c.Context(), loginWait)
			defer cancel()
			return e.login(ctx, oauth.Origin(u.Scheme, u.Host))
		},
	}
}

func (e *env) login(ctx context.Context, server string) error {
	login, err := savedLogin()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	attempt, err := remote.BeginLogin(ctx, server, "http://"+listener.Addr().String()+"/callback")
	if err != nil {
		return err
	}
	fmt.Fprintf(e.err, "Open this in a browser:\n\n  %s\n\nIf that browser is on another machine, paste here the address at which it ends.\n", attempt.URL())
	if terminal.Is(os.Stdout) {
		_ = browse(attempt.URL()) // the address is on the screen
	}
	answer, err := e.awaitConsent(ctx, attempt, listener)
	if err != nil {
		return err
	}
	if err := attempt.Finish(ctx, answer, login); err != nil {
		return err
	}
	var me person.Person
	if err := (remote.Client{URL: server, Login: login}).Call(ctx, "person.me", nil, &me); err != nil {
		return err
	}
	if e.json {
		return terminal.JSON(e.out, me)
	}
	_, err = fmt.Fprintf(e.out, "Signed in to %s as %s.\n", server, me.Name)
	return err
}

// awaitConsent takes the answer from the browser, or from an address that is pasted.
func (e *env) awaitConsent(ctx context.Context, attempt remote.Attempt, listener net.Listener) (url.Values, error) {
	answers := make(chan url.Values, 1)
	offer := func(address *url.URL) bool {
		ours := attempt.Answers(address.Query())
		if ours {
			select {
			case answers <- address.Query():
			default:
			}
		}
		return ours
	}
	callback := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !attempt.Answers(r.URL.Query()) {
			http.NotFound(w, r)
			return
		}
		const done = "You can close this tab, and go back to the terminal.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(done)))
		fmt.Fprint(w, done)
		_ = http.NewResponseController(w).Flush() // the command may end at once
		offer(r.URL)
	})}
	defer callback.Close()
	go func() { _ = callback.Serve(listener) }()
	go func() {
		for lines := bufio.NewScanner(e.in); lines.Scan(); {
			if pasted, err := url.Parse(strings.TrimSpace(lines.Text())); err != nil || !offer(pasted) {
				fmt.Fprintln(e.err, "That is not the address at which this login ends; it begins with http://"+listener.Addr().String())
			}
		}
	}()
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return nil, errors.New("nobody allowed the login within ten minutes")
	}
}

func logoutCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "End the login, here and on its server",
		Args:  usage(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			login, err := savedLogin()
			if err != nil {
				return err
			}
			server, err := login.End()
			switch {
			case err != nil:
			case server == "":
				fmt.Fprintln(e.err, "There was no login.")
			default:
				fmt.Fprintf(e.out, "Signed out of %s.\n", server)
			}
			return err
		},
	}
}
