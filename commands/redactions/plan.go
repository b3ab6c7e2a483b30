package redactions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/domain/bridge"
	"github.com/wardroom-mcp/wardroom/domain/call"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
)

const maxAlsoIn = 100

// plan is everything that one redaction takes.
type plan struct {
	target es.Record
	named  []es.Blank
	secret redact.Secret
	shapes redact.Shapes
	body   func(es.Blob) (string, error)

	blobs   []es.Blob
	changes []change
	alsoIn  []string
	// keptIn is a related event that holds the text as structure, such as a step's id.
	keptIn string
}

type change struct {
	es.Record
	blanks []es.Blank
}

func (h *Handlers) plan(ctx context.Context, by es.Caller, target es.Record, fields []string) (*plan, error) {
	p := &plan{target: target, shapes: h.kernel.Shapes(), body: func(hash es.Blob) (string, error) {
		body, err := h.kernel.Blob(ctx, by, hash)
		return string(body), err
	}}
	if err := p.name(fields); err != nil || len(p.named) == 0 {
		return p, err
	}
	head, err := h.store.Head(ctx)
	if err != nil {
		return nil, err
	}
	// A blob that turns out to hold a copy may also be named by an earlier event.
	for known := -1; known < len(p.blobs); {
		known, p.changes, p.alsoIn = len(p.blobs), nil, nil
		if err := eventstore.Each(ctx, h.store, head, p.consider); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// name finds the fields that the operator named, and makes their text the secret.
func (p *plan) name(fields []string) error {
	all := p.shapes.Fields(p.target.Type, p.target.Data)
	if len(fields) == 0 {
		return p.unknown("", all)
	}
	for _, name := range fields {
		value, before := gjson.GetBytes(p.target.Data, name), len(p.named)
		for _, f := range all {
			if f.Class == redact.FreeForm && strings.HasPrefix(name, f.Path+".") && value.Type == gjson.String && value.Path(string(p.target.Data)) == name {
				f = redact.Field{Path: name, Class: redact.Text, Value: value}
			} else if f.Path != name && !strings.HasPrefix(f.Path, name+".") {
				continue
			}
			text := f.Value.String()
			if f.Class == redact.Body {
				var err error
				if text, err = p.body(es.Blob(f.Value.Str)); err != nil {
					return err
				}
				p.blobs = append(p.blobs, es.Blob(f.Value.Str))
			}
			p.secret.Add(text)
			p.named = append(p.named, f.Blank())
		}
		// On an event that was redacted before, a repeat is no mistake.
		repeat := p.target.Salt == "" && (value.Type == gjson.JSON || value.Raw == `""` || value.Str == string(es.BlankBlob))
		if len(p.named) == before && !repeat {
			return p.unknown(name, all)
		}
	}
	return nil
}

func (p *plan) unknown(name string, all []redact.Field) error {
	var paths []string
	for _, f := range all {
		paths = append(paths, f.Path)
	}
	return es.ErrInvalid.Withf("this %s has no text in a field %.80q; it has text in: %.500s", p.target.Type, name, cmp.Or(strings.Join(paths, ", "), "none"))
}

func (p *plan) consider(r es.Record) error {
	if r.Workspace != p.target.Workspace {
		return nil
	}
	sameCall := r.Correlation == p.target.Correlation
	// The gate's records repeat what other calls sent or got, so they lose the
	// text wherever they are. So do later events about the same thing.
	related := sameCall || r.Kind() == call.Events.Kind() || r.Kind() == confirmation.Events.Kind() ||
		r.Stream == p.target.Stream && r.Position > p.target.Position && p.sameSubject(r)
	excerpt := 0
	if sameCall {
		if excerpt = redact.MinExcerpt; r.Kind() == confirmation.Events.Kind() {
			excerpt = 1 // the arguments are the source of the text, in whatever pieces
		}
	}
	var blanks []es.Blank
	if r.ID == p.target.ID {
		blanks = slices.Clone(p.named)
	}
	var keeps bool
	for _, f := range p.shapes.Fields(r.Type, redact.Mask(r, blanks).Data) {
		switch {
		case f.Class == redact.Body:
			taken, err := p.takeBlob(es.Blob(f.Value.Str), related, excerpt)
			if err != nil {
				return err
			}
			if taken {
				blanks = append(blanks, f.Blank())
			}
		case sameCall && r.Kind() == bridge.Calls.Kind() && f.Path == "digest":
			blanks = append(blanks, f.Blank()) // of the arguments, and unsalted, so it would confirm a guess
		case related:
			blanks = append(blanks, p.secret.Copies(f, excerpt)...)
		default:
			keeps = keeps || len(p.secret.Copies(f, 0)) > 0
		}
	}
	if related && p.keptIn == "" && p.secret.Within(redact.Mask(r, blanks).Data) {
		p.keptIn = r.ID
	}
	if keeps && len(p.alsoIn) < maxAlsoIn {
		p.alsoIn = append(p.alsoIn, r.ID)
	}
	if len(blanks) > 0 || sameCall && r.ArgsHash != "" {
		p.changes = append(p.changes, change{r, blanks})
	}
	return nil
}

// sameSubject tells apart the siblings that share a stream.
func (p *plan) sameSubject(r es.Record) bool {
	ownStream := strings.Contains(r.AggregateID(), "_") // its key is an id
	return ownStream || redact.Subject(r.Data) == redact.Subject(p.target.Data)
}

// takeBlob reports whether a body goes. Equal bodies are one blob, so every
// event that names it loses it.
func (p *plan) takeBlob(hash es.Blob, related bool, excerpt int) (bool, error) {
	if taken := slices.Contains(p.blobs, hash); taken || !related {
		return taken, nil
	}
	body, err := p.body(hash)
	if err != nil || !p.secret.InDocument(body, excerpt) {
		return false, err
	}
	p.blobs = append(p.blobs, hash)
	return true, nil
}

func (p *plan) result() Result {
	result := Result{Items: []Blanked{}, AlsoIn: p.alsoIn}
	for _, c := range p.changes {
		item := Blanked{c.ID, c.Type, []string{}}
		for _, blank := range c.blanks {
			item.Fields = append(item.Fields, blank.Field)
		}
		result.Items = append(result.Items, item)
	}
	if len(p.alsoIn) > 0 {
		result.Warnings = []string{"unrelated events hold the same text and keep it; redact those under also_in too"}
	}
	if p.keptIn != "" {
		result.Warnings = append(result.Warnings, "the text stays in "+p.keptIn+", as an id, key or setting that replay depends on")
	}
	return result
}
