CREATE TABLE org_goals (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    title        text NOT NULL,
    level        text NOT NULL,
    parent       text,
    owner        text,
    team         text,
    ticket       text,
    description  text,
    status       text NOT NULL,
    progress     integer NOT NULL,
    created      bigint NOT NULL, -- position in the log
    PRIMARY KEY (id, workspace_id)
);

CREATE INDEX ON org_goals (workspace_id, created);

CREATE TABLE approvals (
    workspace_id    text NOT NULL,
    id              text NOT NULL,
    title           text NOT NULL,
    kind            text NOT NULL,
    status          text NOT NULL,
    description     text,
    requested_by    text,
    tickets         text[] NOT NULL,
    conversation    text,
    created_at      timestamptz NOT NULL,
    created         bigint NOT NULL, -- position in the log
    decided_by      text,
    decision_reason text,
    decided_at      timestamptz,
    comment_count   integer NOT NULL DEFAULT 0,
    PRIMARY KEY (id, workspace_id)
);

CREATE INDEX ON approvals (workspace_id, created);

CREATE TABLE approval_comments (
    workspace_id text NOT NULL,
    approval_id  text NOT NULL,
    number       integer NOT NULL,
    comment      jsonb NOT NULL,
    size         integer NOT NULL, -- in a result
    PRIMARY KEY (approval_id, workspace_id, number)
);

-- The time of the last heartbeat is in wardroom.last_seen.
CREATE TABLE agent_reports (
    workspace_id text NOT NULL,
    agent_id     text NOT NULL,
    status       text NOT NULL,
    run_id       text,
    note         text,
    changed_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, agent_id)
);
