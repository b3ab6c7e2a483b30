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
