package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/approver"
	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

func serveCommand(e *env) *cobra.Command {
	var config app.Config
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	config.Flags(flags)
	flags.VisitAll(func(f *pflag.Flag) { f.Usage += " [$" + variable(f) + "]" })
	c := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long:  "Run the server, until SIGINT or SIGTERM. On a terminal it also asks for confirmations.",
		Args:  usage(cobra.NoArgs),
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if err := applyVariables(flags); err != nil {
				return err
			}
			if config.Data, err = e.dataFolder(); err != nil {
				return err
			}
			slog.SetDefault(slog.New(slog.NewTextHandler(e.err, nil)))
			return e.serve(untilSignal(c.Context()), config)
		},
	}
	c.Flags().AddFlagSet(flags)
	return c
}

func variable(f *pflag.Flag) string {
	return "WARDROOM_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
}

// applyVariables sets each flag that the command line left alone from its variable.
func applyVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		if value := os.Getenv(variable(f)); value != "" && !f.Changed {
			if cause := flags.Set(f.Name, value); cause != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable(f), cause))
			}
		}
	})
	return err
}

func (e *env) serve(ctx context.Context, config app.Config) error {
	server, err := app.Start(ctx, config)
	if err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}

	attending, leave := context.WithCancel(ctx)
	var attendant sync.WaitGroup
	attendant.Go(func() {
		e.attend(attending, remote.Client{URL: server.URL, Token: server.OperatorToken}, config.Data)
	})
	select {
	case <-ctx.Done():
		slog.Info("shutting down; a second signal exits at once")
	case <-server.Done(): // Stop says why
	}
	leave()
	attendant.Wait()
	return server.Stop()
}

// attend greets whoever started the server and, on a terminal, takes their answers.
func (e *env) attend(ctx context.Context, server remote.Client, data string) {
	workspaces, err := workspaceIDs(ctx, server)
	if err != nil {
		slog.Warn("cannot list the workspaces", "error", err)
	}
	w := welcome{url: server.URL, data: data, invocation: e.invocation(), workspaces: workspaces}
	if login, _ := loggedIn(); login.URL != "" { // a command without --data would go there
		w.invocation = terminal.Shell(os.Args[0], "--data", data)
	}
	greet := sync.OnceFunc(func() { fmt.Fprint(e.out, w) })
	defer greet()
	if !terminal.Foreground(os.Stdin) || !terminal.Is(os.Stdout) {
		return
	}
	// After Ctrl-Z and bg, touching the terminal must fail, not stop the server.
	signal.Ignore(syscall.SIGTTIN, syscall.SIGTTOU)
	err = approver.Run(ctx, approver.Options{Call: server.Call, In: e.in, Out: e.out, Watching: func() {
		w.asksHere = true
		greet()
	}})
	if err != nil && ctx.Err() == nil {
		slog.Warn("this terminal is not an approver; run `wardroom confirmation watch`", "error", err)
	}
}
