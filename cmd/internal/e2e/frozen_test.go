package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
	"github.com/wardroom-mcp/wardroom/eventstore/seal"
	"github.com/wardroom-mcp/wardroom/eventstore/snapshot"
	"github.com/wardroom-mcp/wardroom/mcpapi/audit"
)

// frozen is a line of testdata/frozen/KIND.jsonl: an event as some release
// stored it, and what that release made of it. Lines are never changed.
type frozen struct {
	Record es.Record `json:"record"`
	Digest string    `json:"digest"`
	// Decoded is the event as it was read, and State the aggregate after the
	// file's first line and this one. Later releases may add members to both.
	// An event that cannot follow the first line alone has no State.
	Decoded json.RawMessage `json:"decoded"`
	State   json.RawMessage `json:"state,omitempty"`
}

var frozenTime = time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC)

func frozenReplay(t *testing.T, a commands.Aggregate, earlier []frozen, r es.Record) (f frozen) {
	i := slices.IndexFunc(a.Events, func(e es.Typed) bool { return e.EventType() == r.Type })
	require.GreaterOrEqual(t, i, 0, "%s has left the %s catalog, and logs still hold it", r.Type, a.Kind)
	digest, err := seal.Digest(r)
	require.NoError(t, err)
	fold := a.Fold()
	event, err := fold.Decode(r)
	require.NoError(t, err)
	f = frozen{Record: r, Digest: digest.String(), Decoded: frozenJSON(t, event)}
	defer func() { _ = recover() }()
	if len(earlier) > 0 {
		require.NoError(t, fold.Apply(earlier[0].Record))
	}
	require.NoError(t, fold.Apply(r))
	f.State = frozenJSON(t, audit.Plain(fold.State))
	snapshots := &snapshot.Store{Root: t.TempDir()}
	require.NoError(t, snapshots.Reset(0))
	require.NoError(t, snapshots.Current().Save(r.Stream, fold.State), "a snapshot after %s", r.Type)
	return f
}

func frozenJSON(t *testing.T, value any) json.RawMessage {
	encoded, err := es.Marshal(value)
	require.NoError(t, err)
	return encoded
}

// frozenWithin reports whether all that was there is still there.
func frozenWithin(was, is gjson.Result) bool {
	if was.Type != gjson.JSON || was.IsArray() && len(was.Array()) != len(is.Array()) {
		return was.Raw == is.Raw
	}
	same := is.Type == gjson.JSON
	was.ForEach(func(key, value gjson.Result) bool {
		same = same && frozenWithin(value, is.Get(gjson.Escape(key.String())))
		return same
	})
	return same
}

// frozenFill gives every field a value. Ids of one kind are equal, so that events fit together.
func frozenFill(v reflect.Value, name string, depth int) {
	switch example := v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(frozenTime))
		return
	case json.RawMessage:
		v.SetBytes([]byte(`{"any":"JSON"}`))
		return
	case es.Blob:
		v.SetString(string(es.NameBlob(nil, []byte(name))))
		return
	case ticket.Status: // a type that refuses other values, and has no Enum, needs a case here
		name = string(ticket.Open)
	case interface{ Prefix() string }:
		if v.Kind() == reflect.String {
			name = example.Prefix() + "_000000000001"
		}
	case interface{ Enum() []string }:
		if v.Kind() == reflect.String {
			name = example.Enum()[0]
		}
	}
	switch {
	case depth > 8:
	case v.Kind() == reflect.String:
		v.SetString(name)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		frozenFill(v.Elem(), name, depth+1)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		frozenFill(v.Index(0), name, depth+1)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		frozenFill(key, "key", depth+1)
		frozenFill(value, name, depth+1)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Struct:
		for name, f := range redact.Members(v.Type()) {
			if field, err := v.FieldByIndexErr(f.Index); err == nil {
				frozenFill(field, name, depth+1)
			}
		}
	}
}

func frozenExample(t *testing.T, kind string, event es.Typed) es.Record {
	filled := reflect.New(reflect.TypeOf(event)).Elem()
	frozenFill(filled, "", 0)
	r := es.Record{Data: frozenJSON(t, filled.Interface())}
	frozenFill(reflect.ValueOf(&r.Meta).Elem(), "", 0)
	r.Type, r.Schema, r.Stream = event.EventType(), es.SchemaOf(event), es.StreamName(r.Workspace, kind, "key")
	return r
}

