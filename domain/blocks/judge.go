package blocks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Draft is a block as it was sent. It accepts any value, so that one bad block
// does not fail the call. Its fields are there only for the schema.
type Draft struct {
	Type string `json:"type" enum:"markdown,table,chart,mermaid,code,data"`
	ID   string `json:"id,omitempty"`

	raw json.RawMessage
}

func (d *Draft) UnmarshalJSON(raw []byte) error {
	d.raw = bytes.Clone(raw)
	return nil
}

func (d Draft) MarshalJSON() ([]byte, error) { return d.raw.MarshalJSON() }

// Judged is what became of the drafts of one call.
type Judged struct {
	Blocks           []Block
	Warnings, Errors []string
	// inputs has each block's index among the drafts.
	inputs []int
}

// Of wraps blocks that the server made itself.
func Of(all ...Block) Judged {
	j := Judged{Blocks: all}
	for i := range all {
		j.inputs = append(j.inputs, i)
	}
	return j
}

// Judge keeps the sound blocks and reports the others. It refuses only if none is left.
func Judge(drafts []Draft) (Judged, error) {
	var j Judged
	for i, d := range drafts {
		b, warning, err := d.judge()
		if err != nil {
			j.Errors = append(j.Errors, fmt.Sprintf("blocks[%d]: %s", i, err))
			continue
		}
		if warning != "" {
			j.Warnings = append(j.Warnings, fmt.Sprintf("blocks[%d]: %s", i, warning))
		}
		j.Blocks, j.inputs = append(j.Blocks, b), append(j.inputs, i)
	}
	if len(j.Blocks) == 0 {
		return j, es.ErrInvalid.Withf("%s", strings.Join(append([]string{"blocks holds no usable block"}, j.Errors...), "; "))
	}
	return j, nil
}

// scalar is text that may also be sent as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	switch raw[0] {
	case '"', 'n':
		return json.Unmarshal(raw, (*string)(s))
	case '{', '[':
		return fmt.Errorf("text is wanted in place of %.40s", raw)
	}
	*s = scalar(raw)
	return nil
}

func (s scalar) word() string { return strings.ToLower(strings.TrimSpace(string(s))) }

// read decodes a part of a block, and names it if it has the wrong shape.
func read(name string, raw json.RawMessage, into any) error {
	err := json.Unmarshal(raw, into)
	if shape, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong shape: an unexpected %s", cmp.Or(shape.Field, name), shape.Value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (d Draft) judge() (b Block, warning string, err error) {
	var head struct {
		Type scalar
		ID   json.RawMessage
	}
	if err := read("the block", d.raw, &head); err != nil {
		return b, "", err
	}
	judge, known := judges[head.Type.word()]
	if !known {
		return b, "", fmt.Errorf("type must be markdown, table, chart, mermaid, code or data, not %.40q", head.Type)
	}
	b, warning, err = judge(d.raw)
	var key scalar
	_ = json.Unmarshal(head.ID, &key) // a block without a usable id is given one
	b.Type, b.ID = head.Type.word(), strings.TrimSpace(string(key))
	return b, warning, err
}

var judges = map[string]func(json.RawMessage) (b Block, warning string, err error){
	"markdown": markdown, "table": table, "chart": chart, "mermaid": mermaid, "code": code, "data": data,
}

func required(name string, s scalar) error {
	if s.word() == "" {
		return fmt.Errorf("%s must not be blank", name)
	}
	return nil
}

func markdown(raw json.RawMessage) (Block, string, error) {
	var in struct{ Text scalar }
	err := read("text", raw, &in)
	return Block{Text: string(in.Text)}, "", cmp.Or(err, required("text", in.Text))
}

func data(raw json.RawMessage) (Block, string, error) {
	var in struct{ JSON *json.RawMessage }
	if err := read("json", raw, &in); err != nil || in.JSON == nil {
		return Block{}, "", errors.New("json must be given, and not be null")
	}
	return Block{JSON: *in.JSON}, "", nil
}

func code(raw json.RawMessage) (Block, string, error) {
	var in struct{ Code, Language, Title, LineStart scalar }
	err := read("the block", raw, &in)
	b := Block{Code: string(in.Code), Language: string(in.Language), Title: string(in.Title)}
	if in.LineStart != "" {
		if b.LineStart, _ = strconv.Atoi(in.LineStart.word()); b.LineStart < 1 {
			return b, "", errors.New("lineStart must be a whole number from 1")
		}
	}
	return b, "", cmp.Or(err, required("code", in.Code))
}

