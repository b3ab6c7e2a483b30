CREATE TABLE reviews (
    workspace_id     text NOT NULL,
    id               text NOT NULL,
    repo             text NOT NULL,
    pr_number        integer NOT NULL,
    range            text NOT NULL,
    level            text NOT NULL,
    head_sha         text NOT NULL,
    requested_at     timestamptz NOT NULL,
    requested        bigint NOT NULL,
    round            integer NOT NULL DEFAULT 1,
    status           text NOT NULL DEFAULT 'requested',
    -- A job is preparing or publishing it, or was when its node died.
    unsettled        boolean NOT NULL DEFAULT true,
    summary_id       text,
    verdict          text,
    finalized_at     timestamptz,
    published_at     timestamptz,
    PRIMARY KEY (workspace_id, id)
);

CREATE INDEX ON reviews (workspace_id, requested);

CREATE TABLE review_findings (
    workspace_id  text NOT NULL,
    id            text NOT NULL,
    space_id      text NOT NULL,
    author_id     text NOT NULL,
    title         text NOT NULL,
    node_type     text NOT NULL,
    priority      text NOT NULL,
    severity      text NOT NULL,
    category      text NOT NULL,
    confidence    double precision NOT NULL,
    file_path     text NOT NULL,
    created_at    timestamptz NOT NULL,
    status        text NOT NULL DEFAULT 'open',
    confirmations integer NOT NULL DEFAULT 0,
    closed_at     timestamptz,
    PRIMARY KEY (workspace_id, id)
);

CREATE INDEX ON review_findings (workspace_id, space_id);
CREATE INDEX ON review_findings (workspace_id, closed_at) WHERE status = 'dismissed';
