CREATE VIEW workspaces AS
SELECT id AS workspace_id, name, created_at, deleted FROM rm_workspaces.workspaces;
COMMENT ON VIEW workspaces IS 'One row for each workspace.';

CREATE VIEW agents AS
SELECT workspace_id, id AS agent_id, name, profile->>'role' AS role, lifecycle_status FROM rm_workspaces.agents;
COMMENT ON VIEW agents IS 'One row for each agent that has not been removed.';

CREATE VIEW agent_activity AS
SELECT workspace_id, agent_id, day, tool, events, last_at FROM rm_activity.agent_days;
COMMENT ON VIEW agent_activity IS 'The events that each agent made, by UTC day and tool, without the gate''s own records.';
