package codegraph

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"go.etcd.io/bbolt"

	"github.com/wardroom-mcp/wardroom/projections/codegraph/outline"
)

// cache keeps a checkout's outlines between starts, by path and content. It only
// saves parsing, so a failure of it is logged and no more. A nil cache is empty.
type cache struct {
	db *bbolt.DB
	// bucket is the parser's version.
	bucket []byte
}

func openCache(dir, version string) *cache {
	name := filepath.Join(dir, "outlines.db")
	c := &cache{bucket: []byte(version)}
	open := func() (err error) {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			c.db, err = bbolt.Open(name, 0o600, nil)
		}
		return err
	}
	if open() == nil {
		current := false
		_ = c.db.View(func(tx *bbolt.Tx) error { current = tx.Bucket(c.bucket) != nil; return nil })
		if current {
			return c
		}
		c.close()
	}
	if err := errors.Join(os.RemoveAll(name), open()); err != nil {
		slog.Warn("outlines are not kept between starts", "cause", err)
		return nil
	}
	return c
}

func (c *cache) close() {
	if c != nil {
		_ = c.db.Close()
	}
}

func (c *cache) get(path string, hash digest) (o outline.Outline, found bool) {
	if c != nil {
		_ = c.db.View(func(tx *bbolt.Tx) error {
			if b := tx.Bucket(c.bucket); b != nil {
				stored, current := bytes.CutPrefix(b.Get([]byte(path)), hash[:])
				found = current && msgpack.Unmarshal(stored, &o) == nil
			}
			return nil
		})
	}
	return o, found
}

// save stores files a few at a time, then forgets those that are not in a layer.
func (c *cache) save(files []*file, kept *layer) {
	if c == nil {
		return
	}
	update := func(change func(*bbolt.Bucket) error) error {
		return c.db.Update(func(tx *bbolt.Tx) error {
			b, err := tx.CreateBucketIfNotExists(c.bucket)
			if err != nil {
				return err
			}
			return change(b)
		})
	}
	var errs []error
	for batch := range slices.Chunk(files, 512) {
		errs = append(errs, update(func(b *bbolt.Bucket) error {
			for _, f := range batch {
				stored := bytes.NewBuffer(slices.Clone(f.hash[:]))
				encoder := msgpack.NewEncoder(stored)
				encoder.UseArrayEncodedStructs(true)
				encoder.UseCompactInts(true)
				if err := errors.Join(encoder.Encode(&f.Outline), b.Put([]byte(f.path), stored.Bytes())); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	errs = append(errs, update(func(b *bbolt.Bucket) error {
		cursor := b.Cursor()
		for key, _ := cursor.First(); key != nil; {
			if kept.files[string(key)] != nil {
				key, _ = cursor.Next()
				continue
			}
			gone := slices.Clone(key)
			if err := cursor.Delete(); err != nil {
				return err
			}
			key, _ = cursor.Seek(gone)
		}
		return nil
	}))
	if err := errors.Join(errs...); err != nil {
		slog.Warn("outlines could not be saved", "cause", err)
	}
}
