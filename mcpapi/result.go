package mcpapi

import (
	"encoding/json"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Image is a picture in a result.
type Image struct {
	MIMEType string
	Data     []byte
}

// Result is a tool's answer.
type Result struct {
	// JSON is one object, complete by itself.
	JSON json.RawMessage
	// Value is what the handler returned, for a caller in this process. A replayed result has none.
	Value any
	// Text replaces JSON as the text that a model reads, if the handler's
	// result has a method PlainText() string.
	Text string
	// Images come from a method Images() []Image, and are never stored.
	Images []Image
	// Kept, from a method Kept() any, is stored under an idempotency key in
	// place of a result that holds what the log must not.
	Kept *Result
}

// NewResult encodes what a handler returned.
func NewResult(output any) (Result, error) {
	result, err := encode(output)
	if private, ok := output.(interface{ Kept() any }); ok && err == nil {
		result.Kept = &Result{}
		*result.Kept, err = encode(private.Kept())
	}
	return result, err
}

func encode(output any) (Result, error) {
	encoded, err := es.Marshal(output)
	result := Result{JSON: encoded, Value: output}
	if plain, ok := output.(interface{ PlainText() string }); ok {
		result.Text = plain.PlainText()
	}
	if pictures, ok := output.(interface{ Images() []Image }); ok {
		result.Images = pictures.Images()
	}
	return result, err
}

// Warn returns the result with warnings added to any that it has.
func (r Result) Warn(warnings []string) (Result, error) {
	if len(warnings) == 0 {
		return r, nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(r.JSON, &members); err != nil {
		return r, err
	}
	var own []string
	_ = json.Unmarshal(members["warnings"], &own) // mostly absent
	var err error
	if members["warnings"], err = es.Marshal(slices.Concat(own, warnings)); err != nil {
		return r, err
	}
	if r.Text != "" {
		for _, warning := range warnings {
			r.Text += "\nWarning: " + warning
		}
	}
	r.JSON, err = es.Marshal(members)
	return r, err
}
