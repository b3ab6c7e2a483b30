package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// channel carries the name of the node that appended.
const channel = "wardroom_events"

// listen looks up the head whenever another node has appended. It only makes
// delivery quicker: the writer's poll finds whatever is missed here.
func (s *Store) listen(config *pgx.ConnConfig, node string) {
	for {
		if err := s.hear(config, node); s.life.Err() == nil {
			_ = s.outages.Report("listen", err)
		}
		select {
		case <-time.After(pollInterval):
		case <-s.life.Done():
			return
		}
	}
}

// hear returns when its connection fails.
func (s *Store) hear(config *pgx.ConnConfig, node string) error {
	ctx, cancel := context.WithTimeout(s.life, queryTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(s.life)
		if err != nil {
			return err
		}
		if notification.Payload != node {
			s.heads.Refresh()
		}
	}
}
