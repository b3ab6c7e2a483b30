package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console/draw"
	"github.com/wardroom-mcp/wardroom/cmd/internal/console/markup"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

var functions template.FuncMap

// The functions render templates, so a plain initialiser would be a cycle.
func init() {
	functions = template.FuncMap{
		"asset":    asset,
		"text":     text,
		"words":    words,
		"list":     func(items ...any) []any { return items },
		"join":     func(items []string) string { return strings.Join(items, ", ") },
		"initial":  func(name string) string { return fmt.Sprintf("%.1s", strings.ToUpper(name)) },
		"hue":      hue,
		"ago":      ago,
		"exact":    func(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) },
		"dollars":  dollars,
		"percent":  func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"options":  options,
		"statuses": func() []ticket.Status { return ticket.Statuses },
		"args":     arguments,
		"members":  members,
		"visible":  visible,
		"value":    func(n *int64) int64 { return *cmp.Or(n, new(int64)) },
		"count":    count,
		"sentence": sentence,
		"shown":    func(value any) string { return visible(uncolouredJSON(text(value))) },
		"writer":   writer,

		"markdown": func(source any) template.HTML { return markup.Markdown(uncoloured(text(source))) },
		"code": func(source, language string, first int) template.HTML {
			return markup.Code(uncoloured(source), language, first)
		},
		"diff":    markup.Diff,
		"patch":   markup.ParsePatch,
		"mermaid": markup.Mermaid,
		"chart":   draw.Chart,

		"planGraph":     planGraph,
		"proposalGraph": proposalGraph,
		"runGraph":      runGraph,
		"diagram":       diagram,
	}
}

// text prints a value, what it points to, or nothing for nil.
func text(value any) string {
	if v := reflect.Indirect(reflect.ValueOf(value)); v.IsValid() {
		return fmt.Sprint(v.Interface())
	}
	return ""
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])|_`)

// words turns inProgress or in_progress into "In progress".
func words(name any) string {
	if slices.Contains([]string{"ceo", "qa", "pm"}, text(name)) {
		return strings.ToUpper(text(name))
	}
	spaced := []rune(strings.ToLower(wordStart.ReplaceAllString(text(name), "$1 $2")))
	return strings.ToUpper(string(spaced[:min(len(spaced), 1)])) + string(spaced[min(len(spaced), 1):])
}

// hue picks one of the stylesheet's six colours for a name.
func hue(name string) (n int) {
	for _, r := range name {
		n = (n*5 + int(r)) % 997
	}
	return n % 6
}

func ago(at time.Time) string {
	switch age := time.Since(at); {
	case age < time.Minute:
		return "now"
	case age < time.Hour:
		return fmt.Sprintf("%dm", int(age.Minutes()))
	case age < 24*time.Hour:
		return fmt.Sprintf("%dh", int(age.Hours()))
	case age < 300*24*time.Hour:
		return at.Format("Jan 2")
	}
	return at.Format("Jan 2006")
}

// dollars takes cents as any kind of number. An unknown cost is nil.
func dollars(cents any) string {
	amount := reflect.Indirect(reflect.ValueOf(cents))
	if !amount.IsValid() {
		return "–"
	}
	return fmt.Sprintf("$%.2f", amount.Convert(reflect.TypeFor[float64]()).Float()/100)
}

// options lists words, or records with an ID and a Name, for a select.
func options(list, selected any) (template.HTML, error) {
	type option struct {
		Value, Label string
		Selected     bool
	}
	var all []option
	for _, item := range reflect.ValueOf(list).Seq2() {
		o := option{Value: text(item.Interface()), Label: words(item.Interface())}
		if item.Kind() == reflect.Struct {
			o.Value, o.Label = item.FieldByName("ID").String(), item.FieldByName("Name").String()
		}
		o.Selected = o.Value == text(selected)
		all = append(all, o)
	}
	// Else the select would show its first option, as if that were the value.
	if value := text(selected); value != "" && !slices.ContainsFunc(all, func(o option) bool { return o.Selected }) {
		all = append(all, option{value, value, true})
	}
	return render("options", all)
}

// arguments encodes the fixed arguments of a form or a button.
func arguments(list ...any) (string, error) {
	object, err := pairs(list)
	if err != nil {
		return "", err
	}
	encoded, err := es.Marshal(object)
	return string(encoded), err
}

// visible spells out the characters that could hide or reorder what a person approves.
func visible(value any) string {
	var out strings.Builder
	_, _ = io.WriteString(terminal.Safe(&out), text(value)) // a Builder does not fail
	return out.String()
}

type member struct {
	Name, Text string
	Kind       gjson.Type
}

// Quoted reports whether the value is a string, and Blank whether it says nothing.
func (m member) Quoted() bool { return m.Kind == gjson.String }
func (m member) Blank() bool {
	if m.Kind == gjson.JSON {
		return !slices.ContainsFunc(members(json.RawMessage(m.Text)), func(inner member) bool { return !inner.Blank() })
	}
	return m.Text == "" || m.Text == "0001-01-01T00:00:00Z" || !m.Quoted() && slices.Contains([]string{"null", "false", "0"}, m.Text)
}

// members lists a value's JSON members as they were written, in order and with any repeats.
func members(value any) (all []member) {
	encoded, _ := es.Marshal(value) // it came from JSON, or is on its way there
	whole := gjson.ParseBytes(encoded)
	add := func(name, v gjson.Result) bool {
		m := member{name.String(), v.String(), v.Type}
		if !m.Quoted() {
			m.Text = v.Raw
		}
		if indented := new(bytes.Buffer); len(v.Raw) > 80 && v.Type == gjson.JSON && json.Indent(indented, []byte(v.Raw), "", "  ") == nil {
			m.Text = indented.String()
		}
		all = append(all, m)
		return true
	}
	if whole.Type != gjson.Null {
		whole.ForEach(add)
	}
	return all
}
