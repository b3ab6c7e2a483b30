package e2e

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/eventstore/esdb/esdbtest"
)

// standIns holds each *esdbtest.Cluster by its URL.
var standIns sync.Map

// chooseStore puts the log in EventStoreDB if the environment asks for that.
func chooseStore(t *testing.T, config *app.Config) {
	if os.Getenv("WARDROOM_TEST_STORE") == "eventstoredb" || esdbtest.Real() {
		log := esdbtest.New(t)
		config.EventStoreURL = log.URL
		standIns.Store(log.URL, log.StandIn)
	}
}

// onPostgres is for a test of what only that store does.
func onPostgres(c *app.Config) { c.EventStoreURL = "" }

// loseOutcomes keeps the outcomes of calls with a key from being recorded.
func loseOutcomes(t *testing.T, n *node, during func()) {
	n.Kernel().Settle()
	n.failAppends(t, "CallCompleted", func() { during(); n.Kernel().Settle() })
}

// failAppends makes the store break down over every append with a type of event.
func (n *node) failAppends(t *testing.T, eventType string, during func()) {
	if found, ok := standIns.Load(n.config.EventStoreURL); ok {
		standIn := found.(*esdbtest.Cluster)
		if standIn == nil {
			t.Skip("a real EventStoreDB cannot be made to fail")
		}
		standIn.Refuse(eventType)
		defer standIn.Refuse("")
		during()
		return
	}
	db := n.Kernel().DB
	_, err := db.Exec(t.Context(), `
		CREATE OR REPLACE FUNCTION wardroom.crash() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
		CREATE TRIGGER crash BEFORE INSERT ON wardroom.events FOR EACH ROW
			WHEN (NEW.type = '`+eventType+`') EXECUTE FUNCTION wardroom.crash()`)
	require.NoError(t, err)
	defer func() {
		_, err := db.Exec(t.Context(), `DROP TRIGGER crash ON wardroom.events`)
		require.NoError(t, err)
	}()
	during()
}
