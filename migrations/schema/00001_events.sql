-- +goose Up

-- The log. It has three indexes and no checks, because every write pays for each.
CREATE TABLE wardroom.events (
    -- In commit order. Only a log that was restored from another store has gaps.
    position       bigint PRIMARY KEY,
    revision       bigint NOT NULL,
    at             timestamptz NOT NULL,
    schema_version integer NOT NULL,
    -- About how many bytes the event takes, so that a read can bound a batch
    -- without unpacking its data.
    size           integer NOT NULL,
    id             text NOT NULL,
    type           text NOT NULL,
    -- Empty for a global event.
    workspace_id   text NOT NULL,
    stream         text COLLATE "C" NOT NULL,
    -- The rest of the envelope: actor, origin and salt.
    meta           json NOT NULL,
    -- Not jsonb, which rewrites the bytes that the audit digest covers.
    data           json NOT NULL,
    UNIQUE (stream, revision)
);

-- An event names its cause by id.
CREATE INDEX ON wardroom.events USING hash (id);
