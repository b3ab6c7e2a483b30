package esdb

import (
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/esdb/esdbtest"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
	"github.com/wardroom-mcp/wardroom/eventstore/storetest"
)

const stream = "ws/ticket/a"

var options = Options{Owner: "test", Begin: true, Logger: slog.New(slog.DiscardHandler)}

func open(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(storetest.Context(t), url, options)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

// follow returns the first n records, and subscribes again as a feed would.
func follow(t *testing.T, s *Store, n int) (all []es.Record) {
	for ctx, after := storetest.Context(t), es.Position(0); len(all) < n; {
		require.NoError(t, ctx.Err())
		more, _ := storetest.Follow(ctx, s, after, n-len(all))
		if all = append(all, more...); len(all) > 0 {
			after = all[len(all)-1].Position
		}
	}
	return all
}

func TestContract(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) func() eventstore.Store {
		url := esdbtest.New(t).URL
		return func() eventstore.Store { return open(t, url) }
	})
}

func TestAnAppendWhoseReplyIsLostLandsOnce(t *testing.T) {
	t.Parallel()
	server := esdbtest.Start(t, esdbtest.Options{})
	s, records := open(t, server.URL()), storetest.Records(stream, 0, 3)
	server.LoseReplies(1)
	position := storetest.Append(t, s, records[:2])
	require.Zero(t, server.RepliesToLose())

	server.LoseReplies(attempts)
	_, err := s.Append(t.Context(), 2, records[2:])
	require.ErrorIs(t, err, es.ErrUnavailable)
	storetest.Append(t, s, records[2:])
	stored := storetest.Read(t, s, stream, 0)
	require.Equal(t, storetest.IDs(records), storetest.IDs(stored))
	require.Equal(t, stored[1].Position, position)
}

func TestConcurrentCallsFailDuringAnOutageAndWorkAfterIt(t *testing.T) {
	t.Parallel()
	server := esdbtest.Start(t, esdbtest.Options{})
	s, ctx := open(t, server.URL()), storetest.Context(t)
	const writers = 2 * maxClients
	appendAll := func(revision int64, want error) {
		var group errgroup.Group
		for i := range writers {
			group.Go(func() error {
				if _, err := s.Append(ctx, revision, storetest.Records(fmt.Sprint("ws/writer/", i), revision, 1)); err != want { //nolint:errorlint // the very error
					return fmt.Errorf("writer %d: %w", i, err)
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
	}
	appendAll(0, nil)
	server.Halt()
	appendAll(1, backend.ErrUnreachable)
	_, err := storetest.Follow(ctx, s, 0, writers+1)
	require.ErrorIs(t, err, es.ErrUnavailable)
	server.Resume()
	appendAll(1, nil)
	require.Len(t, follow(t, s, 2*writers), 2*writers)
}

func TestNoReadIsStaleAfterTheLeaderChanges(t *testing.T) {
	t.Parallel()
	server := esdbtest.Start(t, esdbtest.Options{Followers: 2})
	// One node discovers the cluster, and the other knows only a follower.
	writer, reader := open(t, strings.Replace(server.URL(), "esdb", "kurrentdb", 1)), open(t, server.URL(1))
	records := storetest.Records(stream, 0, 4)
	for i := range records {
		server.Elect()
		position := storetest.Append(t, writer, records[i:i+1])
		require.Len(t, storetest.Read(t, reader, stream, 0), i+1)
		head, err := reader.Head(t.Context())
		require.NoError(t, err)
		require.Equal(t, position, head)
	}
	require.Equal(t, storetest.IDs(records), storetest.IDs(follow(t, reader, len(records))))
}

func TestLogsShareAServerAndKeepToTheirOwners(t *testing.T) {
	t.Parallel()
	server := esdbtest.Start(t, esdbtest.Options{})
	ours, theirs := open(t, server.URL()), open(t, server.URL()+"&streamprefix=wardroom2")
	position := storetest.Append(t, ours, storetest.Records(stream, 0, 1))
	storetest.Append(t, theirs, storetest.Records(stream, 0, 100))
	for _, s := range []*Store{ours, open(t, server.URL())} {
		head, err := s.Head(t.Context())
		require.NoError(t, err)
		require.Equal(t, position, head)
		require.Len(t, follow(t, s, 1), 1)
	}

	_, err := Open(t.Context(), server.URL(), Options{Owner: "another", Begin: true})
	require.ErrorContains(t, err, "belongs to another Postgres database")

	server.Halt()
	_, err = storetest.Follow(storetest.Context(t), ours, position, 1)
	require.ErrorIs(t, err, es.ErrUnavailable)
	server.Empty()
	server.Resume()
	_, err = Open(t.Context(), server.URL(), Options{Owner: options.Owner})
	require.ErrorIs(t, err, errNoLog)
	_, err = ours.Append(t.Context(), 0, storetest.Records("ws/ticket/b", 0, 1))
	require.ErrorIs(t, err, es.ErrUnavailable, "a running node must not begin the log anew")
}

func TestASubscriberBehindTheTailMissesNothing(t *testing.T) {
	t.Parallel()
	s := open(t, esdbtest.New(t).URL)
	const size = eventstore.MaxAppendBytes / 2
	records := storetest.Records(stream, 0, backend.TailBytes/size+3)
	for i := range records {
		records[i].Data = []byte(`1` + strings.Repeat(" ", size))
		storetest.Append(t, s, records[i:i+1])
	}
	follow(t, s, len(records))
	require.Greater(t, s.tail.current().base, s.origin)
	require.Equal(t, storetest.IDs(records), storetest.IDs(follow(t, s, len(records))))
}

func TestAStrangersEventStopsReaders(t *testing.T) {
	t.Parallel()
	s := open(t, esdbtest.New(t).URL)
	client, err := esdb.NewClient(&s.config)
	require.NoError(t, err)
	defer client.Close()
	_, err = client.AppendToStream(t.Context(), s.streams()+stream, esdb.AppendToStreamOptions{}, esdb.EventData{EventType: "ByHand"})
	require.NoError(t, err)
	_, err = storetest.Follow(storetest.Context(t), s, 0, 1)
	require.ErrorIs(t, err, backend.ErrDamaged)
}

func TestTLSAndCredentials(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // its certificate is for 127.0.0.1
	donor.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	url := esdbtest.Start(t, esdbtest.Options{Certificate: &donor.TLS.Certificates[0], Login: "admin:hunter2"}).URL()
	trusting := url + "&tlsCaFile=" + authority
	s := open(t, trusting)
	storetest.Append(t, s, storetest.Records(stream, 0, 1))
	follow(t, s, 1)

	for bad, says := range map[string]string{
		url: "unknown authority",
		strings.Replace(trusting, "hunter2", "hunter22", 1):  "authentication failed",
		strings.Replace(trusting, "hunter2", "hunter2%", 1):  "percent-encoded",
		strings.Replace(trusting, "hunter2", "hunter2/x", 1): "percent-encoded",
		strings.Replace(trusting, "esdb", "https", 1):        "must look like",
		url + "&tlsCaFile=/no/such/file":                     "/no/such/file",
		url + "&nodePreference=follower":                     "must be leader",
		url + "&streamPrefix=$all":                           "letters, digits",
	} {
		_, err := Open(t.Context(), bad, options)
		require.ErrorContains(t, err, says)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
