-- +goose Up

-- How far the read models, and each reactor, have followed the log.
CREATE TABLE wardroom.checkpoints (
    name     text PRIMARY KEY,
    position bigint NOT NULL
);

-- Compare-and-set. It raises instead of returning false, so that the statements
-- sent with it in one round trip are rolled back too.
-- +goose StatementBegin
CREATE FUNCTION wardroom.advance_checkpoint(checkpoint text, was bigint, becomes bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wardroom.checkpoints SET position = becomes WHERE name = checkpoint AND position = was;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'checkpoint % was moved by another node', checkpoint USING ERRCODE = 'WR001';
    END IF;
END $$;
-- +goose StatementEnd

-- The version in which each read model was built.
CREATE TABLE wardroom.projections (
    name    text PRIMARY KEY,
    version integer NOT NULL
);

-- Who is watching confirmations right now. Presence is not history, so it is
-- kept out of the log and expires by itself.
CREATE UNLOGGED TABLE wardroom.approvers (
    credential_id text NOT NULL,
    watch_id      text NOT NULL,
    workspace_id  text NOT NULL, -- empty: every workspace
    expires_at    timestamptz NOT NULL,
    PRIMARY KEY (credential_id, watch_id)
);

-- Which store holds the log, from the first start on. EventStoreDB keeps the id too.
CREATE TABLE wardroom.log (
    one   boolean PRIMARY KEY DEFAULT true CHECK (one),
    id    text NOT NULL DEFAULT gen_random_uuid(),
    store text
);
INSERT INTO wardroom.log DEFAULT VALUES;

-- The nodes that are running. Each renews its own row.
CREATE TABLE wardroom.nodes (
    id      text PRIMARY KEY,
    version text NOT NULL,
    since   timestamptz NOT NULL, -- from when it has been in touch without a break
    seen_at timestamptz NOT NULL
);

-- How much of its rate limit each token has used in the present minute.
CREATE UNLOGGED TABLE wardroom.rates (
    credential_id text PRIMARY KEY,
    used          bigint NOT NULL,
    ends_at       timestamptz NOT NULL
);
