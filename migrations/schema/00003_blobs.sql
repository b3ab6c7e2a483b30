-- +goose Up

-- Bodies too large for an event, which names them by hash. Like the log, they
-- are truth and are never rebuilt.
CREATE TABLE wardroom.blobs (
    workspace_id text NOT NULL,
    hash         text NOT NULL, -- SHA-256, in hex
    body         bytea NOT NULL,
    PRIMARY KEY (workspace_id, hash)
);
