package es

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// named was first stored with "title".
type named struct {
	Name string `json:"name"`
}

func (named) EventType() string         { return "Named" }
func (e named) Apply(s *string, _ Meta) { *s = e.Name }
func (named) SchemaVersion() int        { return 2 }
func (named) Upcast(_ int, data json.RawMessage) (json.RawMessage, error) {
	return bytes.Replace(data, []byte(`"title"`), []byte(`"name"`), 1), nil
}

func TestOldShapesAreUpcastAndNewerOnesRefused(t *testing.T) {
	catalog := NewCatalog[string]("thing", named{})
	record, err := catalog.Encode(named{"<a>"})
	require.NoError(t, err)
	require.Equal(t, Record{Meta{Type: "Named", Schema: 2}, json.RawMessage(`{"name":"<a>"}`)}, record)

	event, err := catalog.Decode(Record{Meta{Type: "Named", Schema: 1}, json.RawMessage(`{"title":"old"}`)})
	require.NoError(t, err)
	require.Equal(t, named{"old"}, event)

	_, err = catalog.Decode(Record{Meta{Type: "Named", Schema: 3}, record.Data})
	require.ErrorContains(t, err, "version 3")
	_, err = catalog.Decode(Record{Meta{Type: "Other", Schema: 1}, record.Data})
	require.ErrorContains(t, err, "unknown event Other")
	_, err = NewCatalog[string]("thing").Encode(named{})
	require.ErrorContains(t, err, "not in the thing catalog")
}
