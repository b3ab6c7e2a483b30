CREATE VIEW reviews AS
SELECT r.workspace_id, r.id AS space_id, repo, nullif(pr_number, 0) AS pr_number, nullif(range, '') AS range, level, round, status, verdict,
       (SELECT count(*) FROM rm_reviews.review_findings f WHERE f.workspace_id = r.workspace_id AND f.space_id = r.id) AS findings,
       requested_at, finalized_at, published_at, finalized_at - requested_at AS time_to_verdict
FROM rm_reviews.reviews r;
COMMENT ON VIEW reviews IS 'One row for each reviewed pull request or range, as of its latest round.';

CREATE VIEW review_findings AS
SELECT workspace_id, id AS finding_id, space_id, author_id, title, node_type, priority, severity, nullif(category, '') AS category,
       confidence, nullif(file_path, '') AS file_path, status, confirmations, created_at, closed_at
FROM rm_reviews.review_findings;
COMMENT ON VIEW review_findings IS 'One row for each finding of a review.';

CREATE VIEW reviewers AS
SELECT workspace_id, author_id AS agent_id, count(*) AS findings, count(*) FILTER (WHERE confirmations > 0) AS confirmed,
       count(*) FILTER (WHERE status = 'resolved') AS resolved, count(*) FILTER (WHERE status = 'dismissed') AS dismissed
FROM rm_reviews.review_findings GROUP BY workspace_id, author_id;
COMMENT ON VIEW reviewers IS 'One row for each agent that has made findings, with what became of them.';
