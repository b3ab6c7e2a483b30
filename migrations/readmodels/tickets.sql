-- Each index starts with a column that only its own query names. So the planner
-- picks the right one even before a young table has statistics.

CREATE TABLE tickets (
    workspace_id     text NOT NULL,
    id               text COLLATE "C" NOT NULL,
    title            text NOT NULL,
    description      text NOT NULL,
    priority         text NOT NULL,
    labels           text[],
    created_by       text NOT NULL,
    created_at       timestamptz NOT NULL,
    updated_at       timestamptz NOT NULL,
    updated          bigint NOT NULL, -- position in the log
    status           text COLLATE "C" NOT NULL DEFAULT 'open',
    assignee         text COLLATE "C" NOT NULL DEFAULT '',
    team_id          text NOT NULL DEFAULT '',
    project_id       text NOT NULL DEFAULT '',
    space_id         text NOT NULL DEFAULT '',
    collaborators    text[] NOT NULL DEFAULT '{}',
    roles            jsonb NOT NULL DEFAULT '{}', -- by collaborator
    linked_prs       text[] NOT NULL DEFAULT '{}',
    delegated_by     text NOT NULL DEFAULT '',
    delegation_depth integer NOT NULL DEFAULT 0,
    delegation_root  text NOT NULL DEFAULT '',
    pipeline_run_id  text NOT NULL DEFAULT '',
    pipeline_step_id text NOT NULL DEFAULT '',
    output           json, -- jsonb refuses some valid JSON, such as 1e999999
    error_message    text NOT NULL DEFAULT '',
    started_at       timestamptz,
    finished_at      timestamptz,
    old_key          text NOT NULL DEFAULT '', -- of an imported ticket
    queue            text COLLATE "C" NOT NULL DEFAULT '', -- a digit for the priority, then the age
    blockers         integer NOT NULL DEFAULT 0, -- those that are neither done nor cancelled
    ready_in         text COLLATE "C" GENERATED ALWAYS AS (CASE WHEN status = 'open' AND blockers = 0 AND held = '' THEN workspace_id END) STORED,
    claimed_at       timestamptz, -- by the assignee
    claim_call       text NOT NULL DEFAULT '',
    repo_id          text NOT NULL DEFAULT '',
    change_id        text NOT NULL DEFAULT '', -- the latest that was to deliver it
    supervised       boolean NOT NULL DEFAULT false,
    provider         text NOT NULL DEFAULT 'local',
    tracker_id       text NOT NULL DEFAULT '',
    issue_id         text NOT NULL DEFAULT '', -- or its mark, while the issue is being created
    issue_key        text NOT NULL DEFAULT '',
    url              text NOT NULL DEFAULT '',
    held             text NOT NULL DEFAULT '', -- why its tracker keeps it from being ready
    relinked         bigint NOT NULL DEFAULT 0, -- where in the log its parent or blockers last changed, if it has an issue
    nested           boolean NOT NULL DEFAULT false, -- it has, or once had, a parent or a child
    described_by     text NOT NULL DEFAULT '', -- who last wrote the description
    described        bigint NOT NULL DEFAULT 0, -- and at which revision of the ticket's stream
    PRIMARY KEY (id, workspace_id)
);

-- projections.Terms of each text. They are apart, so that a change of status does not index them again.
CREATE TABLE ticket_terms (
    workspace_id text NOT NULL,
    id           text COLLATE "C" NOT NULL,
    old_key      smallint[] NOT NULL,
    issue_key    smallint[] NOT NULL,
    title        smallint[] NOT NULL,
    description  smallint[] NOT NULL,
    labels       smallint[] NOT NULL,
    PRIMARY KEY (id, workspace_id)
);

-- How many tickets have each combination of what a board is filtered by.
CREATE TABLE ticket_counts (
    workspace_id text NOT NULL,
    status       text COLLATE "C" NOT NULL,
    assignee     text COLLATE "C" NOT NULL,
    project_id   text NOT NULL,
    labels       text[] NOT NULL,
    tickets      integer NOT NULL
);

-- The labels themselves can be too long for an index.
CREATE FUNCTION labels_digest(labels text[]) RETURNS bytea IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN sha256(convert_to(labels::text, 'UTF8'));
END $$;

CREATE UNIQUE INDEX ON ticket_counts (workspace_id, status, assignee, project_id, labels_digest(labels));

