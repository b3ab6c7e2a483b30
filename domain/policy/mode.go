package policy

import (
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Mode limits the tools of everyone who works in a space.
type Mode string

// The modes. The empty mode, of a caller with no space, limits nothing.
const (
	Chat        Mode = "chat"
	Plan        Mode = "plan"
	Review      Mode = "review"
	Orchestrate Mode = "orchestrate"
)

func (Mode) Enum() []string { return []string{"chat", "plan", "review", "orchestrate"} }

// ErrMode refuses a tool that the mode does not list.
var ErrMode = es.Refusal("mode_restricted", "the tool is not available in this mode")

// everyMode lists the tools that no mode takes away.
var everyMode = []string{
	"search_memory", "propose_fact", "propose_policy", "supersede_fact", "supersede_policy",
	"record_observation", "update_my_notes", "get_my_notes", "list_memory_domains", "list_policies",
	"publish_artifact", "revise_artifact", "list_artifacts", "get_artifact", "search_code",
	"code_symbol", "code_callers", "code_callees", "code_impact", "search_tool_bm25", "list_my_tools",
	"todo_write", "todo_read",
	"get_briefing", "get_inbox", "ack_inbox", "search_messages", "list_reservations", "release_files", "rig_list",
	"search_tools", "ask_user", // the built-in runtime's own
}

// restricted is the one table of what the other modes allow.
var restricted = map[Mode]struct {
	tools []string
	// deliverable is what the mode exists for, so nothing gates it there.
	deliverable string
	advice      string
}{
	Plan: {deliverable: "submit_plan", advice: "finish the plan, then call exit_plan_mode", tools: []string{
		"send_message", "get_messages", "consult_agent", "list_repos", "list_agents", "list_skills",
		"list_tickets", "get_ticket", "list_ticket_relations", "update_ticket", "comment_on_ticket",
		"close_ticket", "fail_ticket", "submit_output", "submit_plan", "exit_plan_mode",
	}},
	Review: {advice: "list_my_tools shows what a reviewer can call", tools: []string{
		"send_message", "get_messages", "consult_agent", "list_repos", "list_agents", "list_skills",
		"list_tickets", "get_ticket", "list_ticket_relations", "create_ticket", "update_ticket",
		"assign_ticket", "reassign_ticket", "add_ticket_collaborator", "comment_on_ticket", "close_ticket",
		"fail_ticket", "delegate_ticket", "ticket_pr_link", "ticket_relation", "submit_output",
		"start_ai_review", "add_review_node", "confirm_review_node", "resolve_review_node",
		"dismiss_review_node", "request_peer_review", "finalize_review", "publish_review_to_github",
		"dispatch_reviewers", "submit_reviewer_verdict", "set_cohort_summary", "add_review_diagram",
	}},
	Orchestrate: {deliverable: "propose_orchestration", advice: "have the work done through propose_orchestration", tools: []string{
		"send_message", "get_messages", "consult_agent", "list_repos", "list_agents", "list_skills",
		"list_tickets", "get_ticket", "propose_orchestration", "create_playbook", "run_playbook",
	}},
}

// Check refuses a tool that the mode does not allow.
func (m Mode) Check(tool string) error {
	mode, limited := restricted[m]
	if !limited || slices.Contains(everyMode, tool) || slices.Contains(mode.tools, tool) {
		return nil
	}
	return ErrMode.Withf("%s is not available in %s mode; %s", tool, m, mode.advice)
}

// Deliverable is the tool that the mode exists for, if there is one.
func (m Mode) Deliverable() string { return restricted[m].deliverable }

// Writes reports whether runs in the mode may change the working copies.
func (m Mode) Writes() bool { return restricted[m].tools == nil }
