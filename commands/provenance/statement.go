package provenance

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/eventstore/seal"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	predicateType = "https://github.com/wardroom-mcp/wardroom/landing/v1"
)

// Landing is the predicate of a commit's statement. git cannot forget, so it holds ids and salted digests, and no text.
type Landing struct {
	Change id.Change `json:"change_id"`
	Ticket id.Ticket `json:"ticket_id,omitempty"`
	Agent  id.Agent  `json:"agent_id"`
	Runs   []id.Run  `json:"run_ids,omitempty"`
	// ByHand says that a person merged the change, past the queue.
	ByHand bool `json:"merged_by_hand,omitempty"`
	// Checked is the commit that passed the repo's check, if it has one.
	Checked  string        `json:"checked_commit,omitempty"`
	Verdict  string        `json:"review_verdict,omitempty"`
	Approver id.Credential `json:"approver_credential_id,omitempty"`
	// Events are those that say all this, each with its place in the tree that Checkpoint signs.
	Events     []Included `json:"events"`
	Checkpoint string     `json:"checkpoint"`
	Rotations  []string   `json:"rotations,omitempty"`
	// signer is set in one that Open has read.
	signer seal.PublicKey
}

// Included is an event, by its digest.
type Included struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	seal.Inclusion
}

// Attest returns the signed envelope of a landed change's commit. It fails with seal.ErrNotOurs on a node without the key.
func (h *Handlers) Attest(ctx context.Context, by es.Caller, key id.Change) ([]byte, error) {
	signing, err := h.keyFile.Current(ctx)
	if err != nil {
		return nil, err
	}
	c, l, records, err := h.landing(ctx, by, key)
	if err != nil {
		return nil, err
	}
	if err := h.include(ctx, &l, records); err != nil {
		return nil, err
	}
	// The key may have been rotated meanwhile, and have signed the checkpoint.
	if now, err := h.keyFile.Current(ctx); err == nil {
		signing = now
	}
	l.Rotations = signing.Rotations
	if err := l.check(signing.Ring); err != nil {
		return nil, fmt.Errorf("the log's seals are damaged; run `wardroom audit verify`: %w", err)
	}
	return sign(ctx, signing, c.LandedCommit, l)
}

// landing gathers what holds for the head that landed.
func (h *Handlers) landing(ctx context.Context, by es.Caller, key id.Change) (c change.Change, l Landing, records []es.Record, err error) {
	var checked, reviewed, approved, landed es.Record
	c, err = replay(ctx, h.kernel, by, change.Events, key, func(r es.Record, e change.Event) {
		switch e.(type) {
		case change.Checked:
			checked = r
		case change.Reviewed:
			reviewed = r
		case change.Approved:
			approved = r
		case change.Landed:
			landed = r
		}
	})
	l = Landing{Change: c.ID, Ticket: c.Ticket, Agent: c.Author, Runs: c.Runs, ByHand: c.ByHand}
	a := c.Judged()
	if last := a.LastCheck(); last.Passed && last.Command != "" {
		l.Checked, records = last.Commit, append(records, checked)
	}
	if a.Review != nil && a.Review.Verdict != "" {
		l.Verdict, records = a.Review.Verdict, append(records, reviewed)
	}
	if a.Approval != nil {
		l.Approver, records = a.Approval.By.Credential, append(records, approved)
	}
	return c, l, append(records, landed), err
}

func (h *Handlers) include(ctx context.Context, l *Landing, records []es.Record) error {
	events := make([]es.Meta, len(records))
	for i, r := range records {
		events[i] = r.Meta
	}
	checkpoint, all, err := h.keyFile.Ledger.Include(ctx, events...)
	if err != nil {
		return err
	}
	for i, r := range records {
		// An event without its salt was redacted, and `audit verify` accounts for that.
		if found, err := seal.Digest(r); err != nil || found != all[i].Digest && r.Salt != "" {
			return fmt.Errorf("the event %s is not as it was sealed; run `wardroom audit verify`", r.ID)
		}
		l.Events = append(l.Events, Included{r.ID, r.Type, all[i]})
	}
	l.Checkpoint = checkpoint
	return nil
}

