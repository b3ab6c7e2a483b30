-- +goose Up

-- When each agent last made a call, which renews its claims. Reads must append
-- nothing, so this stays out of the log. Losing it gives every claim a fresh lease.
CREATE TABLE wardroom.agent_calls (
    workspace_id text NOT NULL,
    agent_id     text NOT NULL,
    at           timestamptz NOT NULL,
    void_before  timestamptz NOT NULL, -- the agent has been silent for a whole lease since
    PRIMARY KEY (workspace_id, agent_id)
);