CREATE FUNCTION count_tickets() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    emptied tid[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO ticket_counts AS c
        SELECT workspace_id, status, assignee, project_id, coalesce(labels, '{}'), count(*) FROM new_rows GROUP BY 1, 2, 3, 4, 5
        ON CONFLICT (workspace_id, status, assignee, project_id, labels_digest(labels)) DO UPDATE SET tickets = c.tickets + excluded.tickets;
    ELSE
        WITH changed AS (
            INSERT INTO ticket_counts AS c
            SELECT workspace_id, status, assignee, project_id, coalesce(labels, '{}'), sum(step) FROM (
                SELECT workspace_id, status, assignee, project_id, labels, 1 AS step FROM new_rows UNION ALL
                SELECT workspace_id, status, assignee, project_id, labels, -1 FROM old_rows
            ) AS steps GROUP BY 1, 2, 3, 4, 5 HAVING sum(step) <> 0
            ON CONFLICT (workspace_id, status, assignee, project_id, labels_digest(labels)) DO UPDATE SET tickets = c.tickets + excluded.tickets
            RETURNING c.ctid AS place, c.tickets)
        SELECT array_agg(place) INTO emptied FROM changed WHERE tickets = 0;
        IF emptied IS NOT NULL THEN
            DELETE FROM ticket_counts WHERE ctid = ANY (emptied);
        END IF;
    END IF;
    RETURN NULL;
END $$;

CREATE TABLE trackers (
    workspace_id text NOT NULL,
    id           text NOT NULL,
    provider     text NOT NULL,
    project      text NOT NULL,
    token_env    text NOT NULL,
    url          text NOT NULL,
    label        text NOT NULL,
    secret_env   text NOT NULL,
    project_id   text NOT NULL,
    added_at     timestamptz NOT NULL,
    version      bigint NOT NULL, -- where in the log it got its settings
    asked        bigint NOT NULL, -- where it was last asked to go on
    PRIMARY KEY (workspace_id, id)
);

-- Two rows a link, one from each side.
CREATE TABLE ticket_relations (
    workspace_id      text NOT NULL,
    ticket_id         text COLLATE "C" NOT NULL,
    relation          text NOT NULL,
    related_ticket_id text COLLATE "C" NOT NULL,
    sort_key          text COLLATE "C" NOT NULL, -- parent, children, links; then by age
    PRIMARY KEY (related_ticket_id, relation, ticket_id, workspace_id)
);

CREATE INDEX ON ticket_relations (ticket_id, workspace_id, sort_key);

-- Each link that came or went, from each side.
CREATE TABLE ticket_relinks (
    workspace_id      text NOT NULL,
    ticket_id         text COLLATE "C" NOT NULL,
    position          bigint NOT NULL, -- in the log
    relation          text NOT NULL,
    related_ticket_id text COLLATE "C" NOT NULL,
    removed           boolean NOT NULL,
    actor             json NOT NULL,
    at                timestamptz NOT NULL
);

-- For queries only, so a rebuild makes these last.

-- A list of every status merges one scan of these for each.
CREATE INDEX ON tickets (status, workspace_id, updated);
CREATE INDEX ON tickets (assignee, status, workspace_id, updated) WHERE assignee <> '';
CREATE INDEX ON tickets (ready_in, queue) WHERE ready_in IS NOT NULL;
CREATE INDEX ON tickets (claimed_at) WHERE claimed_at IS NOT NULL;
CREATE INDEX ON tickets (project_id, workspace_id, updated) WHERE project_id <> '';
CREATE INDEX ON tickets (tracker_id, workspace_id, greatest(updated, relinked)) WHERE tracker_id <> '';
CREATE INDEX ON tickets (issue_id, workspace_id) WHERE issue_id <> '';
CREATE INDEX ON tickets (lower(issue_key), workspace_id) WHERE issue_key <> '';
CREATE INDEX ON tickets (status, workspace_id, updated) WHERE assignee = '';
CREATE INDEX ON tickets (status, workspace_id, updated) WHERE blockers > 0 OR held <> '' OR nested AND status = 'open';
CREATE INDEX ON tickets (project_id, status, workspace_id, updated) WHERE project_id <> '';
CREATE INDEX ON ticket_relinks (ticket_id, workspace_id, position);
-- Each search reads the whole pending list, so that is kept short.
CREATE INDEX ON ticket_terms USING gin ((old_key || issue_key || title || description || labels)) WITH (gin_pending_list_limit = 256);

-- The counts are taken once, and then kept up by whatever statement changes a ticket.
INSERT INTO ticket_counts SELECT workspace_id, status, assignee, project_id, coalesce(labels, '{}'), count(*) FROM tickets GROUP BY 1, 2, 3, 4, 5;
CREATE TRIGGER count_added AFTER INSERT ON tickets REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION count_tickets();
CREATE TRIGGER count_changed AFTER UPDATE ON tickets REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION count_tickets();
