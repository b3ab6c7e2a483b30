package calls

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/internal/background"
)

// maxUnwritten bounds the calls that wait in memory during an outage of the database.
const maxUnwritten = 200_000

// Call is one that has ended.
type Call struct {
	By es.Caller
	// Outcome is ok, or an error's code.
	Outcome string
	Took    time.Duration
	// Answer is searched for ids, and not kept.
	Answer []byte
}

// Trail records every call outside the log, a second's worth at a time.
type Trail struct {
	kernel *commands.Kernel
	// keepFor turns it off at zero.
	keepFor time.Duration

	mu        sync.Mutex
	unwritten []row
	dropped   int
	pruned    time.Time
}

type row struct {
	at      time.Time
	by      es.Caller
	outcome string
	took    time.Duration
	ids     []string
}

// NewTrail wires the recorder.
func NewTrail(k *commands.Kernel, keepFor time.Duration) *Trail {
	return &Trail{kernel: k, keepFor: keepFor}
}

// Record returns at once.
func (t *Trail) Record(c Call) {
	if t.keepFor > 0 {
		t.add(row{t.kernel.Now(), c.By, c.Outcome, c.Took, idsIn(c.Answer)})
	}
}

func (t *Trail) add(rows ...row) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fit := min(len(rows), maxUnwritten-len(t.unwritten))
	t.unwritten, t.dropped = append(t.unwritten, rows[:fit]...), t.dropped+len(rows)-fit
}

// Service writes the calls, and deletes those that are too old.
func (t *Trail) Service() background.Service {
	return background.Service{
		Name: "the trail of calls", Every: time.Second, Retry: 5 * time.Second,
		Work: func(ctx context.Context) error {
			if err := t.write(); err != nil || t.kernel.Now().Sub(t.pruned) < time.Hour {
				return err
			}
			t.pruned = t.kernel.Now()
			_, err := t.kernel.DB.Exec(ctx, `DELETE FROM wardroom.calls WHERE at < $1`, t.pruned.Add(-t.keepFor))
			return err
		},
		Close: func() {
			if err := t.write(); err != nil {
				slog.Warn("the last calls could not be recorded", "error", err)
			}
		},
	}
}

var trailColumns = strings.Fields("at workspace_id role credential_id agent_id run_id tool call_id outcome microseconds returned_ids")

// write does not end with the server, since a batch that is cut short may or may not be stored.
func (t *Trail) write() error {
	t.mu.Lock()
	rows, dropped := t.unwritten, t.dropped
	t.unwritten, t.dropped = make([]row, 0, len(rows)), 0
	t.mu.Unlock()
	if dropped > 0 {
		slog.Error("some calls are missing from analytics.calls, because the database could not take them", "calls", dropped)
	}
	if len(rows) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, err := t.kernel.DB.CopyFrom(ctx, pgx.Identifier{"wardroom", "calls"}, trailColumns, pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
		r := rows[i]
		// A refused call may name anything as its workspace or agent, and Postgres refuses some bytes.
		return []any{r.at, plain(string(r.by.Workspace)), string(r.by.Role), string(r.by.Credential), plain(string(r.by.Agent)), string(r.by.Run),
			r.by.Tool, r.by.Call, r.outcome, r.took.Microseconds(), r.ids}, nil
	}))
	if err != nil {
		t.add(rows...)
	}
	return err
}

func plain(key string) string {
	if len(key) > 100 || strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return ""
	}
	return key
}

// idPrefixes tell our ids from a text that only has their shape, such as a key.
var idPrefixes = strings.Fields("agt apr atl cfl chg cmt cnf cnv fct fed frm gol hot inb msg obj orc pbk per pln plr pol prj rep rev rig rtp rul run spc tdo tem tkt tok trg trk wpr wrk wsp")

// idsIn returns the ids in an answer, sorted. A regular expression would cost more than many calls do.
func idsIn(answer []byte) []string {
	const prefix, digits = 3, 12
	inID := func(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' }
	ids := []string{}
	for at := 0; ; at++ {
		next := bytes.IndexByte(answer[at:], '_')
		if next < 0 {
			slices.Sort(ids)
			return slices.Compact(ids)
		}
		at += next
		end := at + 1
		for end < len(answer) && inID(answer[end]) {
			end++
		}
		if at >= prefix && end-at-1 == digits && slices.Contains(idPrefixes, string(answer[at-prefix:at])) {
			ids = append(ids, string(answer[at-prefix:end]))
		}
	}
}
