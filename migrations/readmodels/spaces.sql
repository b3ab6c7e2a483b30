CREATE TABLE spaces (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    name         text NOT NULL,
    mode         text NOT NULL,
    origin       text NOT NULL,
    ticket_id    text NOT NULL,
    participants text[] NOT NULL,
    created_at   timestamptz NOT NULL,
    updated_at   timestamptz NOT NULL,
    updated      bigint NOT NULL, -- position in the log
    archived     boolean NOT NULL DEFAULT false,
    opened       text[] NOT NULL DEFAULT '{}', -- conversations beside the standing one
    PRIMARY KEY (id, workspace_id)
);

CREATE TABLE messages (
    workspace_id    text NOT NULL,
    id              text COLLATE "C" NOT NULL,
    conversation_id text COLLATE "C" NOT NULL,
    position        bigint NOT NULL, -- in the log
    sender_id       text NOT NULL,
    sender_type     text NOT NULL,
    message_type    text NOT NULL,
    content         text NOT NULL,
    metadata        json, -- jsonb refuses some valid JSON, such as 1e999999
    created_at      timestamptz NOT NULL,
    terms           smallint[] NOT NULL, -- projections.Terms of the content
    PRIMARY KEY (id, workspace_id)
);

-- Every version.
CREATE TABLE space_notes (
    workspace_id text NOT NULL,
    space_id     text NOT NULL,
    version      bigint NOT NULL,
    content      text NOT NULL,
    updated_by   text NOT NULL,
    updated_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, space_id, version)
);

CREATE TABLE todo_lists (
    workspace_id    text NOT NULL,
    conversation_id text NOT NULL,
    items           json NOT NULL,
    PRIMARY KEY (workspace_id, conversation_id)
);

-- What reached an agent, or an audience. An item is unread until the agent's mark has passed it.
CREATE TABLE inbox_items (
    workspace_id text NOT NULL,
    recipient    text COLLATE "C" NOT NULL,
    position     bigint NOT NULL, -- in the log
    id           text COLLATE "C" NOT NULL,
    kind         text NOT NULL,
    sender_id    text NOT NULL,
    created_at   timestamptz NOT NULL,
    message_id   text COLLATE "C",
    ticket_id    text COLLATE "C",
    PRIMARY KEY (recipient, workspace_id, position)
);

CREATE INDEX ON inbox_items (id);

-- The sets of agents that messages have reached together, so that such a message is one item.
CREATE TABLE inbox_audiences (
    workspace_id text NOT NULL,
    id           text COLLATE "C" NOT NULL, -- a hash of the readers
    readers      text[] NOT NULL,
    latest       bigint NOT NULL, -- position of its newest item
    PRIMARY KEY (id, workspace_id)
);

CREATE TABLE inbox_agents (
    workspace_id text NOT NULL,
    agent_id     text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL, -- in lower case
    read_through bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (agent_id, workspace_id)
);

CREATE INDEX ON inbox_agents (name, workspace_id);

-- The agents that have posted in a space, and the one that has a ticket.
CREATE TABLE inbox_followers (
    workspace_id text NOT NULL,
    subject_id   text COLLATE "C" NOT NULL,
    agent_id     text COLLATE "C" NOT NULL,
    since        bigint NOT NULL DEFAULT 0, -- position of its first post, so that a batch can note all followers before it delivers
    PRIMARY KEY (subject_id, workspace_id, agent_id)
);

-- For queries only, so a rebuild makes these last.

CREATE INDEX ON spaces (archived, workspace_id, updated);
CREATE INDEX ON messages (conversation_id, workspace_id, position);
CREATE INDEX ON messages (position);
-- Each search reads the whole pending list, so that is kept short.
CREATE INDEX ON messages USING gin (terms) WITH (gin_pending_list_limit = 256);
CREATE INDEX ON inbox_audiences (workspace_id, latest);
