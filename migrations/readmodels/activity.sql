CREATE TABLE ticket_moves (
    position     bigint PRIMARY KEY,
    workspace_id text NOT NULL,
    ticket_id    text NOT NULL,
    from_status  text NOT NULL,
    to_status    text NOT NULL,
    agent_id     text NOT NULL,
    at           timestamptz NOT NULL
);

CREATE TABLE agent_days (
    workspace_id text NOT NULL,
    agent_id     text NOT NULL,
    day          date NOT NULL, -- in UTC
    tool         text NOT NULL,
    events       bigint NOT NULL,
    last_at      timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, agent_id, day, tool)
);
