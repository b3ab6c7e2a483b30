package pipelines

import (
	"context"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones

	"github.com/riverqueue/river"
	"github.com/robfig/cron/v3"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

// missedAfter tells a slot that was missed from one that is merely a little late.
const missedAfter = 2 * time.Minute

var fiveFields = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// NextSlot returns a schedule's first time after a moment. A time of day comes
// once a day, also when a change of the clocks skips it or repeats it.
func NextSlot(s pipeline.Setting, after time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(s.Zone)
	if err != nil {
		return after, es.ErrInvalid.Withf("timezone must be an IANA name such as Europe/Berlin, not %q", s.Zone)
	}
	if every, ok := strings.CutPrefix(s.Cron, "every:"); ok {
		seconds, err := strconv.ParseInt(strings.TrimSpace(every), 10, 32)
		if err != nil || seconds < 1 {
			return after, es.ErrInvalid.Withf("every: needs a number of seconds, not %q", every)
		}
		return after.Add(time.Duration(seconds) * time.Second), nil
	}
	fields := strings.Fields(s.Cron)
	if len(fields) != 5 || strings.Contains(s.Cron, "=") {
		return after, es.ErrInvalid.Withf("schedule must be five cron fields, such as '30 9 * * 1-5', or every:SECONDS")
	}
	schedule, err := fiveFields.Parse(s.Cron)
	if err != nil {
		return after, es.ErrInvalid.Withf("schedule: %v", err)
	}
	if schedule.Next(after).IsZero() {
		return after, es.ErrInvalid.Withf("the schedule %q never comes", s.Cron)
	}
	if fields[1] == "*" {
		return schedule.Next(after.In(zone)).UTC(), nil
	}
	for face := sameFace(after.In(zone), time.UTC); ; {
		face = schedule.Next(face)
		slot := sameFace(face, zone)
		// A skipped time may have been read as the hour before it.
		if slot = slot.Add(max(face.Sub(sameFace(slot, time.UTC)), 0)); slot.After(after) {
			return slot.UTC(), nil
		}
	}
}

// sameFace returns the moment at which clocks in a zone show what t's show.
func sameFace(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// Tick is the job that waits for a schedule's next time.
type Tick struct {
	es.Cause
	Trigger  pipeline.TriggerID `json:"trigger_id"`
	Revision int64              `json:"trigger_revision"`
	Slot     time.Time          `json:"slot"`
}

func (Tick) Kind() string { return "trigger_tick" }

func (h *Handlers) triggerSet(ctx context.Context, r *commands.Reaction, m es.Meta, e pipeline.TriggerSet) error {
	// Reading it now shows the trigger to the next event, even if another node set it.
	if _, err := h.Library(ctx, r.By); err != nil || e.Cron == "" || e.Disabled {
		return err
	}
	slot, err := NextSlot(e.Setting, m.At)
	if err == nil {
		r.Enqueue(Tick{m.Cause(), e.ID, m.Revision, slot}, &river.InsertOpts{ScheduledAt: slot})
	}
	return err
}

// Tick works a Tick. However many slots were missed, it is one tick.
func (h *Handlers) Tick(ctx context.Context, job *river.Job[Tick]) error {
	t, now := job.Args, h.kernel.Now()
	by := t.System(t.Kind())
	by.Correlation = by.Call // each time is a story of its own
	library, err := h.Library(ctx, by)
	trigger := library.Triggers[t.Trigger]
	if err != nil || trigger.Revision != t.Revision {
		return err
	}
	e := pipeline.Ticked{Revision: t.Revision, Slot: t.Slot, Skipped: trigger.SkipMissed && now.Sub(t.Slot) > missedAfter}
	if e.Next, err = NextSlot(trigger.Setting, t.Slot); err == nil && !e.Next.After(now) {
		e.Next, err = NextSlot(trigger.Setting, now)
	}
	if err != nil {
		return river.JobCancel(err)
	}
	_, err = h.clocks.Change(ctx, by, t.Trigger, e.Decide)
	return err
}

func (h *Handlers) ticked(ctx context.Context, r *commands.Reaction, m es.Meta, e pipeline.Ticked) error {
	key := pipeline.TriggerID(m.AggregateID())
	r.Enqueue(Tick{m.Cause(), key, e.Revision, e.Next}, &river.InsertOpts{ScheduledAt: e.Next})
	if e.Skipped {
		return nil
	}
	payload := texts("scheduled_at", e.Slot.Format(time.RFC3339))
	_, err := h.fire(ctx, r.By, pipeline.Schedule, payload, m.ID, func(t pipeline.Trigger) bool { return t.ID == key })
	return err
}
