CREATE VIEW approvals AS
SELECT workspace_id, id AS approval_id, title, kind, status, requested_by, created_at,
       decided_by, decided_at, decided_at - created_at AS time_to_decision
FROM rm_governance.approvals;
COMMENT ON VIEW approvals IS 'One row for each approval that was asked of the board.';

CREATE VIEW revisions AS
SELECT r.workspace_id, r.work_product_id, p.title, p.artifact_type, p.ticket_id,
       r.id AS revision_id, r.revision_number, r.size AS bytes, r.author_id, r.created_at
FROM rm_products.work_product_revisions r JOIN rm_products.work_products p ON p.id = r.work_product_id AND p.workspace_id = r.workspace_id;
COMMENT ON VIEW revisions IS 'One row for each revision of a work product or artifact.';
