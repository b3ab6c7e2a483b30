// Package snapshot keeps folded states in a node's own folder, so that a long stream is not replayed after each start.
package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/eventstore/internal/pack"
)

// Store has the snapshots of one build, made after some number of redactions. A nil one has none.
type Store struct {
	// Root is its folder, in which it deletes everything else.
	Root string

	mu      sync.RWMutex
	current *Generation
}

// Generation is the snapshots that hold until the next Reset.
type Generation struct {
	store  *Store
	folder string
	// streams spares a look at the disk for the many that have none.
	streams sync.Map
}

// unfinished ends a file's name while it is written. No escaped name ends so.
const unfinished = "%"

func (g *Generation) path(stream string) string {
	return filepath.Join(g.folder, url.PathEscape(stream))
}

// Streams lists those that have a snapshot.
func (g *Generation) Streams() (all []string) {
	if g != nil {
		for stream := range g.streams.Range {
			all = append(all, stream.(string))
		}
	}
	return all
}

// Reset deletes the snapshots that another build made, whose folds may differ, or that may hold redacted text.
func (s *Store) Reset(redactions int) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = nil
	program, err := os.Executable()
	if err != nil {
		return err
	}
	var build string
	if info, err := os.Stat(program); err == nil {
		build = fmt.Sprint(info.Size(), "-", info.ModTime().UnixNano())
	} else { // it was replaced while it runs
		build = fmt.Sprint(time.Now().UnixNano())
	}
	g := &Generation{store: s, folder: filepath.Join(s.Root, fmt.Sprint(build, "-", redactions))}
	if err := os.MkdirAll(g.folder, 0o700); err != nil {
		return err
	}
	err = filepath.WalkDir(s.Root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == s.Root || path == g.folder:
			return err
		case filepath.Dir(path) == g.folder:
			if stream, err := url.PathUnescape(entry.Name()); err == nil {
				g.streams.Store(stream, nil)
			}
			return nil
		case entry.IsDir():
			if err := os.RemoveAll(path); err != nil {
				return err
			}
			return fs.SkipDir
		}
		return os.Remove(path)
	})
	if err == nil {
		s.current = g
	}
	return err
}

// Current returns nil before the first Reset. Take it before reading the log, so that a redaction meanwhile voids the save.
func (s *Store) Current() *Generation {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.current
}

// Load fills a pointer, and reports whether the stream has a sound snapshot. If not, discard the value.
func (g *Generation) Load(stream string, into any) bool {
	if g == nil {
		return false
	}
	if _, ok := g.streams.Load(stream); !ok {
		return false
	}
	content, err := os.ReadFile(g.path(stream))
	if err != nil || len(content) < sha256.Size {
		return false
	}
	sum := sha256.Sum256(content[sha256.Size:])
	return bytes.HasPrefix(content, sum[:]) && pack.Read(content[sha256.Size:], into) == nil
}

// Save keeps what a pointer points to, if it would come back exactly.
func (g *Generation) Save(stream string, from any) error {
	encoded, err := pack.Append(nil, from)
	if err != nil {
		return err
	}
	back := reflect.New(reflect.TypeOf(from).Elem()).Interface()
	if err := pack.Read(encoded, back); err != nil || !reflect.DeepEqual(from, back) {
		return errors.Join(errors.New("its state does not survive encoding"), err)
	}
	g.store.mu.RLock()
	defer g.store.mu.RUnlock()
	if g.store.current != g {
		return nil
	}
	// The sum tells a file that a crash has cut short.
	path, sum := g.path(stream), sha256.Sum256(encoded)
	if err := os.WriteFile(path+unfinished, append(sum[:], encoded...), 0o600); err != nil {
		return err
	}
	g.streams.Store(stream, nil)
	return os.Rename(path+unfinished, path)
}
