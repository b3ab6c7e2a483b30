package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
)

const auditedEvents = 1_000_000

// auditTrail loads a large log in bulk, and compares auditing it with writing to Postgres.
func auditTrail(ctx context.Context, r *rig) ([]comparison, error) {
	// What create_ticket would write. Only the sealer is left to read it.
	err := r.load(ctx, fmt.Sprintf(`INSERT INTO wardroom.events
		SELECT head + n, 1, now(), 1, 480, 'evt_' || x, 'TicketCreated', 'default', 'default/ticket/tkt_' || lpad(n::text, 12, '0'), %s,
			format('{"title":"Ticket %%s","description":"%s"}', n)::json
		FROM (SELECT max(position) AS head FROM wardroom.events) h, generate_series(1, %d) n, left(md5(n::text), 26) x;
		UPDATE wardroom.checkpoints SET position = (SELECT max(position) FROM wardroom.events) WHERE name <> 'sealer'`, loadedMeta, description, auditedEvents))
	if err != nil {
		return nil, err
	}
	insert, err := r.inserting(ctx)
	if err != nil {
		return nil, err
	}
	export, discard := filepath.Join(r.data, "export.jsonl"), os.DevNull
	if _, err := r.audit(export, "export")(ctx, 0, 0); err != nil {
		return nil, err
	}
	return []comparison{
		{"export", 32, r.audit(discard, "export"), insert, "pgbench INSERT"},
		{"verify", 32, r.audit(discard, "verify"), insert, "pgbench INSERT"},
		{"verify_file", 32, r.audit(discard, "verify", "--file", export), insert, "pgbench INSERT"},
	}, nil
}

// audit is a probe that runs one audit command over the whole log, and prints its peak memory.
func (r *rig) audit(output string, words ...string) probe {
	return func(context.Context, int, time.Duration) (sample, error) {
		out, err := os.Create(output)
		if err != nil {
			return sample{}, err
		}
		defer out.Close()
		cmd := serverproc.Command(r.options.binary, append([]string{"--data", r.data, "audit"}, words...)...)
		cmd.Stdout, cmd.Stderr = out, os.Stderr
		started := time.Now()
		if err := cmd.Run(); err != nil {
			return sample{}, err
		}
		took := time.Since(started)
		peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
		if runtime.GOOS == "darwin" { // which counts bytes
			peak >>= 10
		}
		fmt.Fprintf(os.Stderr, "audit: %s peaked at %d MB, and the server so far at %s KB\n", words, peak, r.memory("VmHWM"))
		return sample{Rate: auditedEvents / took.Seconds()}, nil
	}
}
