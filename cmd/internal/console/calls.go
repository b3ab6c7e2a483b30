package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

const (
	maxBody = 4 << 20
	// pageBytes replaces a list's budget, which is set for a model's context.
	pageBytes = "1000000"
)

// isMethod tells an operator method, noun.verb, from a tool.
func isMethod(name string) bool { return strings.Contains(name, ".") }

func (v *visit) declared(name string) (*mcpapi.Tool, error) {
	if isMethod(name) {
		return v.console.Gate.Methods.Listing().Resolve(name)
	}
	return v.console.Gate.Tools.Listing().Resolve(name)
}

// call runs a method or a tool, in the page's workspace unless the arguments name one.
func (v *visit) call(name string, object args.Object) (mcpapi.Result, error) {
	if !v.Me.IsPerson() {
		return mcpapi.Result{}, gate.ErrNotOperator
	}
	if object[mcpapi.WorkspaceArg] == nil {
		object.SetText(mcpapi.WorkspaceArg, string(v.Workspace))
	}
	arguments, err := es.Marshal(object)
	if err != nil {
		return mcpapi.Result{}, err
	}
	if isMethod(name) {
		return v.console.Gate.Operate(v.ctx, v.Me, name, arguments)
	}
	return v.console.Gate.CallAsOperator(v.ctx, es.Caller{Actor: v.Me.Actor()}, name, arguments)
}

// pairs turns name, value, name, value into arguments.
func pairs(list []any) (object args.Object, err error) {
	object = args.Object{}
	for pair := range slices.Chunk(list, 2) {
		if object[text(pair[0])], err = es.Marshal(pair[1]); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// Ask returns the result of a query, as the struct that its handler returns.
func (v *visit) Ask(name string, arguments ...any) (any, error) {
	query, err := v.declared(name)
	if err != nil {
		return nil, err
	}
	if query.Mutates {
		return nil, fmt.Errorf("a page must change nothing, and %s does", name)
	}
	object, err := pairs(arguments)
	if err != nil {
		return nil, err
	}
	if _, budgeted := query.Input.Properties.Get("max_bytes"); budgeted {
		object["max_bytes"] = json.RawMessage(pageBytes)
	}
	result, err := v.call(name, object)
	return result.Value, err
}

// Maybe is Ask for something that need not exist.
func (v *visit) Maybe(name string, arguments ...any) (any, error) {
	result, err := v.Ask(name, arguments...)
	if errors.Is(err, es.ErrNotFound) {
		return nil, nil
	}
	return result, err
}

// ask is Ask for Go code.
func ask[T any](v *visit, name string, arguments ...any) (result T, err error) {
	value, err := v.Ask(name, arguments...)
	if err != nil {
		return result, err
	}
	return value.(T), nil
}

// Choices returns the values that an argument may take.
func (v *visit) Choices(name, argument string) ([]string, error) {
	declared, err := v.declared(name)
	if err != nil {
		return nil, err
	}
	if p, ok := declared.Input.Properties.Get(argument); ok {
		return p.Schema.Enum, nil
	}
	return nil, fmt.Errorf("%s has no argument %s", name, argument)
}

func (v *visit) body() (args.Object, error) {
	body, err := transport.ReadAll(v.request, maxBody)
	if err != nil {
		return nil, es.ErrTooLarge.Withf("the request was cut short, or is larger than %d bytes", maxBody)
	}
	return args.Parse(body)
}

// outcome answers a form. If the call has a template of its own name, that is shown in a dialog.
type outcome struct {
	Result json.RawMessage `json:"result"`
	Dialog template.HTML   `json:"dialog,omitempty"`
}

func (v *visit) act() error {
	object, err := v.body()
	if err != nil {
		return err
	}
	name := v.request.Param("name")
	declared, err := v.declared(name)
	if key := v.request.Request().Header.Get("Idempotency-Key"); err == nil && key != "" && declared.Keyed() {
		object.SetText(mcpapi.KeyArg, key)
	}
	result, err := v.call(name, object)
	if err != nil {
		return v.spoken(err, declared)
	}
	reply := outcome{Result: result.JSON}
	if templates().Lookup(name) != nil && result.Value != nil { // a repeated call's result has none
		if reply.Dialog, err = render(name, v.With(result.Value)); err != nil {
			return err
		}
	}
	return v.request.JSON(http.StatusOK, reply)
}
