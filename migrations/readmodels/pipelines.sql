-- One list of plans, orchestrations, playbooks and pipeline runs. Their contents are read from their streams.
CREATE TABLE undertakings (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    kind         text NOT NULL,
    title        text NOT NULL,
    status       text NOT NULL,
    revision     integer NOT NULL,
    subject      text NOT NULL, -- a plan's conversation, an orchestration's ticket, a run's trigger
    updated_at   timestamptz NOT NULL,
    position     bigint NOT NULL,
    PRIMARY KEY (workspace_id, id)
);
CREATE INDEX ON undertakings (workspace_id, kind, position);
CREATE INDEX ON undertakings (workspace_id, kind, status, position);

CREATE TABLE step_costs (
    workspace_id text NOT NULL,
    position     bigint NOT NULL,
    cents        double precision NOT NULL,
    PRIMARY KEY (workspace_id, position)
);
