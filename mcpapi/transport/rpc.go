package transport

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

func (t *Transport) postRPC(c echo.Context, who gate.Identity) error {
	body, answered, err := readBody(c)
	if answered {
		return err
	}
	var m message[json.RawMessage]
	if err := json.Unmarshal(body, &m); err != nil || m.Method == "" {
		return malformed(c, err)
	}
	var result mcpapi.Result
	if m.Method == "rpc.discover" && who.IsPerson() {
		result, err = mcpapi.NewResult(t.discover())
	} else {
		result, err = t.gate.Operate(c.Request().Context(), who, m.Method, m.Params)
	}
	if !who.IsPerson() {
		return replyError(c, http.StatusForbidden, m.ID, wireError(err))
	}
	if unknown, ok := errors.AsType[*mcpapi.UnknownError](err); ok {
		e := methodNotFound(m.Method)
		e.Message += "; try " + strings.Join(append(unknown.Near, "rpc.discover"), ", ")
		return replyFailure(c, m.ID, e)
	}
	if err != nil {
		return replyFailure(c, m.ID, wireError(err))
	}
	return reply(c, m.ID, result.JSON)
}

// The parts of an OpenRPC document that we fill.
type (
	openRPC struct {
		Version string `json:"openrpc"`
		Info    struct {
			Title   string `json:"title"`
			Version string `json:"version"`
		} `json:"info"`
		Methods []rpcMethod `json:"methods"`
	}
	rpcMethod struct {
		Name           string       `json:"name"`
		Summary        string       `json:"summary"`
		ParamStructure string       `json:"paramStructure"`
		Params         []rpcContent `json:"params"`
		Result         rpcContent   `json:"result"`
	}
	rpcContent struct {
		Name     string       `json:"name"`
		Required bool         `json:"required,omitempty"`
		Schema   *args.Schema `json:"schema"`
	}
)

func (t *Transport) discover() openRPC {
	document := openRPC{Version: "1.3.2"}
	document.Info.Title, document.Info.Version = "Wardroom operator API", t.version
	for _, tool := range t.gate.Methods.Listing().Tools {
		method := rpcMethod{tool.Name, tool.Description, "by-name", []rpcContent{}, rpcContent{Name: "result", Schema: &args.Schema{Type: "object"}}}
		// OpenRPC wants the required parameters first.
		for _, required := range []bool{true, false} {
			for _, p := range tool.Parameters().Properties {
				if p.Required == required {
					method.Params = append(method.Params, rpcContent{p.Name, p.Required, p.Schema})
				}
			}
		}
		document.Methods = append(document.Methods, method)
	}
	return document
}
