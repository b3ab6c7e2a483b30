// Package blocks is the document format of artifacts: it judges the blocks that
// an agent sends, stores them, and renders them as plain text.
package blocks

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Format marks a revision's content as a block document.
const Format = "blocks@1"

// Limits of a document.
const (
	maxBlocks = 200
	maxBytes  = 1 << 20
)

// Block is one part of a document. Which fields are set depends on Type.
type Block struct {
	ID    string `json:"id,omitempty"`
	Type  string `json:"type"`
	Title string `json:"title,omitempty"`

	Text string `json:"text,omitempty"`

	Columns []Column   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`

	ChartKind string   `json:"chartKind,omitempty"`
	Series    []Series `json:"series,omitempty"`
	XLabel    string   `json:"xLabel,omitempty"`
	YLabel    string   `json:"yLabel,omitempty"`

	Source string `json:"source,omitempty"`

	Code      string `json:"code,omitempty"`
	Language  string `json:"language,omitempty"`
	LineStart int    `json:"lineStart,omitempty"`

	JSON json.RawMessage `json:"json,omitempty"`
}

// Column heads a column of a table.
type Column struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	Align string `json:"align,omitempty"`
}

// Series is one line, pie or set of bars.
type Series struct {
	Label  string  `json:"label"`
	Points []Point `json:"points"`
}

// Point is one value of a series.
type Point struct {
	X string  `json:"x"`
	Y float64 `json:"y"`
}

type document struct {
	Format string  `json:"format"`
	Blocks []Block `json:"blocks"`
}

// Encode returns the content of a revision that holds the blocks.
func Encode(all []Block) ([]byte, error) {
	content, err := es.Marshal(document{Format, all})
	if err == nil && (len(content) > maxBytes || len(all) > maxBlocks) {
		return nil, es.ErrTooLarge.Withf("the document has %d blocks in %d bytes, and the limits are %d and %d; split it", len(all), len(content), maxBlocks, maxBytes)
	}
	return content, err
}

// Decode returns the blocks in a revision's content, if it is a block document.
func Decode(content []byte) ([]Block, bool) {
	var d document
	if len(content) > maxBytes || json.Unmarshal(content, &d) != nil || d.Format != Format || d.Blocks == nil || len(d.Blocks) > maxBlocks {
		return nil, false
	}
	return d.Blocks, true
}

// Plain renders a block as text.
func (b Block) Plain() string {
	var lines []string
	if b.Title != "" {
		lines = append(lines, b.Title)
	}
	switch b.Type {
	case "markdown":
		lines = append(lines, b.Text)
	case "mermaid":
		lines = append(lines, "```mermaid", b.Source, "```")
	case "code":
		lines = append(lines, "```"+b.Language, b.Code, "```")
	case "data":
		lines = append(lines, string(b.JSON))
	case "table":
		var labels []string
		for _, c := range b.Columns {
			labels = append(labels, c.Label)
		}
		for _, row := range append([][]string{labels}, b.Rows...) {
			lines = append(lines, strings.Join(row, " | "))
		}
	case "chart":
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s chart %s %s", b.ChartKind, b.XLabel, b.YLabel)))
		for _, s := range b.Series {
			var points []string
			for _, p := range s.Points {
				points = append(points, fmt.Sprintf("%s=%v", p.X, p.Y))
			}
			lines = append(lines, strings.TrimPrefix(s.Label+": "+strings.Join(points, ", "), ": "))
		}
	}
	return strings.Join(lines, "\n")
}

// Outline renders blocks under their ids, in a form whose lines diff well.
func Outline(all []Block) string {
	var out strings.Builder
	for _, b := range all {
		fmt.Fprintf(&out, "[%s %s]\n%s\n", b.ID, b.Type, b.Plain())
	}
	return out.String()
}
