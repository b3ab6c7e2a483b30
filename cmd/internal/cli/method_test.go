package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

type widget struct {
	Class    string           `json:"class,omitempty" enum:"round,square"`
	Name     string           `json:"name"`
	Approve  bool             `json:"approve"`
	AgentID  string           `json:"agent_id,omitempty"`
	Members  []string         `json:"member_ids,omitempty"`
	Size     int              `json:"size,omitempty" default:"3"`
	Priority *ticket.Priority `json:"priority,omitempty"`
	Path     string           `json:"path,omitempty"`
	Settings json.RawMessage  `json:"settings,omitempty"`
}

// runWidget runs a generated command against a server that echoes its parameters.
func runWidget(t *testing.T, words ...string) (string, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct{ Params json.RawMessage }
		if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
			t.Error(err)
		}
		fmt.Fprintf(w, `{"result": {"got": %s}}`, call.Params)
	}))
	defer server.Close()
	t.Setenv("WARDROOM_URL", server.URL)
	t.Setenv("WARDROOM_TOKEN", "token")

	method := mcpapi.Command(func(_ context.Context, _ es.Caller, w widget) (widget, error) { return w, nil }, mcpapi.Spec{Name: "big_widget.make_one"})
	var out strings.Builder
	root := newRoot(&env{out: &out, err: &out}, []*mcpapi.Tool{&method})
	root.SetArgs(append([]string{"big-widget", "make-one"}, words...))
	err := root.Execute()
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "got")), err
}

func TestOnlyWhatWasGivenIsSent(t *testing.T) {
	here, _ := os.Getwd()
	for line, want := range map[string]string{
		`a --approve`:                                     `{"name":"a","approve":true}`,
		`a --approve --priority high`:                     `{"name":"a","approve":true,"priority":"high"}`,
		`round a --approve=false`:                         `{"class":"round","name":"a","approve":false}`,
		`round --name a --approve`:                        `{"class":"round","name":"a","approve":true}`,
		`5 --approve --workspace w --agent ada --size 0`:  `{"workspace_id":"w","name":"5","approve":true,"agent_id":"ada","size":0}`,
		`a --approve --workspace-id w --agent_id=`:        `{"workspace_id":"w","name":"a","approve":true,"agent_id":""}`,
		`a --approve --member x,y --member-ids ["z,z"]`:   `{"name":"a","approve":true,"member_ids":["x","y","z,z"]}`,
		`a --approve --member= --settings {"b":1}`:        `{"name":"a","approve":true,"member_ids":[],"settings":{"b":1}}`,
		`a --approve --path src --idempotency-key repeat`: `{"name":"a","approve":true,"path":"` + here + `/src","idempotency_key":"repeat"}`,
	} {
		if got, err := runWidget(t, strings.Fields(line)...); err != nil || got != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", line, got, err, want)
		}
	}
}

func TestAWrongCommandLineSaysWhatIsWrong(t *testing.T) {
	for line, want := range map[string]string{
		`--approve`:                  "NAME is missing",
		`a`:                          "give --approve or --approve=false",
		`round a --approve false`:    `unexpected argument "false"`,
		`a --approve --size 5x`:      "must be a number",
		`a --approve --settings {no`: "must be JSON",
		`a --approve --colour red`:   "unknown flag: --colour; see `wardroom big-widget make-one --help`",
	} {
		if _, err := runWidget(t, strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestHelpGivesChoicesAndDefaults(t *testing.T) {
	help, err := runWidget(t, "--help")
	for _, want := range []string{"make-one [CLASS] NAME --approve[=false]", "One of: round, square.", "(default 3)"} {
		if err != nil || !strings.Contains(help, want) {
			t.Errorf("the help lacks %q (%v):\n%s", want, err, help)
		}
	}
}

func TestEveryMethodHasItsCommand(t *testing.T) {
	_, methods := app.Catalog()
	root := newRoot(&env{}, methods.Listing().Tools)
	for _, method := range methods.Listing().Tools {
		if plumbing[method.Name] {
			continue
		}
		c, rest, err := root.Find(strings.Split(dashed(method.Name), "."))
		if err != nil || len(rest) > 0 {
			t.Errorf("%s has no command", method.Name)
			continue
		}
		for _, shared := range []string{"data", "json"} {
			if c.LocalNonPersistentFlags().Lookup(shared) != nil {
				t.Errorf("a parameter of %s hides --%s; rename it", method.Name, shared)
			}
		}
	}
}

func TestAHandWrittenCommandReplacesAGeneratedOne(t *testing.T) {
	_, methods := app.Catalog()
	root := newRoot(&env{}, methods.Listing().Tools)
	mine := &cobra.Command{Use: "list"}
	place(root, "agent", mine)
	if found, _, _ := root.Find([]string{"agent", "list"}); found != mine {
		t.Error("the generated command is still there")
	}
}
