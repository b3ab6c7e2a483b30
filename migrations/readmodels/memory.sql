-- Columns named position, and created, hold positions in the log.

CREATE TABLE memory_domains (
    workspace_id text NOT NULL,
    slug         text COLLATE "C" NOT NULL,
    name         text NOT NULL,
    repo         text,
    label        text NOT NULL,
    description  text NOT NULL,
    PRIMARY KEY (workspace_id, slug)
);

-- A role without a row may write.
CREATE TABLE memory_grants (
    workspace_id text NOT NULL,
    domain_name  text COLLATE "C" NOT NULL,
    role         text COLLATE "C" NOT NULL,
    access       text NOT NULL,
    PRIMARY KEY (workspace_id, role, domain_name)
);

CREATE TABLE memory_facts (
    workspace_id  text NOT NULL,
    id            text COLLATE "C" NOT NULL,
    topic_key     text NOT NULL, -- of its stream
    domain        text COLLATE "C" NOT NULL,
    domain_name   text NOT NULL,
    repo          text,
    topic         text COLLATE "C" NOT NULL,
    content       text NOT NULL,
    memory_type   text NOT NULL,
    confidence    double precision NOT NULL,
    veracity      text NOT NULL,
    agent_id      text NOT NULL,
    agent_role    text NOT NULL,
    created_at    timestamptz NOT NULL,
    created       bigint NOT NULL,
    mentions      integer NOT NULL DEFAULT 1,
    superseded_by text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (id, workspace_id)
);

CREATE INDEX ON memory_facts (workspace_id, created);
CREATE INDEX ON memory_facts (domain, workspace_id) WHERE superseded_by = '';

-- Everything that has happened to a fact.
CREATE TABLE memory_changes (
    workspace_id  text NOT NULL,
    fact_id       text COLLATE "C" NOT NULL,
    position      bigint NOT NULL,
    at            timestamptz NOT NULL,
    change        text NOT NULL, -- proposed, mentioned, superseded or restored
    actor         jsonb NOT NULL,
    confidence    double precision,
    other_fact_id text COLLATE "C" NOT NULL, -- the successor, gained or lost
    cause         text NOT NULL,
    reason        text NOT NULL,
    PRIMARY KEY (fact_id, workspace_id, position)
);

CREATE INDEX ON memory_changes (other_fact_id, workspace_id) WHERE other_fact_id <> '';

CREATE TABLE memory_conflicts (
    workspace_id text NOT NULL,
    id           text COLLATE "C" NOT NULL,
    fact_a       text COLLATE "C" NOT NULL,
    fact_b       text COLLATE "C" NOT NULL,
    type         text NOT NULL,
    resolution   text,
    winning_fact text,
    sort_key     text COLLATE "C" NOT NULL, -- by age
    PRIMARY KEY (id, workspace_id)
);

CREATE INDEX ON memory_conflicts (workspace_id, sort_key);
CREATE INDEX ON memory_conflicts (fact_a) WHERE resolution IS NULL;
CREATE INDEX ON memory_conflicts (fact_b) WHERE resolution IS NULL;

CREATE TABLE memory_policies (
    workspace_id    text NOT NULL,
    id              text COLLATE "C" NOT NULL,
    stream_key      text NOT NULL,
    domain          text COLLATE "C" NOT NULL,
    domain_name     text NOT NULL,
    repo            text,
    rule            text NOT NULL,
    required_role   text NOT NULL,
    source_fact_ids text[],
    created         bigint NOT NULL,
    active          boolean NOT NULL DEFAULT true,
    PRIMARY KEY (id, workspace_id)
);

CREATE INDEX ON memory_policies (workspace_id, domain) WHERE active;

CREATE TABLE memory_beliefs (
    workspace_id text NOT NULL,
    number       bigint NOT NULL,
    fact_ids     text[] NOT NULL,
    agent_ids    text[] NOT NULL,
    confidence   double precision NOT NULL,
    PRIMARY KEY (workspace_id, number)
);
