package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
)

const auditedEvents = 1_000_000

// auditTrail loads a large log in bulk, and compares auditing it with writing to Postgres.
func auditTrail(ctx context.Context, r *rig) ([]comparison, error) {
	if err := r.server.Stop(ctx); err != nil {
		return nil, err
	}
	if err := loadEvents(ctx, r.data); err != nil {
		return nil, err
	}
	var err error
	if r.server, err = serverproc.Serve(ctx, r.options.binary, r.data, "--confirm", "none"); err != nil {
		return nil, err
	}
	sealing, err := r.settle(ctx)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "audit: sealed %d events in %s\n", auditedEvents, sealing.Round(time.Millisecond))
	insert := r.pgbench(fmt.Sprintf("INSERT INTO bench.tickets (title, description) VALUES ('Ticket', '%s');", description))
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

// loadEvents writes what create_ticket would. Only the sealer is left to read it.
func loadEvents(ctx context.Context, data string) error {
	pg, err := localpg.Start(ctx, filepath.Join(data, "postgres"), localpg.Options{})
	if err != nil {
		return err
	}
	err = (&rig{databaseURL: pg.URL()}).sql(ctx, func(db *pgx.Conn) error {
		_, err := db.Exec(ctx, fmt.Sprintf(`CREATE SCHEMA bench;
			CREATE TABLE bench.tickets (id bigserial PRIMARY KEY, title text NOT NULL, description text NOT NULL);
			INSERT INTO wardroom.events SELECT head + n, 1, now(), 1, 480, 'evt_' || x, 'TicketCreated', 'default', 'default/ticket/tkt_' || lpad(n::text, 12, '0'),
				format('{"actor":{"role":"client","credential_id":"tok_000000000001"},"tool":"create_ticket","call_id":"call_%%1$s","correlation_id":"call_%%1$s","salt":"%%1$s"}', x)::json,
				format('{"title":"Ticket %%s","description":"%s"}', n)::json
			FROM (SELECT max(position) AS head FROM wardroom.events) h, generate_series(1, %d) n, left(md5(n::text), 26) x;
			UPDATE wardroom.checkpoints SET position = (SELECT max(position) FROM wardroom.events) WHERE name <> 'sealer'`, description, auditedEvents))
		return err
	})
	return errors.Join(err, pg.Stop())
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
		fmt.Fprintf(os.Stderr, "audit: %s peaked at %d MB, and the server so far at %s KB\n", words, peak, r.peakMemory())
		return sample{Rate: auditedEvents / took.Seconds()}, nil
	}
}
