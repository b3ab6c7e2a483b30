package approver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

// question is a pending confirmation.
type question struct {
	ID        string
	Workspace string `json:"workspace_id"`
	Space     string `json:"space_id"`
	Caller    struct {
		Role       string
		Name       string
		Credential string `json:"credential_id"`
		Agent      string `json:"agent_id"`
	}
	AgentName string `json:"agent_name"`
	Tool      string
	Arguments json.RawMessage
	Severity  string
	Reason    string
}

// abridged reports whether the list left the arguments out for their size.
func (q *question) abridged() bool { return len(q.Arguments) == 0 || string(q.Arguments) == "null" }

func (q *question) who() string {
	agent, token := cmp.Or(q.AgentName, q.Caller.Agent), cmp.Or(q.Caller.Name, q.Caller.Credential, "anonymous")
	switch {
	case agent == "":
		return fmt.Sprintf("%s (%s)", token, q.Caller.Role)
	case q.Caller.Role == "agent", q.Caller.Role == "run":
		return fmt.Sprintf("%s (%s)", agent, q.Caller.Role)
	}
	return fmt.Sprintf("%s (%s, for %s)", token, q.Caller.Role, agent)
}

func (q *question) show(w io.Writer, others int) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "\nConfirmation %s", terminal.Line(q.ID))
	if others > 0 {
		fmt.Fprintf(&text, " (%d more waiting)", others)
	}
	text.WriteByte('\n')
	for _, field := range [][2]string{
		{"caller", q.who()}, {"workspace", q.Workspace}, {"space", q.Space},
		{"tool", q.Tool}, {"severity", q.Severity}, {"reason", q.Reason},
	} {
		if field[1] != "" {
			fmt.Fprintf(&text, "  %-10s %s\n", field[0], terminal.Line(field[1]))
		}
	}
	// As JSON, an argument cannot start a line and pose as part of the prompt.
	text.WriteString("  arguments  ")
	_ = json.Indent(&text, q.Arguments, "  ", "  ") // it was decoded, so it is valid
	text.WriteByte('\n')
	q.prompt(&text)
	_, _ = w.Write(text.Bytes()) // in one piece, so that no log line splits it
}

// prompt repeats what matters, since long arguments push the rest off the screen.
func (q *question) prompt(w io.Writer) {
	tool := q.Tool
	if q.Severity == "destructive" {
		tool += " (DESTRUCTIVE)"
	}
	fmt.Fprintf(w, "Let %s run %s? [y]es, [n]o, [a]lways: ", terminal.Line(q.who()), terminal.Line(tool))
}

// answer is the input of confirmation.answer.
type answer struct {
	ID          string `json:"id"`
	Approve     bool   `json:"approve"`
	Remember    bool   `json:"remember,omitempty"`
	RememberFor string `json:"remember_for,omitempty"`
}

func parseAnswer(id, text string) (answer, bool) {
	word, span, _ := strings.Cut(strings.ToLower(strings.Join(strings.Fields(text), " ")), " ")
	switch word {
	case "y", "yes":
		return answer{ID: id, Approve: true}, span == ""
	case "n", "no":
		return answer{ID: id}, span == ""
	case "a", "always":
		duration, _ := time.ParseDuration(span)
		return answer{ID: id, Approve: true, Remember: span == "", RememberFor: span}, span == "" || duration > 0
	}
	return answer{}, false
}

func (a answer) outcome() string {
	switch {
	case a.RememberFor != "":
		return "Approved. This caller may run this tool, with any arguments, for " + a.RememberFor + "."
	case a.Remember:
		return "Approved. This caller may run this tool, with any arguments, from now on. To undo: " +
			terminal.Line(terminal.Shell("wardroom", "confirmation", "forget", a.ID))
	case a.Approve:
		return "Approved."
	}
	return "Refused."
}