func TestGeneratedFrozenLog(t *testing.T) {
	files, err := filepath.Glob("testdata/frozen/*.jsonl")
	require.NoError(t, err)
	for _, a := range app.Aggregates() {
		path := "testdata/frozen/" + a.Kind + ".jsonl"
		files = slices.DeleteFunc(files, func(file string) bool { return file == path })
		content, _ := os.ReadFile(path)
		var lines []frozen
		for line := range bytes.Lines(content) {
			var was frozen
			require.NoError(t, json.Unmarshal(line, &was), path)
			is := frozenReplay(t, a, lines, was.Record)
			require.Equal(t, was.Digest, is.Digest, "%s no longer has the digest that was sealed", was.Record.Type)
			for _, pair := range [][2]json.RawMessage{{was.Decoded, is.Decoded}, {was.State, is.State}} {
				require.True(t, pair[0] == nil || frozenWithin(gjson.ParseBytes(pair[0]), gjson.ParseBytes(pair[1])),
					"%s in %s replays differently:\nwas %s\nis  %s", was.Record.Type, path, pair[0], pair[1])
			}
			lines = append(lines, was)
		}
		for _, event := range a.Events {
			if !slices.ContainsFunc(lines, func(f frozen) bool {
				return f.Record.Type == event.EventType() && f.Record.Schema == es.SchemaOf(event)
			}) {
				added := frozenReplay(t, a, lines, frozenExample(t, a.Kind, event))
				lines, content = append(lines, added), append(append(content, frozenJSON(t, added)...), '\n')
			}
		}
		golden(t, path, string(content))
	}
	require.Empty(t, files, "these aggregates are gone, and logs still hold their events")
}

func TestGeneratedEventCatalogue(t *testing.T) {
	for _, a := range app.Aggregates() {
		page := fmt.Sprintf("%s# Events: %s\n\nIn streams named `WORKSPACE/%[2]s/KEY`. [The audit trail](../audit.md) describes the envelope.\n", notice, a.Kind)
		for _, event := range a.Events {
			page += fmt.Sprintf("\n## %s\n\nSchema version %d.\n", event.EventType(), es.SchemaOf(event))
			if rows := catalogueRows("", reflect.TypeOf(event), true, nil); rows != "" {
				page += "\n| Field | Type | Can be redacted |\n|---|---|---|\n" + rows
			}
		}
		golden(t, "../../../docs/events/"+a.Kind+".md", page)
	}
}

func catalogueRows(path string, t reflect.Type, text bool, within []reflect.Type) (rows string) {
	kind := map[reflect.Type]string{reflect.TypeFor[string](): "text", reflect.TypeFor[json.RawMessage](): "any JSON", reflect.TypeFor[es.Blob](): "blob"}[t]
	text = text && (kind != "" || slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Struct}, t.Kind()))
	switch {
	case kind != "":
	case t == reflect.TypeFor[time.Time]():
		kind, text = "time", false
	case slices.Contains(within, t):
		kind = "the same as its parent"
	case t.Kind() == reflect.Pointer:
		return catalogueRows(path, t.Elem(), text, within)
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return catalogueRows(path+".N", t.Elem(), text, within)
	case t.Kind() == reflect.Map:
		return catalogueRows(path+".KEY", t.Elem(), text, within)
	case t.Kind() == reflect.Struct:
		for name, f := range redact.Members(t) {
			rows += catalogueRows(path+"."+name, f.Type, text && f.Tag.Get("audit") != "keep", append(within, t))
		}
		return rows
	default:
		kind = strings.TrimRight(t.Kind().String(), "0123456789")
		switch example := reflect.Zero(t).Interface().(type) {
		case interface{ Prefix() string }:
			kind = "id"
		case interface{ Enum() []string }:
			if t.Kind() == reflect.String {
				kind = "one of " + strings.Join(example.Enum(), ", ")
			}
		}
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", path[1:], kind, map[bool]string{true: "yes"}[text])
}
