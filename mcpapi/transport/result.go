package transport

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// maxOutput is the last defence. Tools page their results well below it.
const maxOutput = 1 << 20

// toolResult is what a call answers. Some clients
// show a model only the text and others only the structure, so each is complete.
type toolResult struct {
	text       string
	structured json.RawMessage
	images     []mcpapi.Image
	isError    bool
}

// newToolResult makes a refusal a result, which a model gets to read.
func newToolResult(result mcpapi.Result, err error) (toolResult, error) {
	if refusal, ok := es.AsRefusal(err); ok {
		return toolResult{text: refusal.Text(), isError: true}, nil
	}
	if err != nil {
		return toolResult{}, err
	}
	r := toolResult{text: cmp.Or(result.Text, string(result.JSON)), structured: result.JSON}
	if len(r.text) > maxOutput {
		r.structured = cut(r.text)
		r.text = string(r.structured)
	}
	room := maxOutput - len(r.text)
	for _, image := range result.Images {
		if size := base64.StdEncoding.EncodedLen(len(image.Data)); size <= room {
			r.images, room = append(r.images, image), room-size
		}
	}
	return r, nil
}

// cut says that a result was too long, and stays valid JSON.
func cut(text string) json.RawMessage {
	encoded, _ := es.Marshal(struct { // only strings
		Truncated bool   `json:"truncated"`
		Note      string `json:"note"`
		Start     string `json:"start"`
	}{
		true,
		fmt.Sprintf("The result has %d bytes and the limit is %d, so only its start is shown. Ask for less.", len(text), maxOutput),
		strings.ToValidUTF8(text[:32<<10], ""),
	})
	return encoded
}

func (r toolResult) encode() []byte {
	text, _ := es.Marshal(r.text) // a string always encodes
	out := make([]byte, 0, len(text)+len(r.structured)+96)
	out = append(append(append(out, `{"content":[{"type":"text","text":`...), text...), '}')
	for _, image := range r.images {
		out = fmt.Appendf(out, `,{"type":"image","mimeType":%q,"data":"%s"}`, image.MIMEType, base64.StdEncoding.EncodeToString(image.Data))
	}
	if r.isError {
		return append(out, `],"isError":true}`...)
	}
	return append(append(append(out, `],"structuredContent":`...), r.structured...), `,"isError":false}`...)
}
