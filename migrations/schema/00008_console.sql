-- +goose Up

-- The console's one-time links and sessions. Losing them only signs people out.
CREATE UNLOGGED TABLE wardroom.console_passes (
    hash          text PRIMARY KEY,
    key_hash      text NOT NULL, -- empty for a link
    credential_id text NOT NULL,
    expires_at    timestamptz NOT NULL
);
