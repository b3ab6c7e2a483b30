CREATE VIEW confirmations AS
SELECT workspace_id, id AS confirmation_id, tool, caller->>'agent_id' AS agent_id, caller->>'credential_id' AS credential_id,
       severity, status, created_at, answered_by->>'name' AS answered_by, answered_at, answered_at - created_at AS time_to_answer
FROM rm_access.confirmations;
COMMENT ON VIEW confirmations IS 'One row for each question that the gate put to a person.';

CREATE VIEW gate_refusals AS
SELECT workspace_id, at, tool, code, caller->>'agent_id' AS agent_id, caller->>'credential_id' AS credential_id,
       nullif(space_id, '') AS space_id, nullif(mode, '') AS mode, 1 + unrecorded AS calls, position
FROM rm_access.refusals;
COMMENT ON VIEW gate_refusals IS 'One row for each recorded refusal. Calls includes those before it that the rate limit left out.';

CREATE VIEW decisions AS
SELECT workspace_id, at, kind, subject_id, outcome, actor->>'name' AS decided_by, actor->>'person_id' AS person_id, actor->>'role' AS role,
       actor->>'agent_id' AS agent_id, actor->>'credential_id' AS credential_id, event_id
FROM rm_access.decisions;
COMMENT ON VIEW decisions IS 'One row for each decision on a confirmation, form, approval, plan, orchestration or change, and for each redaction. If the role is a program''s, the person is the owner of its token.';
