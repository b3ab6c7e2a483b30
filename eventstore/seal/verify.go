package seal

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
)

// maxLine leaves room for the largest blob, in base64.
const maxLine = 64 << 20

// Verifier checks an export. What it holds comes from its user, never from the
// server or its database.
type Verifier struct {
	Keys Keyring
	// Trusted, if set, opens earlier checkpoints, which the export must extend. It gets the keys with their successors.
	Trusted func(Keyring) ([]Checkpoint, error)
	Shapes  redact.Shapes
}

// Report is what a sound export holds.
type Report struct {
	Events         int64 `json:"events"`
	Blobs          int64 `json:"blobs"`
	Logs           int   `json:"logs"`
	Redactions     int   `json:"redactions"`
	RedactedEvents int   `json:"redacted_events"`
	// Extended counts the trusted checkpoints that the export was shown to extend.
	Extended int `json:"checkpoints_extended"`
}

// fault is something wrong at a position.
type fault struct {
	position es.Position
	error
}

func faultAt(position es.Position, event, format string, args ...any) *fault {
	if event != "" {
		event = fmt.Sprintf(" %.60s", event)
	}
	return &fault{position, fmt.Errorf("the event%s at position %d %s", event, position, fmt.Sprintf(format, args...))}
}

// log is one tree, rebuilt from the export's seals.
type log struct {
	tree
	trusted []Checkpoint // not yet reached, smallest first
	// The leaves of the last seal whose events are still to come.
	positions []es.Position
	digests   []byte
	signer    PublicKey
}

// doubt is an event that differs from its seal, until redactions account for it.
type doubt struct {
	*fault
	accounted, found string
}

type verification struct {
	Verifier
	Report
	logs     map[string]*log
	position es.Position
	// roots are the user's keys. Of those and their successors, live are the ones that no signer so far has replaced.
	roots, live Keyring
	rotations   []string
	newest      PublicKey
	// Both are by workspace and name, and grow only with the redactions.
	doubts  map[[2]string]*doubt
	blanked map[[2]string]*fault
	// The last event, and its blobs that are still to come.
	workspace, event string
	blobs            []es.Blob
	ended            bool
}

// Verify reads an export to its end, or names the first thing that is wrong.
func (v Verifier) Verify(export io.Reader) (Report, error) {
	c := verification{Verifier: v, logs: map[string]*log{}, doubts: map[[2]string]*doubt{}, blanked: map[[2]string]*fault{}}
	lines := bufio.NewScanner(export)
	lines.Buffer(make([]byte, 256<<10), maxLine)
	var first frame
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &first) != nil || first.Header == nil {
		if err := lines.Err(); err != nil && !errors.Is(err, bufio.ErrTooLong) {
			return c.Report, err
		}
		return c.Report, errors.New("this is not the output of `wardroom audit export`, or it was saved in another encoding")
	}
	if first.Header.Format > exportFormat {
		return c.Report, fmt.Errorf("a newer Wardroom made this export (format %d, not %d); upgrade this one", first.Header.Format, exportFormat)
	}
	c.roots, c.rotations = c.Keys, first.Header.Rotations
	c.Keys = c.Keys.Follow(c.rotations)
	c.live = c.Keys
	if err := c.trust(); err != nil {
		return c.Report, err
	}
	for number := 2; lines.Scan(); number++ {
		if err := c.line(lines.Bytes()); err != nil {
			return c.Report, cmp.Or(lines.Err(), fmt.Errorf("line %d: %w", number, err))
		}
	}
	if err := lines.Err(); err != nil {
		return c.Report, fmt.Errorf("read the export: %w", err)
	}
	c.Logs = len(c.logs)
	return c.Report, c.finish()
}

func (c *verification) trust() error {
	if c.Trusted == nil {
		return nil
	}
	all, err := c.Trusted(c.Keys)
	for _, trusted := range slices.SortedFunc(slices.Values(all), func(a, b Checkpoint) int { return cmp.Compare(a.N, b.N) }) {
		l := c.log(trusted.Workspace)
		l.trusted = append(l.trusted, trusted)
	}
	return err
}

func (c *verification) log(workspace string) *log {
	if c.logs[workspace] == nil {
		c.logs[workspace] = &log{}
	}
	return c.logs[workspace]
}

func (c *verification) line(line []byte) error {
	var f frame
	isEvent := bytes.HasPrefix(line, []byte(`{"position":`))
	switch {
	case len(line) == 0:
		return nil
	case c.ended:
		return errors.New("the export goes on after its end")
	case !isEvent && json.Unmarshal(line, &f) != nil:
		return errors.New("it is not JSON; the export is damaged or cut off")
	case len(c.blobs) > 0:
		return c.blob(f.Blob)
	case isEvent:
		return c.record(line)
	case f.Seal != nil:
		return c.seal(f.Seal)
	case f.End != nil:
		c.ended = true
		return nil
	}
	return errors.New("it does not belong in an export at this place")
}

