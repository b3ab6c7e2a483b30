package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
)

const workspaceHelp = "The workspace, if there are several."

// parameter is one argument of a method, as a pflag.Value. It only turns text
// into JSON; judging the value is left to the server.
type parameter struct {
	args.Property
	flag string
	// value is nil until it is given.
	value json.RawMessage
	items []json.RawMessage
}

func (p *parameter) String() string { return string(p.value) }

func (p *parameter) Type() string {
	switch p.Schema.Type {
	case "boolean":
		return "bool"
	case "array":
		return "list"
	case "object":
		return "json"
	}
	return p.Schema.Type
}

func (p *parameter) Set(text string) (err error) {
	if p.Name == "path" && text != "" {
		// The server does not share this process's working folder.
		if text, err = filepath.Abs(text); err != nil {
			return err
		}
	}
	if p.Schema.Type != "array" {
		p.value, err = encode(p.Schema, text)
		return err
	}
	items, err := encodeItems(p.Schema.Items, text)
	if err != nil {
		return err
	}
	p.items = append(p.items, items...)
	p.value, err = es.Marshal(append([]json.RawMessage{}, p.items...))
	return err
}

func encode(schema *args.Schema, text string) (json.RawMessage, error) {
	switch schema.Type {
	case "string":
		return quote(text), nil
	case "boolean":
		on, err := strconv.ParseBool(text)
		if err != nil {
			return nil, errors.New("it must be true or false")
		}
		return es.Marshal(on)
	case "integer", "number":
		n, err := strconv.ParseFloat(text, 64)
		if err == nil {
			return es.Marshal(n)
		}
		if reflect.PointerTo(schema.GoType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
			return quote(text), nil // it has names too, as a priority does
		}
		return nil, errors.New("it must be a number")
	}
	document := []byte(text)
	if file, ok := strings.CutPrefix(text, "@"); ok {
		var err error
		if document, err = readFile(file); err != nil {
			return nil, err
		}
	}
	if err := json.Unmarshal(document, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it must be JSON, or @FILE holding JSON: %w", err)
	}
	return document, nil
}

// encodeItems reads a,b or a JSON list, whose items may then hold commas.
func encodeItems(item *args.Schema, text string) ([]json.RawMessage, error) {
	var items []json.RawMessage
	if text == "" || strings.HasPrefix(text, "[") && json.Unmarshal([]byte(text), &items) == nil {
		return items, nil
	}
	if item.Type == "object" || item.Type == "array" {
		document, err := encode(item, text)
		if err == nil && json.Unmarshal(document, &items) != nil {
			items = []json.RawMessage{document}
		}
		return items, err
	}
	for part := range strings.SplitSeq(text, ",") {
		value, err := encode(item, strings.TrimSpace(part))
		if err != nil {
			return nil, err
		}
		items = append(items, value)
	}
	return items, nil
}

func quote(text string) json.RawMessage {
	quoted, _ := es.Marshal(text) // a string always encodes
	return quoted
}

func (p *parameter) placeholder() string { return strings.ToUpper(p.flag) }

func (p *parameter) choices() []string {
	if p.Schema.Items != nil {
		return p.Schema.Items.Enum
	}
	return p.Schema.Enum
}

func (p *parameter) help() string {
	switch p.Name {
	case mcpapi.WorkspaceArg:
		return workspaceHelp
	case "limit":
		return "Stop after this many items."
	}
	// pflag would take a word in backquotes for the value's name.
	parts := []string{strings.ReplaceAll(p.Schema.Description, "`", "'")}
	if choices := p.choices(); choices != nil {
		parts = append(parts, "One of: "+strings.Join(choices, ", ")+".")
	}
	if p.Schema.Minimum != nil {
		parts = append(parts, fmt.Sprintf("From %.10g to %.10g.", *p.Schema.Minimum, *p.Schema.Maximum))
	}
	switch {
	case p.Schema.Type == "object", p.Schema.Items != nil && p.Schema.Items.Type == "object":
		parts = append(parts, "JSON, or @FILE.")
	case p.Schema.Type == "array":
		parts = append(parts, "Repeat it, or separate with commas.")
	}
	if p.Schema.Default != nil {
		parts = append(parts, fmt.Sprintf("(default %s)", p.Schema.Default))
	}
	if p.Required {
		parts = append(parts, "(required)")
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}
