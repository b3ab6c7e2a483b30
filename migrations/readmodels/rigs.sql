CREATE TABLE rigs (
    workspace_id  text NOT NULL,
    id            text NOT NULL,
    surface       text NOT NULL,
    engine        text NOT NULL,
    backend       text NOT NULL,
    accelerated   boolean NOT NULL,
    space_id      text NOT NULL,
    owner         text NOT NULL,
    node_id       text NOT NULL,
    created_at    timestamptz NOT NULL,
    position      bigint NOT NULL,
    status        text NOT NULL DEFAULT 'provisioning',
    detail        text NOT NULL DEFAULT '',
    display       text NOT NULL DEFAULT '',
    controlled_by text NOT NULL DEFAULT '',
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX ON rigs (workspace_id, position);
CREATE INDEX ON rigs (workspace_id, position) WHERE status NOT IN ('closed', 'failed');

CREATE TABLE rig_actions (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    rig_id       text NOT NULL,
    sequence     bigint NOT NULL,
    at           timestamptz NOT NULL,
    actor        text NOT NULL,
    verb         text NOT NULL,
    arguments    jsonb,
    outcome      text NOT NULL DEFAULT 'unfinished',
    duration_ms  bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX ON rig_actions (workspace_id, rig_id, sequence);
