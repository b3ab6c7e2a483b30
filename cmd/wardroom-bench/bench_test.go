package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

func TestMain(m *testing.M) { proctest.Main(m) }

func TestASuiteIsMeasuredBesideItsBaseline(t *testing.T) {
	o := options{binary: proctest.Binary(t), dir: t.TempDir(), only: []string{"tickets/create_ticket_keyed"}, rounds: 1, duration: time.Second}
	r := newReport(o)
	if err := runSuite(t.Context(), o, suite{"tickets", tickets}, r); err != nil {
		t.Fatal(err)
	}
	if len(r.Rows) != 1 || r.Rows[0].Median.Rate == 0 || r.Rows[0].Median.Baseline == 0 {
		t.Errorf("rows = %+v, want one with both rates", r.Rows)
	}
	var text strings.Builder
	if err := r.print(&text, false); err != nil || !strings.Contains(text.String(), "--confirm none") || !strings.Contains(text.String(), "fsync on") {
		t.Errorf("the report does not state its conditions (%v):\n%s", err, &text)
	}
	if left, _ := os.ReadDir(o.dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestARefusedCallIsNotCounted(t *testing.T) {
	server := proctest.Serve(t, t.TempDir())
	r := &rig{client: server.Client}
	missing := r.tool("get_ticket", func(body []byte, _ int64) []byte {
		return append(body, `{"workspace_id":"default","ticket_id":"tkt_missing"}`...)
	})
	if _, err := missing(t.Context(), 2, time.Minute); err == nil || !strings.Contains(err.Error(), "not_found") {
		t.Errorf("got %v, want the refusal", err)
	}
}

func TestTheRatioIsTheMedianOfEachRoundsOwn(t *testing.T) {
	got := medians([]round{
		{sample: sample{Rate: 10}, Baseline: 100, Ratio: 0.1},
		{sample: sample{Rate: 30}, Baseline: 60, Ratio: 0.5},
		{sample: sample{Rate: 20}, Baseline: 50, Ratio: 0.4},
	})
	if want := (round{sample: sample{Rate: 20}, Baseline: 60, Ratio: 0.4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
