CREATE TABLE runs (
    workspace_id    text NOT NULL,
    id              text NOT NULL,
    agent_id        text NOT NULL,
    space_id        text NOT NULL,
    reason          text NOT NULL,
    ticket_id       text NOT NULL,
    pipeline_run_id text NOT NULL,
    owner_id        text NOT NULL,
    parent_run_id   text NOT NULL,
    attempt         bigint NOT NULL,
    requested_at    timestamptz NOT NULL,
    position        bigint NOT NULL, -- of the request, in the log
    message_id      text NOT NULL,
    status          text NOT NULL DEFAULT 'pending',
    adapter         text NOT NULL DEFAULT '',
    model           text NOT NULL DEFAULT '',
    confinement     text NOT NULL DEFAULT '',
    error_family    text NOT NULL DEFAULT '',
    input_tokens    bigint NOT NULL DEFAULT 0,
    output_tokens   bigint NOT NULL DEFAULT 0,
    cost_cents      double precision, -- null if unknown
    cost_estimated  boolean NOT NULL DEFAULT false,
    answered_by     text[] NOT NULL DEFAULT '{}',
    started_at      timestamptz,
    ended_at        timestamptz,
    PRIMARY KEY (id, workspace_id)
);

CREATE INDEX ON runs (workspace_id, position);
CREATE INDEX ON runs (position) WHERE ended_at IS NULL;
CREATE INDEX ON runs (ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE open_asks (
    workspace_id text NOT NULL,
    question_id  text NOT NULL,
    run_id       text NOT NULL,
    to_agent_id  text NOT NULL,
    deadline     timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, question_id)
);

CREATE TABLE open_forms (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    run_id       text NOT NULL,
    questions    json NOT NULL,
    position     bigint NOT NULL,
    PRIMARY KEY (workspace_id, id)
);

CREATE TABLE objectives (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    agent_id     text NOT NULL,
    space_id     text NOT NULL,
    kind         text NOT NULL,
    text         text NOT NULL,
    cap_cents    double precision NOT NULL,
    position     bigint NOT NULL,
    status       text NOT NULL DEFAULT 'active',
    runs         bigint NOT NULL DEFAULT 0,
    spent_cents  double precision NOT NULL DEFAULT 0,
    PRIMARY KEY (workspace_id, id)
);

CREATE TABLE budget_incidents (
    workspace_id text NOT NULL,
    agent_id     text NOT NULL,
    percent      bigint NOT NULL,
    spent_cents  double precision NOT NULL,
    budget_cents bigint NOT NULL,
    at           timestamptz NOT NULL,
    position     bigint PRIMARY KEY
);