func (l Landing) check(keys seal.Keyring) error {
	c, err := keys.Checkpoint(l.Checkpoint)
	for i := 0; i < len(l.Events) && err == nil; i++ {
		err = l.Events[i].In(c)
	}
	return err
}

func sign(ctx context.Context, key seal.Key, commit string, l Landing) ([]byte, error) {
	statement := &intoto.Statement{
		Type: intoto.StatementTypeUri, PredicateType: predicateType, Predicate: &structpb.Struct{},
		Subject: []*intoto.ResourceDescriptor{{Digest: map[string]string{string(intoto.AlgorithmGitCommit): commit}}},
	}
	predicate, _ := json.Marshal(l) // strings and numbers always encode
	if err := errors.Join(protojson.Unmarshal(predicate, statement.Predicate), statement.Validate()); err != nil {
		return nil, err
	}
	payload, err := protojson.Marshal(statement)
	if err != nil {
		return nil, err
	}
	signer, _ := dsse.NewEnvelopeSigner(dsseSigner{key}) // fails only without a signer
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope)
}

// statement is as much of one as a verifier reads.
type statement struct {
	Type          string `json:"_type"`
	Subject       []struct{ Digest struct{ GitCommit string } }
	PredicateType string
	Predicate     Landing
}

// Open returns what an envelope says and of which commit, if a key's owner signed it.
func Open(ctx context.Context, keys seal.Keyring, signed []byte) (commit string, _ Landing, _ error) {
	var envelope dsse.Envelope
	var s statement
	err := json.Unmarshal(signed, &envelope)
	if payload, undecoded := envelope.DecodeB64Payload(); errors.Join(err, undecoded, json.Unmarshal(payload, &s)) != nil ||
		envelope.PayloadType != payloadType || s.Type != intoto.StatementTypeUri || s.PredicateType != predicateType || len(s.Subject) != 1 {
		return "", Landing{}, errors.New("its note is not a proof, or was changed")
	}
	// Each rotation has a signature of its own, so they can be read before the envelope's is checked.
	keys = keys.Follow(s.Predicate.Rotations)
	verifiers := make([]dsse.Verifier, len(keys))
	for i, key := range keys {
		verifiers[i] = dsseVerifier{key}
	}
	verifier, err := dsse.NewEnvelopeVerifier(verifiers...)
	if err != nil {
		return "", Landing{}, err
	}
	accepted, err := verifier.Verify(ctx, &envelope)
	if err != nil {
		return "", Landing{}, errors.New("its proof was signed with another key, or was changed")
	}
	s.Predicate.signer = keys[slices.IndexFunc(keys, func(key seal.PublicKey) bool { return key.Ed25519.Equal(accepted[0].Public) })]
	if err := s.Predicate.check(keys); err != nil {
		return "", Landing{}, fmt.Errorf("its proof does not hold: %w", err)
	}
	return s.Subject[0].Digest.GitCommit, s.Predicate, nil
}

type dsseSigner struct{ key seal.Key }

func (s dsseSigner) Sign(_ context.Context, data []byte) ([]byte, error) { return s.key.Sign(data) }
func (s dsseSigner) KeyID() (string, error)                              { return dsseVerifier{s.key.Public}.KeyID() }

type dsseVerifier struct{ key seal.PublicKey }

func (v dsseVerifier) KeyID() (string, error)   { return dsse.SHA256KeyID(v.key.Ed25519) }
func (v dsseVerifier) Public() crypto.PublicKey { return v.key.Ed25519 }
func (v dsseVerifier) Verify(_ context.Context, data, signature []byte) error {
	if !ed25519.Verify(v.key.Ed25519, data, signature) {
		return errors.New("the signature does not match")
	}
	return nil
}
