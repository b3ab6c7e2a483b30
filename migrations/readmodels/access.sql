-- Each position is that of the row's first event, and orders its list.

CREATE TABLE tokens (
    id           text PRIMARY KEY,
    role         text NOT NULL,
    name         text NOT NULL,
    workspace_id text NOT NULL,
    agent_id     text NOT NULL,
    space_id     text NOT NULL,
    created_at   timestamptz NOT NULL,
    revoked_at   timestamptz,
    position     bigint NOT NULL,
    owner_id     text NOT NULL,
    expires_at   timestamptz,
    maker_id     text NOT NULL
);
-- Runs get a token each, and would drown the ones that people hold.
CREATE INDEX ON tokens (position) WHERE role <> 'run';

-- The first operator is here only once renamed.
CREATE TABLE person_names (
    id   text PRIMARY KEY,
    name text NOT NULL
);

CREATE TABLE confirmations (
    id             text PRIMARY KEY,
    workspace_id   text NOT NULL,
    space_id       text NOT NULL,
    caller         jsonb NOT NULL,
    tool           text NOT NULL,
    arguments      json,
    arguments_blob text NOT NULL,
    severity       text NOT NULL,
    reason         text NOT NULL,
    status         text NOT NULL,
    created_at     timestamptz NOT NULL,
    expires_at     timestamptz NOT NULL,
    answered_by    jsonb,
    answered_at    timestamptz,
    position       bigint NOT NULL UNIQUE
);
CREATE INDEX ON confirmations (status, position);

CREATE TABLE refusals (
    position     bigint PRIMARY KEY,
    workspace_id text NOT NULL,
    at           timestamptz NOT NULL,
    caller       jsonb NOT NULL,
    tool         text NOT NULL,
    code         text NOT NULL,
    space_id     text NOT NULL,
    mode         text NOT NULL,
    unrecorded   integer NOT NULL
);

CREATE TABLE decisions (
    position     bigint PRIMARY KEY,
    workspace_id text NOT NULL,
    at           timestamptz NOT NULL,
    event_id     text NOT NULL,
    kind         text NOT NULL,
    subject_id   text NOT NULL,
    outcome      text NOT NULL,
    actor        jsonb NOT NULL
);