func (c *verification) seal(s *sealLine) error {
	l := c.log(s.Workspace)
	switch {
	case len(l.positions) > 0:
		return faultAt(l.positions[0], "", "was sealed, and is missing")
	case len(s.Positions) == 0 || len(s.Digests) != len(s.Positions)*tlog.HashSize:
		return errors.New("the seal is damaged")
	}
	l.positions, l.digests = s.Positions, s.Digests
	for leaf := range slices.Chunk(s.Digests, tlog.HashSize) {
		for l.add(tlog.Hash(leaf)); len(l.trusted) > 0 && l.trusted[0].N == l.size; l.trusted = l.trusted[1:] {
			if l.trusted[0].Hash != l.root() {
				return fmt.Errorf("the first %d events of %s are not those of the trusted checkpoint: history was rewritten", l.size, describe(s.Workspace))
			}
			c.Extended++
			c.signedBy(l.trusted[0].signer)
		}
	}
	signed, err := c.Keys.Checkpoint(s.Checkpoint)
	if err == nil && (signed.Workspace != s.Workspace || signed.Tree != tlog.Tree{N: l.size, Hash: l.root()}) {
		err = errors.New("their digests do not lead to the signed root")
	}
	if err != nil {
		return fmt.Errorf("the events of %s at positions %d to %d are not as they were sealed: %w",
			describe(s.Workspace), s.Positions[0], s.Positions[len(s.Positions)-1], err)
	}
	l.signer = signed.signer
	c.signedBy(l.signer)
	return nil
}

func (c *verification) signedBy(key PublicKey) {
	if key.Text != c.newest.Text && c.live.Has(key) {
		c.newest, c.live = key, c.roots.After(key, c.rotations).Follow(c.rotations)
	}
}

// envelope reads only the start of an event's line. The digest vouches for the
// rest, and for these members being where the server puts them.
func envelope(line []byte) (position es.Position, event, eventType, workspace string) {
	head, _, _ := bytes.Cut(line, []byte(`,"stream":`))
	gjson.ParseBytes(head).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "position":
			position = es.Position(value.Int())
		case "id":
			event = value.Str
		case "type":
			eventType = value.Str
		case "workspace_id":
			workspace = value.Str
		}
		return true
	})
	return position, event, eventType, workspace
}

func (c *verification) record(line []byte) error {
	position, event, eventType, workspace := envelope(line)
	l := c.log(workspace)
	switch {
	case position <= c.position:
		return faultAt(position, event, "is out of order")
	case len(l.positions) > 0 && l.positions[0] < position:
		return faultAt(l.positions[0], "", "was sealed, and is missing")
	case len(l.positions) == 0 || l.positions[0] > position:
		return faultAt(position, event, "has no seal: it was inserted, or no node with the signing key is running")
	case !c.live.Has(l.signer):
		return faultAt(position, event, "was sealed with a key that had been replaced by then")
	}
	sealed, found := tlog.Hash(l.digests), tlog.RecordHash(line)
	l.positions, l.digests = l.positions[1:], l.digests[tlog.HashSize:]
	c.position, c.workspace, c.event = position, workspace, event
	c.Events++
	if found != sealed {
		changed := faultAt(position, event, "is not what was sealed there")
		if eventType == es.RedactedType || gjson.GetBytes(line, "salt").Exists() {
			return changed
		}
		c.doubts[[2]string{workspace, event}] = &doubt{changed, sealed.String(), found.String()}
	}
	data := func() []byte { return []byte(gjson.GetBytes(line, "data").Raw) }
	if c.blobs = c.Shapes.Blobs(eventType, data); eventType == es.RedactedType {
		return c.redaction(data())
	}
	return nil
}

func (c *verification) redaction(data []byte) error {
	var r es.Redaction
	if err := json.Unmarshal(data, &r); err != nil {
		return faultAt(c.position, c.event, "is not a redaction: %v", err)
	}
	c.Redactions++
	for _, e := range r.Erasures {
		key := [2]string{c.workspace, e.Event}
		if d := c.doubts[key]; d != nil && d.accounted == e.Was {
			if d.accounted = e.Remains; d.accounted == d.found {
				delete(c.doubts, key)
				c.RedactedEvents++
			}
		}
	}
	for _, hash := range r.Blobs {
		c.blanked[[2]string{c.workspace, string(hash)}] = nil
	}
	return nil
}

func (c *verification) blob(b *blobLine) error {
	hash := c.blobs[0]
	if c.blobs = c.blobs[1:]; b == nil || b.Hash != hash {
		return faultAt(c.position, c.event, "names the blob %.80s, which is missing", hash)
	}
	c.Blobs++
	if es.NameBlob(b.Salt, b.Body) == hash {
		return nil
	}
	changed := faultAt(c.position, c.event, "names the blob %.80s, whose body was changed", hash)
	if len(b.Body) > 0 {
		return changed
	}
	key := [2]string{c.workspace, string(hash)}
	if _, known := c.blanked[key]; !known {
		c.blanked[key] = changed
	}
	return nil
}

func (c *verification) finish() error {
	if !c.ended {
		return fmt.Errorf("the export is cut off after position %d", c.position)
	}
	faults := slices.Collect(maps.Values(c.blanked))
	for _, d := range c.doubts {
		faults = append(faults, d.fault)
	}
	for _, l := range c.logs {
		if len(l.positions) > 0 {
			faults = append(faults, faultAt(l.positions[0], "", "was sealed, and is missing"))
		}
	}
	if faults = slices.DeleteFunc(faults, func(f *fault) bool { return f == nil }); len(faults) > 0 {
		return slices.MinFunc(faults, func(a, b *fault) int { return cmp.Compare(a.position, b.position) })
	}
	for _, workspace := range slices.Sorted(maps.Keys(c.logs)) {
		if l := c.logs[workspace]; len(l.trusted) > 0 {
			return fmt.Errorf("%s has %d events here, and %d in the trusted checkpoint: the rest was cut off", describe(workspace), l.size, l.trusted[0].N)
		}
	}
	if c.Events == 0 {
		return errors.New("the export holds no event, so nothing in it is signed")
	}
	return nil
}
