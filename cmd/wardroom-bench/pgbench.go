package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
)

var transactionRate = regexp.MustCompile(`(?m)^tps = ([\d.]+)`)

// pgbench is a probe that runs a script, prepared, on the server's own Postgres.
func (r *rig) pgbench(script string) probe {
	return func(ctx context.Context, clients int, d time.Duration) (sample, error) {
		program, err := localpg.Program("pgbench")
		if err != nil {
			return sample{}, err
		}
		database, err := url.Parse(r.databaseURL)
		if err != nil {
			return sample{}, err
		}
		// Anyone can read a command line.
		password, _ := database.User.Password()
		database.User = url.User(database.User.Username())

		cmd := exec.CommandContext(ctx, program, "--no-vacuum", "--protocol=prepared", "--file=-",
			fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", min(clients, runtime.NumCPU())),
			fmt.Sprint("--time=", int(d.Seconds())), database.String())
		cmd.Env = append(os.Environ(), "PGPASSWORD="+password, "LC_ALL=C")
		cmd.Stdin = strings.NewReader(script)
		output, err := cmd.CombinedOutput()
		if err != nil {
			return sample{}, fmt.Errorf("pgbench: %w\n%s", err, output)
		}
		// Older versions print two rates; the last leaves out connecting.
		rates := transactionRate.FindAllSubmatch(output, -1)
		if rates == nil {
			return sample{}, fmt.Errorf("pgbench printed no rate:\n%s", output)
		}
		rate, err := strconv.ParseFloat(string(rates[len(rates)-1][1]), 64)
		return sample{Rate: rate}, err
	}
}

// inserting makes the table bench.tickets, and returns the probe that adds rows to it.
func (r *rig) inserting(ctx context.Context) (probe, error) {
	err := r.exec(ctx, fmt.Sprintf(`CREATE SCHEMA bench;
		CREATE TABLE bench.tickets (id bigserial PRIMARY KEY, title text NOT NULL, description text NOT NULL);
		INSERT INTO bench.tickets (title, description) SELECT 'Ticket', '%s' FROM generate_series(1, %d)`, description, seededTickets))
	return r.pgbench(fmt.Sprintf("INSERT INTO bench.tickets (title, description) VALUES ('Ticket', '%s');", description)), err
}
