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
