package logindex

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/eventstore/postgres"
	"github.com/wardroom-mcp/wardroom/eventstore/storetest"
	"github.com/wardroom-mcp/wardroom/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestASearchReadsOnlyTheStretchesThatMayMatchAndTheTail(t *testing.T) {
	url := pgtest.URL(t)
	require.NoError(t, migrations.Up(t.Context(), url))
	store, err := postgres.Open(t.Context(), url, postgres.Options{})
	require.NoError(t, err)
	defer store.Close()
	db, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	defer db.Close()
	const tail, rare = 10, "tkt_00000000000a"
	for i, size := range []int{Stretch, Stretch, Stretch, tail} {
		records := storetest.Records(fmt.Sprint("w/kind/", i), 0, size)
		if i == 1 {
			records[7].Type, records[7].Data = "Rare", json.RawMessage(`{"text":"a \"quote","parent":"`+rare+`","secret":"hunter2"}`)
		}
		if i == 2 {
			records[0].Actor.Agent = rare
		}
		_, err := store.Append(t.Context(), 0, records)
		require.NoError(t, err)
	}
	x := Index{store, db}
	read := func(q Query) (count int) {
		require.NoError(t, x.Each(t.Context(), q, func(es.Record) { count++ }))
		return count
	}
	require.Equal(t, 3*Stretch+tail, read(Query{{rare}}), "what is not indexed yet is read")

	following, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- x.Follow(following) }()
	require.Eventually(t, func() bool { return read(Query{{"hunter2"}}) == tail }, time.Minute, 10*time.Millisecond)
	stop()
	require.ErrorIs(t, <-ended, context.Canceled)

	require.Equal(t, Stretch+tail, read(Query{{rare}, {""}, nil}))
	require.Equal(t, Stretch+tail, read(Query{{By(rare)}}))
	require.Equal(t, tail, read(Query{{By(rare)}, {rare}}), "to act is not to be named")
	require.Equal(t, 2*Stretch+tail, read(Query{{"Rare", "w/kind/2"}}))
	require.Equal(t, tail, read(Query{{"Rare"}, {"w/kind/2"}}))
	for through, want := range map[es.Position]es.Position{3*Stretch + 1: 3*Stretch + 1, 3 * Stretch: 2 * Stretch, Stretch + 1: Stretch + 1, Stretch: 0} {
		newest, err := x.Newest(t.Context(), through, Query{{"Rare"}})
		require.NoError(t, err)
		require.Equal(t, want, newest, through)
	}
}