var (
	// diagramType finds the first word after front matter and comments.
	diagramType = regexp.MustCompile(`^\s*(?s:---.*?\n\s*---\s*)?(?:(?s:%%\{.*?\}%%)\s*|%%.*\s*)*([\w-]*)`)
	drawable    = strings.Fields("flowchart flowchart-elk graph statediagram statediagram-v2 classdiagram classdiagram-v2 erdiagram sequencediagram pie timeline gantt mindmap")
)

func mermaid(raw json.RawMessage) (_ Block, warning string, _ error) {
	var in struct{ Source scalar }
	err := read("source", raw, &in)
	if kind := diagramType.FindStringSubmatch(in.Source.word())[1]; !slices.Contains(drawable, kind) {
		warning = fmt.Sprintf("the diagram type %.40q cannot be drawn, and shows as its source", kind)
	}
	return Block{Source: string(in.Source)}, warning, cmp.Or(err, required("source", in.Source))
}

func table(raw json.RawMessage) (b Block, warning string, err error) {
	var in struct {
		Columns []struct{ Key, Label, Align scalar } `json:"columns"`
		Rows    []json.RawMessage                    `json:"rows"`
	}
	if err := read("columns", raw, &in); err != nil {
		return b, "", err
	}
	if len(in.Columns) == 0 || len(in.Rows) == 0 {
		return b, "", errors.New("a table needs columns and rows")
	}
	for i, c := range in.Columns {
		column := Column{strings.TrimSpace(string(c.Key)), strings.TrimSpace(string(c.Label)), c.Align.word()}
		if column.Key, column.Label = cmp.Or(column.Key, column.Label), cmp.Or(column.Label, column.Key); column.Key == "" {
			return b, "", fmt.Errorf("columns[%d] needs a key or a label", i)
		}
		if !slices.Contains([]string{"", "left", "center", "right"}, column.Align) {
			column.Align, warning = "", fmt.Sprintf("columns[%d].align is not left, center or right, and was ignored", i)
		}
		b.Columns = append(b.Columns, column)
	}
	for i, raw := range in.Rows {
		var cells []scalar
		if err := read(fmt.Sprintf("rows[%d]", i), raw, &cells); err != nil {
			return b, "", err
		}
		if len(cells) != len(b.Columns) {
			warning = fmt.Sprintf("rows[%d] has %d cells for %d columns", i, len(cells), len(b.Columns))
		}
		row := make([]string, len(cells))
		for c, cell := range cells {
			row[c] = string(cell)
		}
		b.Rows = append(b.Rows, row)
	}
	return b, warning, nil
}

func chart(raw json.RawMessage) (b Block, warning string, err error) {
	var in struct {
		ChartKind, Title, XLabel, YLabel scalar
		Series                           []struct {
			Label  scalar
			Points []struct{ X, Y scalar } `json:"points"`
		} `json:"series"`
	}
	if err := read("the block", raw, &in); err != nil {
		return b, "", err
	}
	b = Block{ChartKind: in.ChartKind.word(), Title: string(in.Title), XLabel: string(in.XLabel), YLabel: string(in.YLabel)}
	if !slices.Contains([]string{"bar", "line", "pie"}, b.ChartKind) {
		return b, "", fmt.Errorf("chartKind must be bar, line or pie, not %.40q", in.ChartKind)
	}
	if len(in.Series) == 0 {
		return b, "", errors.New("a chart needs series")
	}
	for i, s := range in.Series {
		if len(s.Points) == 0 {
			return b, "", fmt.Errorf("series[%d] has no points", i)
		}
		if len(in.Series) > 1 && s.Label.word() == "" {
			warning = fmt.Sprintf("series[%d] has no label to tell it from the others", i)
		}
		series := Series{Label: string(s.Label)}
		for p, point := range s.Points {
			y, err := strconv.ParseFloat(point.Y.word(), 64)
			if err != nil || math.IsNaN(y) || math.IsInf(y, 0) {
				return b, "", fmt.Errorf("series[%d].points[%d].y must be a finite number, not %.40q", i, p, point.Y)
			}
			series.Points = append(series.Points, Point{string(point.X), y})
		}
		b.Series = append(b.Series, series)
	}
	if b.ChartKind == "pie" && len(b.Series) > 1 {
		warning = "a pie shows only its first series"
	}
	return b, warning, nil
}
