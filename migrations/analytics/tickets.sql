CREATE VIEW tickets AS
SELECT workspace_id, id AS ticket_id, title, status, priority, coalesce(labels, '{}') AS labels,
       nullif(assignee, '') AS assignee_id, nullif(team_id, '') AS team_id, nullif(project_id, '') AS project_id,
       created_by, created_at, started_at, finished_at,
       finished_at - created_at AS lead_time, finished_at - started_at AS cycle_time
FROM rm_tickets.tickets;
COMMENT ON VIEW tickets IS 'One row for each ticket. Lead time runs from creation to the end, and cycle time from the first start.';

CREATE VIEW ticket_flow AS
SELECT m.workspace_id, m.ticket_id, m.from_status, m.to_status, nullif(m.agent_id, '') AS agent_id, m.at,
       m.at - lag(m.at, 1, t.created_at) OVER (PARTITION BY m.workspace_id, m.ticket_id ORDER BY m.position) AS time_in_from_status,
       m.position
FROM rm_activity.ticket_moves m JOIN rm_tickets.tickets t ON t.id = m.ticket_id AND t.workspace_id = m.workspace_id;
COMMENT ON VIEW ticket_flow IS 'One row for each change of a ticket''s status.';
