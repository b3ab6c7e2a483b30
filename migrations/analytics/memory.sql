CREATE VIEW facts AS
SELECT workspace_id, id AS fact_id, domain, topic, content, memory_type, confidence, veracity, mentions,
       nullif(agent_id, '') AS agent_id, created_at, nullif(superseded_by, '') AS superseded_by
FROM rm_memory.memory_facts;
COMMENT ON VIEW facts IS 'One row for each fact in shared memory, superseded ones too.';
