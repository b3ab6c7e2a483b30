-- +goose Up

-- When each token was last used, to the minute. It is not part of the log.
CREATE TABLE wardroom.token_uses (
    credential_id text PRIMARY KEY,
    at            timestamptz NOT NULL
);

-- OAuth's codes, access tokens and refresh tokens. Each stands for a credential, which is in the log.
-- Losing them only makes clients ask for consent again.
CREATE TABLE wardroom.oauth_secrets (
    hash          text PRIMARY KEY,
    kind          text NOT NULL,
    credential_id text NOT NULL,
    client_id     text NOT NULL,
    audience      text NOT NULL,
    redirect_uri  text NOT NULL, -- of a code
    challenge     text NOT NULL, -- of a code
    expires_at    timestamptz NOT NULL,
    spent_at      timestamptz
);
CREATE INDEX ON wardroom.oauth_secrets (expires_at);
