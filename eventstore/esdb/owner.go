package esdb

import (
	"context"
	"errors"
	"fmt"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

var errNoLog = errors.New("the server does not hold this database's log; it is another server, was emptied, or " + prefixSetting + " has changed")

// markStream lies outside the log's prefix.
func (t target) markStream() string { return t.prefix + ".owner" }

// claim returns the position of the owner's mark, and first makes it if allowed.
func (c *clients) claim(ctx context.Context, begin bool) (origin es.Position, err error) {
	client, err := c.dial(ctx, func(ctx context.Context, client *esdb.Client) (err error) {
		if origin, err = c.readMark(ctx, client); !begin || !errors.Is(err, errNoLog) {
			return err
		}
		mark := esdb.EventData{EventType: "WardroomLogBegun", Data: []byte(c.owner)}
		_, err = client.AppendToStream(ctx, c.markStream(), esdb.AppendToStreamOptions{ExpectedRevision: esdb.NoStream{}}, mark)
		if err == nil || hasCode(err, esdb.ErrorCodeWrongExpectedVersion) {
			origin, err = c.readMark(ctx, client)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return origin, client.Close()
}

// readMark is asked of every new connection, so that no node writes to a
// server that has been emptied or replaced.
func (c *clients) readMark(ctx context.Context, client *esdb.Client) (es.Position, error) {
	for mark, err := range events(client.ReadStream(ctx, c.markStream(), esdb.ReadStreamOptions{}, 1)) {
		switch {
		case err != nil:
			return 0, err
		case string(mark.Data) != c.owner:
			return 0, fmt.Errorf("the log under %s=%s belongs to another Postgres database; use that one, or another prefix", prefixSetting, c.prefix)
		case positionOf(mark.Position) < 0:
			return 0, errors.New("the server is too old: it gives no positions when a stream is read")
		}
		return positionOf(mark.Position), nil
	}
	return 0, errNoLog
}
