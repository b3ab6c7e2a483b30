package postgres

import (
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// errUnreachable is all that a caller learns: causes name hosts and users.
var errUnreachable = es.ErrUnavailable.Withf("the event log cannot be reached just now; repeat the call")

// outages logs why the database failed, without a line for every failed call.
type outages struct {
	log       *slog.Logger
	sometimes rate.Sometimes
}

func newOutages(log *slog.Logger) *outages {
	return &outages{log: log, sometimes: rate.Sometimes{Interval: 5 * time.Second}}
}

// report logs the cause and returns the error for the caller.
func (o *outages) report(doing string, cause error) error {
	o.sometimes.Do(func() { o.log.Warn("the event log is unavailable", "doing", doing, "error", cause) })
	return errUnreachable
}
