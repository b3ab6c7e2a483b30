CREATE TABLE changes (
    workspace_id  text NOT NULL,
    id            text NOT NULL,
    repo_id       text NOT NULL,
    ticket_id     text NOT NULL,
    space_id      text NOT NULL,
    author_id     text NOT NULL,
    title         text NOT NULL,
    opened_at     timestamptz NOT NULL,
    position      bigint NOT NULL, -- of its opening, in the log
    updated_at    timestamptz NOT NULL,
    status        text NOT NULL DEFAULT 'draft',
    head          text NOT NULL DEFAULT '',
    attempts      integer NOT NULL DEFAULT 0,
    reason        text NOT NULL DEFAULT '',
    obstacle      text NOT NULL DEFAULT '',
    outside       boolean NOT NULL DEFAULT false,
    work_id       text NOT NULL DEFAULT '',
    review_space  text NOT NULL DEFAULT '',
    unsettled     boolean NOT NULL DEFAULT false, -- the server attends to it
    asked         bigint NOT NULL DEFAULT 0, -- where in the log somebody last asked it to go on
    queued        bigint NOT NULL DEFAULT 0, -- where it last joined the queue
    requested_at  timestamptz,
    ended_at      timestamptz,
    landed_commit text NOT NULL DEFAULT '',
    by_hand       boolean NOT NULL DEFAULT false,
    proved        boolean NOT NULL DEFAULT false,
    model         text NOT NULL DEFAULT '', -- of its author's last run
    cost_cents    double precision NOT NULL DEFAULT 0, -- of its author's and reviewers' runs
    pull_url      text NOT NULL DEFAULT '',
    proposed      boolean NOT NULL DEFAULT false, -- it waits in its pull request
    PRIMARY KEY (id, workspace_id)
);

CREATE INDEX ON changes (space_id, workspace_id);
CREATE INDEX ON changes (review_space, workspace_id) WHERE review_space <> '';

-- The ends of changes again, for counting: a change's own row is wide, and leaves many old versions.
CREATE TABLE change_ends (
    workspace_id text NOT NULL,
    change_id    text NOT NULL,
    landed       boolean NOT NULL,
    ended_at     timestamptz NOT NULL,
    PRIMARY KEY (change_id, workspace_id)
);

CREATE TABLE change_checks (
    workspace_id text NOT NULL,
    change_id    text NOT NULL,
    attempt      integer NOT NULL,
    in_queue     boolean NOT NULL,
    commit       text NOT NULL,
    passed       boolean NOT NULL,
    exit_code    integer NOT NULL,
    seconds      double precision NOT NULL,
    at           timestamptz NOT NULL,
    position     bigint PRIMARY KEY
);

-- Each workspace's latest work.
CREATE TABLE work_orders (
    workspace_id text PRIMARY KEY,
    id           text NOT NULL,
    running      boolean NOT NULL,
    started      bigint NOT NULL, -- where in the log it was last started
    spent_cents  double precision NOT NULL DEFAULT 0
);

-- For queries only, so a rebuild makes these last.

CREATE INDEX ON changes (workspace_id, position);
CREATE INDEX ON changes (ticket_id, workspace_id) WHERE ticket_id <> '';
CREATE INDEX ON changes (queued) WHERE unsettled;
CREATE INDEX ON changes (repo_id, workspace_id, position) WHERE status <> 'landed' AND head <> '';
CREATE INDEX ON changes (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX ON changes (status, workspace_id, ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX ON changes (status, workspace_id, position);
CREATE INDEX ON change_ends (ended_at);
CREATE INDEX ON changes (landed_commit text_pattern_ops) WHERE landed_commit <> '';
CREATE INDEX ON changes (position) WHERE status = 'landed' AND NOT proved;
