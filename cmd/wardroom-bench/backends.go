package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/browser"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/desktop"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/isolation"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	rigs "github.com/wardroom-mcp/wardroom/domain/rig"
)

const (
	// mostBoots bounds the rounds, since an emulated boot may take a minute.
	mostBoots   = 3
	timedClicks = 21
)

// compareBackends boots and clicks each kind of rig in a virtual machine and in a namespace sandbox, by turns.
func compareBackends(ctx context.Context, r *rig, page string, hosts rigs.Egress) error {
	table := [][]string{{"RIG", "VM", "BOOT S", "NAMESPACE", "RATIO", "CLICK MS", "NAMESPACE", "RATIO"}}
	for _, engine := range []rigs.Engine{"", rigs.Chromium, rigs.Firefox, rigs.WebKit} {
		name := cmp.Or(string(engine), "desktop")
		if !r.options.wants("rigs", "vm") && !r.options.wants("rigs", "vm_"+name) {
			continue
		}
		backend := func(mode isolation.Mode) driver.Backend {
			if engine == "" {
				return desktop.Backend{Isolation: mode}
			}
			return browser.Backend{Engine: engine, Isolation: mode}
		}
		probe := backend(isolation.VM).Probe(ctx)
		if !probe.Available {
			table = append(table, []string{name, probe.InstallHint})
			continue
		}
		var boots, clicks []round
		for range min(r.options.rounds, mostBoots) {
			vm, err := timeMachine(ctx, backend(isolation.VM), page, hosts)
			if err != nil {
				return fmt.Errorf("%s in a VM: %w", name, err)
			}
			plain, err := timeMachine(ctx, backend(isolation.Namespace), page, hosts)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			boots = append(boots, round{sample: sample{Rate: vm.boot}, Baseline: plain.boot, Ratio: vm.boot / plain.boot})
			clicks = append(clicks, round{sample: sample{Rate: vm.click}, Baseline: plain.click, Ratio: vm.click / plain.click})
		}
		row := []string{name, probe.Backend}
		for _, rounds := range [][]round{boots, clicks} {
			m := medians(rounds)
			row = append(row, fmt.Sprintf("%.1f", m.Rate), fmt.Sprintf("%.1f", m.Baseline), ratioAndRange(rounds))
		}
		table = append(table, row)
	}
	if len(table) > 1 {
		r.tables = append(r.tables, table)
	}
	return nil
}

// machineTimes are a boot in seconds, and the median click in milliseconds.
type machineTimes struct{ boot, click float64 }

func timeMachine(ctx context.Context, backend driver.Backend, page string, hosts rigs.Egress) (took machineTimes, err error) {
	order := directOrder(ctx, backend, hosts)
	began := time.Now()
	machine, err := backend.Open(ctx, order)
	if err != nil {
		return took, err
	}
	defer machine.Close()
	took.boot = time.Since(began).Seconds()
	click := rigs.Action{Verb: "left_click", At: rigs.Point{50, 50}, Button: "left", Count: 1}
	if backend.Kind().Surface == rigs.Browser {
		click.Verb = "click"
		if _, err := machine.Act(ctx, rigs.Action{Verb: "navigate", URL: page}); err != nil {
			return took, err
		}
	}
	clicks := make([]float64, timedClicks)
	for i := range clicks {
		began = time.Now()
		if _, err := machine.Act(ctx, click); err != nil {
			return took, err
		}
		clicks[i] = 1000 * time.Since(began).Seconds()
	}
	slices.Sort(clicks)
	took.click = clicks[timedClicks/2]
	return took, nil
}

// directOrder is for a machine that no server runs.
func directOrder(ctx context.Context, backend driver.Backend, hosts rigs.Egress) driver.Order {
	return driver.Order{Backend: backend.Probe(ctx).Backend, Egress: hosts, Step: func(string) {}}
}
