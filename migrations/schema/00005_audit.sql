-- +goose Up

-- Logins that may read the analytics schema.
CREATE TABLE wardroom.analysts (
    login        text PRIMARY KEY,
    workspace_id text NOT NULL, -- empty: every workspace
    name         text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now()
);

-- One Merkle log for each workspace, a row for each batch. Never rebuilt.
CREATE TABLE wardroom.seals (
    first_position bigint PRIMARY KEY,
    workspace_id   text NOT NULL,
    first_leaf     bigint NOT NULL,
    positions      bigint[] NOT NULL, -- of each leaf's event
    hashes         bytea NOT NULL,    -- the tree's new nodes, in tlog's storage order
    checkpoint     text NOT NULL,     -- signed, for the tree with this batch
    UNIQUE (workspace_id, first_leaf)
);
-- Hashes do not compress.
ALTER TABLE wardroom.seals ALTER hashes SET STORAGE EXTERNAL;

-- Says which nodes seal. No verifier reads it.
CREATE TABLE wardroom.seal_key (
    one        boolean PRIMARY KEY DEFAULT true CHECK (one),
    public_key text NOT NULL
);

-- The newest version of the data's format, and of each event type, that a node has started with.
CREATE TABLE wardroom.formats (
    name    text PRIMARY KEY,
    version integer NOT NULL
);

-- The planner's samples would outlive a redaction.
ALTER TABLE wardroom.blobs ALTER body SET STATISTICS 0;
