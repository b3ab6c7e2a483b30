package approval

import (
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
)

// Exit asks to leave plan mode.
type Exit struct {
	AgentID id.Agent `json:"agent_id" as:"actor"`
	Summary string   `json:"summary,omitempty" jsonschema:"The plan, for the person who decides."`
	SpaceID id.Space `json:"space_id,omitempty"`
}

// ExitID names the nth request of a conversation in a space's present stay in
// plan mode. So concurrent calls open the same approval, and none outlives its stay.
func ExitID(s space.Space, in id.Conversation, n int) ID {
	return id.Derive[ID](string(in), strconv.Itoa(s.ModeChanges), strconv.Itoa(n))
}

// Request returns the request that the call opens.
func (c Exit) Request(s space.Space, in id.Conversation) (Request, error) {
	summary := strings.TrimSpace(c.Summary)
	return Request{Title: "Leave plan mode in " + s.Name, Kind: PlanExit, Description: summary, Conversation: in}, es.Fit("summary", summary, maxText)
}
