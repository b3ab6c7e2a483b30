package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// JSON prints a value indented.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Columns prints rows of cells aligned.
func Columns(w io.Writer, rows [][]string) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell)
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	return aligned.Flush()
}

// Fields prints a record, one member a line, with nothing cut. Further lines of a
// text are indented, so that they cannot pass for a member.
func Fields(w io.Writer, r Record) error {
	var rows [][]string
	for _, f := range r {
		name := f.Name
		for line := range strings.Lines(cell(f.Value)) {
			rows, name = append(rows, []string{name, strings.TrimSuffix(line, "\n")}), ""
		}
	}
	return Columns(w, rows)
}

// Table prints records, leaving out the columns that are empty in all of them.
// Cells are cut at width characters, unless that is 0.
func Table(w io.Writer, records []Record, width int) error {
	var names, header []string
	for _, r := range records {
		for _, f := range r {
			if !slices.Contains(names, f.Name) && slices.ContainsFunc(records, func(r Record) bool { return cell(r.Get(f.Name)) != empty }) {
				names, header = append(names, f.Name), append(header, strings.ToUpper(f.Name))
			}
		}
	}
	rows := [][]string{header}
	for _, r := range records {
		row := make([]string, len(names))
		for i, name := range names {
			row[i] = cut(cell(r.Get(name)), width)
		}
		rows = append(rows, row)
	}
	return Columns(w, rows)
}

const empty = "-"

func cell(raw json.RawMessage) string {
	var text string
	var texts []string
	switch {
	case raw == nil, string(raw) == "{}":
	case json.Unmarshal(raw, &text) == nil:
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			text = at.Format(time.RFC3339) // without the fraction
		}
	case json.Unmarshal(raw, &texts) == nil:
		text = strings.Join(texts, ", ")
	default:
		text = string(raw)
	}
	if text == "" {
		return empty
	}
	return text
}

func cut(text string, width int) string {
	if runes := []rune(text); width > 0 && len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
