package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

type report struct {
	Setup    setup        `json:"setup"`
	Platform string       `json:"platform"`
	Cores    int          `json:"cores"`
	Rounds   int          `json:"rounds"`
	Seconds  float64      `json:"seconds_per_round"`
	Rows     []row        `json:"rows"`
	Tables   [][][]string `json:"tables,omitempty"`
}

func newReport(o options) *report {
	return &report{Platform: runtime.GOOS + "/" + runtime.GOARCH, Cores: runtime.NumCPU(), Rounds: o.rounds, Seconds: o.duration.Seconds()}
}

func (r *report) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return terminal.JSON(w, r)
	}
	fmt.Fprintf(w, "wardroom %s with --confirm %s; Postgres %s with fsync %s, synchronous_commit %s\n",
		r.Setup.Version, r.Setup.Confirm, r.Setup.Postgres, r.Setup.Fsync, r.Setup.SynchronousCommit)
	fmt.Fprintf(w, "%s, %d cores shared by load, server and Postgres; medians of %d rounds of %gs\n\n", r.Platform, r.Cores, r.Rounds, r.Seconds)

	for _, table := range r.Tables {
		if err := terminal.Columns(w, table); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	if len(r.Rows) == 0 {
		return nil
	}
	table := [][]string{{"NAME", "CLIENTS", "PER SEC", "P50 MS", "P99 MS", "CATCH-UP MS", "BASELINE", "PER SEC", "RATIO (RANGE)"}}
	for _, row := range r.Rows {
		m := row.Median
		cells := []string{
			row.Suite + "/" + row.Name, fmt.Sprint(row.Clients), fmt.Sprintf("%.0f", m.Rate),
			fmt.Sprintf("%.2f", m.P50), fmt.Sprintf("%.2f", m.P99), fmt.Sprintf("%.0f", m.CatchUp),
		}
		if row.BaselineName == "" {
			table = append(table, append(cells, "-", "-", "-"))
			continue
		}
		table = append(table, append(cells, row.BaselineName, fmt.Sprintf("%.0f", m.Baseline), ratioAndRange(row.Rounds)))
	}
	return terminal.Columns(w, table)
}

func ratioAndRange(rounds []round) string {
	byRatio := func(a, b round) int { return cmp.Compare(a.Ratio, b.Ratio) }
	return fmt.Sprintf("%.2f (%.2f-%.2f)", medians(rounds).Ratio, slices.MinFunc(rounds, byRatio).Ratio, slices.MaxFunc(rounds, byRatio).Ratio)
}
