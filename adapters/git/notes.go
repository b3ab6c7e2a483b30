package git

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands/provenance"
)

const (
	// NotesRef has the proofs of landed commits.
	NotesRef = "refs/notes/wardroom"
	// originNotes is where origin's are fetched to. git reads notes only from under refs/notes.
	originNotes = "refs/notes/wardroom-origin"
)

var asServer = []string{
	"GIT_AUTHOR_NAME=Wardroom", "GIT_AUTHOR_EMAIL=server@wardroom.invalid", "GIT_COMMITTER_NAME=Wardroom", "GIT_COMMITTER_EMAIL=server@wardroom.invalid",
}

// Note gives a commit its note, unless it has one that is not to be replaced. Only one call may run at a time.
func (r Repo) Note(ctx context.Context, commit string, note []byte, replace bool) error {
	if !replace {
		if _, err := r.run(ctx, "notes", "--ref", NotesRef, "list", commit); exitCode(err) != 1 {
			return err
		}
	}
	_, err := r.exec(context.WithoutCancel(ctx), command{args: []string{"notes", "--ref", NotesRef, "add", "-f", "-F", "-", commit}, env: asServer, stdin: bytes.NewReader(note)})
	return err
}

// PushNotes sends the notes to origin, after taking in any that it has from elsewhere.
func (r Repo) PushNotes(ctx context.Context) error {
	refused := r.push(ctx, NotesRef+":"+NotesRef)
	if refused == nil || r.fetch(ctx, NotesRef, originNotes) != nil {
		return refused
	}
	if _, err := r.exec(ctx, command{args: []string{"notes", "--ref", NotesRef, "merge", "-q", "-s", "ours", originNotes}, env: asServer}); err != nil {
		return err
	}
	return r.push(ctx, NotesRef+":"+NotesRef)
}

// History lists the commits of a range with their notes, children first, and then those beneath it.
// clone brings no notes, so origin's are fetched if the repository has none.
func (r Repo) History(ctx context.Context, revisions string) ([]provenance.Commit, error) {
	notes := NotesRef
	if _, err := r.run(ctx, "show-ref", "--verify", "-q", NotesRef); exitCode(err) == 1 {
		if notes = originNotes; r.Origin(ctx) == "" || r.fetch(ctx, NotesRef, notes) != nil && !r.Has(ctx, notes) {
			return nil, errors.New("it has no " + NotesRef + ", and none can be fetched from origin; push that from the repository in which the changes landed")
		}
	}
	commits, err := r.log(ctx, notes, revisions)
	if err != nil {
		return nil, err
	}
	inRange := map[string]bool{}
	for _, c := range commits {
		inRange[c.ID] = true
	}
	var edge []string
	for _, c := range commits {
		edge = append(edge, slices.DeleteFunc(slices.Clone(c.Parents), func(parent string) bool { return inRange[parent] })...)
	}
	if edge != nil {
		earlier, err := r.log(ctx, notes, edge...)
		if err != nil {
			return nil, err
		}
		for _, c := range earlier {
			c.Earlier = true
			commits = append(commits, c)
		}
	}
	if shallow, _ := line(r.run(ctx, "rev-parse", "--is-shallow-repository")); shallow == "true" {
		return nil, errors.New("it is a shallow clone, which may hide commits and rotations of the key; run `git fetch --unshallow`")
	}
	return commits, nil
}

func (r Repo) log(ctx context.Context, notes string, revisions ...string) (commits []provenance.Commit, _ error) {
	fields := []string{"%H", "%P", "%ae", "%B", "%N"}
	log, err := r.run(ctx, slices.Concat([]string{
		"log", "-z", "--topo-order", "--no-show-signature", "--no-notes", "--notes=" + notes, "--format=" + strings.Join(fields, "%x00"), "--end-of-options",
	}, revisions, []string{"--"})...)
	if err != nil || log == "" {
		return nil, err
	}
	all := strings.Split(strings.TrimSuffix(log, "\x00"), "\x00")
	for f := range slices.Chunk(all, len(fields)) {
		if len(f) < len(fields) {
			return nil, errors.New("git's log is cut short")
		}
		trailers := strings.Contains(f[3], "\nWardroom-Change:") || strings.Contains(f[3], "\nWardroom-Ticket:")
		commits = append(commits, provenance.Commit{ID: f[0], Parents: strings.Fields(f[1]), Author: f[2], Trailers: trailers, Note: strings.TrimSpace(f[4])})
	}
	return commits, nil
}

// SignedBy reports whether a commit has the SSH signature of somebody in an allowed-signers file.
func (r Repo) SignedBy(ctx context.Context, allowedSigners, commit string) bool {
	_, err := r.run(ctx, "-c", "gpg.ssh.allowedSignersFile="+allowedSigners, "-c", "gpg.ssh.program=ssh-keygen", "-c", "gpg.minTrustLevel=fully",
		"-c", "gpg.program=false", "-c", "gpg.openpgp.program=false", "-c", "gpg.x509.program=false", "verify-commit", commit)
	return err == nil
}
