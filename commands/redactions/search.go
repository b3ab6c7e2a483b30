package redactions

import (
	"context"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
)

// findings are where one workspace holds a text.
type findings struct {
	edits
	unreached []Place
	// kept says why each blob that cannot be rewritten cannot.
	kept map[es.Blob]string
	// unstored are the runs that have started, and whose log is in no blob.
	unstored map[id.Run]bool
	// argsHashes and correlations are those of the events that hold the text.
	argsHashes, correlations map[string]bool
	changed                  map[string]bool
}

// search reads every blob and event of the caller's workspace, or with none of all.
func (h *Handlers) search(ctx context.Context, by es.Caller, text *redact.Finder) (map[id.Workspace]*findings, error) {
	all := map[id.Workspace]*findings{}
	in := func(w id.Workspace) *findings {
		if all[w] == nil {
			all[w] = &findings{
				edits: edits{text: text}, kept: map[es.Blob]string{}, unstored: map[id.Run]bool{},
				argsHashes: map[string]bool{}, correlations: map[string]bool{}, changed: map[string]bool{},
			}
		}
		return all[w]
	}
	h.kernel.Settle() // a call's outcome may repeat the text
	if err := h.kernel.EachBlob(ctx, by, func(w id.Workspace, name es.Blob, body []byte) { in(w).considerBlob(name, body) }); err != nil {
		return nil, err
	}
	// The head comes after the blobs, so that every event that names one of them is read.
	head, err := h.store.Head(ctx)
	if err != nil {
		return nil, err
	}
	shapes := h.kernel.Shapes()
	for _, pass := range []func(*findings, es.Record, redact.Shapes){(*findings).consider, (*findings).considerDigests} {
		err := eventstore.Each(ctx, h.store, head, func(r es.Record) error {
			if by.Workspace == "" || r.Workspace == by.Workspace {
				pass(in(r.Workspace), r, shapes)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (f *findings) considerBlob(name es.Blob, body []byte) {
	if !redact.IsText(body) {
		if f.text.In(string(body)) {
			f.kept[name] = "its blob is not text, and would break if rewritten; event.redact empties it"
		}
		return
	}
	if f.text.Encoded(body) {
		f.kept[name] = "its blob holds the text in base64, as a skill's files are kept; event.redact empties it"
	} else if _, held := f.text.Scrub(body); held {
		f.takeBlob(name, true)
	}
}

func (f *findings) consider(r es.Record, shapes redact.Shapes) {
	var blanks []es.Blank
	for _, field := range shapes.Fields(r.Type, r.Data) {
		if field.Class != redact.Body {
			blanks = append(blanks, f.text.Blanks(field)...)
		} else if blank, taken := f.blobBlank(field); taken {
			blanks = append(blanks, blank)
		} else if why := f.kept[es.Blob(field.Value.Str)]; why != "" {
			f.unreached = append(f.unreached, Place{place(r, field.Path), why})
		}
	}
	if len(blanks) > 0 {
		f.changes, f.changed[r.ID] = append(f.changes, change{r, blanks}), true
		f.argsHashes[r.ArgsHash], f.correlations[r.Correlation] = true, true
	}
	for _, path := range f.text.Paths(r.Data) {
		if !slices.ContainsFunc(blanks, func(b es.Blank) bool { return strings.HasPrefix(path+".", b.Field+".") }) {
			f.unreached = append(f.unreached, Place{place(r, path), "it is an id, key or setting that replay or a proof depends on"})
		}
	}
	if f.text.In(r.Key) || f.text.In(r.Actor.Name) {
		f.unreached = append(f.unreached, Place{place(r, "the envelope"), "it is the call's idempotency key or the token's name, which cannot be redacted"})
	}
	if r.Type == (run.Started{}).EventType() {
		f.unstored[id.Run(r.AggregateID())] = true
	} else if storedLog(r) != "" {
		delete(f.unstored, id.Run(r.AggregateID()))
	}
}

// considerDigests takes the hashes of the arguments that held the text from the events that did not.
func (f *findings) considerDigests(r es.Record, shapes redact.Shapes) {
	if f.changed[r.ID] || !f.correlations[r.Correlation] {
		return
	}
	var blanks []es.Blank
	for _, field := range shapes.Fields(r.Type, r.Data) {
		if isArgumentsDigest(r, field) {
			blanks = append(blanks, field.Blank())
		}
	}
	if len(blanks) > 0 || r.ArgsHash != "" && f.argsHashes[r.ArgsHash] {
		f.changes = append(f.changes, change{r, blanks})
	}
}

func place(r es.Record, part string) string { return part + " of " + r.Type + " " + r.ID }
