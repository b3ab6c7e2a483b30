// Package cli is the wardroom command. Every operator method becomes
// `wardroom noun verb`; the commands in own are written by hand.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// own lists the hand-written commands, each under its noun or under "" for the
// top level. One replaces a generated command of the same name.
var own = []struct {
	noun  string
	build func(*env) *cobra.Command
}{
	{"", serveCommand},
	{"", initCommand},
	{"", openCommand},
	{"", loginCommand},
	{"", logoutCommand},
	{"", demoCommand},
	{"", callCommand},
	{"", connectCommand},
	{"", stdioCommand},
	{"", statusCommand},
	{"", importCommand},
	{"", exportCommand},
	{"", backupCommand},
	{"", restoreCommand},
	{"", versionCommand},
	{"audit", auditLogCommand},
	{"audit", auditShowCommand},
	{"audit", auditWhyCommand},
	{"audit", auditCommitCommand},
	{"audit", auditExportCommand},
	{"audit", auditVerifyCommand},
	{"audit", auditCheckpointCommand},
	{"audit", auditProveCommand},
	{"analytics", analyticsExportCommand},
	{"confirmation", watchCommand},
	{"reservation", reservationCheckCommand},
	{"secret", secretRedactCommand},
	{"skill", scanCommand},
	{"pipeline", pipelineSaveCommand},
	{"feed", feedImportCommand},
	{"tracker", trackerSyncCommand},
}

// env is what every command shares.
type env struct {
	in io.Reader
	// out and err escape whatever could act on a terminal.
	out, err io.Writer
	// data is the --data flag; see dataFolder.
	data string
	json bool
}

// Main runs the process's command line and returns its exit status.
func Main() int {
	e := &env{in: os.Stdin, out: terminal.Safe(os.Stdout), err: terminal.Safe(os.Stderr)}
	_, methods := app.Catalog()
	err := newRoot(e, methods.Listing().Tools).Execute()
	if err == nil {
		return 0
	}
	fmt.Fprintln(e.err, "wardroom:", err)
	if errors.Is(err, remote.ErrUnreachable) {
		fmt.Fprintf(e.err, "Start one with `%s serve`, or name another with --data, or with WARDROOM_URL and WARDROOM_TOKEN.\n", e.invocation())
	}
	return 1
}

const (
	ownGroup  = "own"
	nounGroup = "nouns"
)

func newRoot(e *env, methods []*mcpapi.Tool) *cobra.Command {
	root := &cobra.Command{
		Use:   "wardroom",
		Short: "A backend for teams of coding agents",
		Long: "Wardroom is a backend for teams of coding agents. Begin with `wardroom serve`.\n\n" +
			"Other commands find the server through --data, `wardroom login`, or WARDROOM_URL and WARDROOM_TOKEN.\n" +
			"They take a name wherever an id is wanted, and assume the workspace if there is only one.",
		Version:       app.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetOut(e.out)
	root.SetErr(e.err)
	root.SetVersionTemplate("wardroom {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.PersistentFlags().StringVar(&e.data, "data", "", "The server's data `folder` (default $XDG_DATA_HOME/wardroom) [$WARDROOM_DATA]")
	root.PersistentFlags().BoolVar(&e.json, "json", false, "Print JSON")
	root.AddGroup(&cobra.Group{ID: ownGroup, Title: "Commands:"}, &cobra.Group{ID: nounGroup, Title: "Manage:"})

	for _, method := range methods {
		if !plumbing[method.Name] {
			noun, verb, _ := strings.Cut(dashed(method.Name), ".")
			place(root, noun, methodCommand(e, verb, method))
		}
	}
	for _, c := range own {
		place(root, c.noun, c.build(e))
	}
	return root
}

// place puts a command under its noun, which it creates on first use.
func place(root *cobra.Command, noun string, c *cobra.Command) {
	parent := root
	if noun == "" {
		c.GroupID = ownGroup
	} else if parent = child(root, noun); parent == nil {
		parent = &cobra.Command{Use: noun, GroupID: nounGroup, RunE: needVerb}
		root.AddCommand(parent)
	}
	if replaced := child(parent, c.Name()); replaced != nil {
		parent.RemoveCommand(replaced)
	}
	parent.AddCommand(c)
	if parent.GroupID == nounGroup {
		var verbs []string
		for _, verb := range parent.Commands() {
			verbs = append(verbs, verb.Name())
		}
		parent.Short = strings.Join(verbs, ", ")
	}
}

func child(parent *cobra.Command, name string) *cobra.Command {
	for _, c := range parent.Commands() {
		if c.Name() == name {
			return c
		}
	}
	return nil
}

// needVerb fails on a misspelt verb, for which cobra would print help and succeed.
func needVerb(noun *cobra.Command, words []string) error {
	if len(words) == 0 {
		return noun.Help()
	}
	return fmt.Errorf("%s has no command %q; it has %s", noun.Name(), words[0], noun.Short)
}

func usageError(c *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, c.CommandPath())
}

// usage makes a check of positional arguments point to the help.
func usage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(c *cobra.Command, words []string) error {
		if err := check(c, words); err != nil {
			return usageError(c, err)
		}
		return nil
	}
}

func dashed(name string) string { return strings.ReplaceAll(name, "_", "-") }
