// Wardroom-bench measures the real server beside a baseline on the same machine.
// The two take turns, so that their ratio means something even on a noisy host.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

// suite is a family's measurements. Each has its own file and a fresh server.
type suite struct {
	name string
	// prepare seeds what the comparisons need.
	prepare func(context.Context, *rig) ([]comparison, error)
}

var suites = []suite{
	{"tickets", tickets},
	{"ready", readyList},
	{"peers", peers},
	{"soak", soak},
	{"audit", auditTrail},
	{"recall", recall},
	{"memory", memory},
	{"code", code},
	{"rigs", browserClicks},
	{"gateway", gatewayStream},
	{"copies", workingCopies},
	{"delivery", delivery},
	{"proofs", proofs},
	{"trail", callTrail},
	{"cohorts", cohorts},
	{"mixed", mixed},
	{"scale", scale},
}

type options struct {
	binary, dir string
	only        []string
	rounds      int
	tickets     int
	duration    time.Duration
	json        bool
}

func main() {
	var o options
	// Not the temporary folder: it is often in memory, where fsync is free.
	cache, _ := os.UserCacheDir()
	pflag.StringVar(&o.binary, "binary", "bin/wardroom", "The server to measure; make build builds it")
	pflag.StringVar(&o.dir, "dir", cache, "A folder on the disk to measure")
	pflag.StringSliceVar(&o.only, "only", nil, "Run only this suite, or one of its rows, as in tickets/get_ticket")
	pflag.IntVar(&o.rounds, "rounds", 5, "Rounds for each row")
	pflag.DurationVar(&o.duration, "duration", 2*time.Second, "Length of one round, in whole seconds")
	pflag.IntVar(&o.tickets, "tickets", 100_000, "Tickets in the large workspace of the mixed and scale suites, with ten events each")
	pflag.BoolVar(&o.json, "json", false, "Print JSON, with every round")
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "wardroom-bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	if err := o.check(); err != nil {
		return err
	}
	r := newReport(o)
	for _, s := range suites {
		if !o.wants(s.name, "") {
			continue
		}
		if err := runSuite(ctx, o, s, r); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return r.print(os.Stdout, o.json)
}

func runSuite(ctx context.Context, o options, s suite, r *report) (err error) {
	fmt.Fprintf(os.Stderr, "%s: starting a server\n", s.name)
	rig, err := newRig(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rig.close()) }()
	r.Setup = rig.setup
	comparisons, err := s.prepare(ctx, rig)
	if err != nil {
		return err
	}
	if r.Tables = append(r.Tables, rig.tables...); comparisons == nil {
		return nil
	}
	comparisons = slices.DeleteFunc(comparisons, func(c comparison) bool { return !o.wants(s.name, c.name) })
	if len(comparisons) == 0 {
		return errors.New("--only names none of its rows; give the suite's name alone to see them")
	}
	rows, err := measure(ctx, rig, o, s.name, comparisons)
	r.Rows = append(r.Rows, rows...)
	return err
}

func (o options) check() error {
	if o.rounds < 1 || o.duration < time.Second || o.duration%time.Second != 0 {
		return errors.New("--rounds must be at least 1, and --duration whole seconds, as pgbench takes no other")
	}
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	for _, only := range o.only {
		if name, _, _ := strings.Cut(only, "/"); !slices.Contains(names, name) {
			return fmt.Errorf("there is no suite %q; the suites are %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

// wants reports whether --only allows a row, or with "" any row of the suite.
func (o options) wants(suite, row string) bool {
	return len(o.only) == 0 || slices.ContainsFunc(o.only, func(only string) bool {
		s, r, _ := strings.Cut(only, "/")
		return s == suite && (r == "" || row == "" || r == row)
	})
}
