-- +goose Up

-- When each agent last sent a heartbeat. Most change nothing else, so they stay
-- out of the log. Losing this table only makes agents look offline until their next.
CREATE TABLE wardroom.last_seen (
    workspace_id text NOT NULL,
    agent_id     text NOT NULL,
    at           timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, agent_id)
);
