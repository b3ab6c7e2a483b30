package search

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
)

const (
	// format is raised when analysis or the stored record changes.
	format     = 1
	versionKey = "version"
	markKey    = "mark"
	flushLimit = 10 * time.Second
)

// settings lets a batch return before it is on disk, which is safe because its
// mark is saved with it, and lets small batches share one segment file.
func settings() map[string]any {
	return map[string]any{
		"unsafe_batch":           true,
		"bolt_timeout":           "5s",
		"scorchPersisterOptions": map[string]any{"PersisterNapTimeMSec": 250, "PersisterNapUnderNumFiles": 1000},
	}
}

func (x *Index) stamp() []byte { return fmt.Appendf(nil, "%d.%d", format, x.version) }

// create needs writing.
func (x *Index) create() error {
	if x.bleve != nil {
		return nil
	}
	if err := errors.Join(os.RemoveAll(x.dir), os.MkdirAll(x.dir, 0o700)); err != nil {
		return err
	}
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel = index.BM25Scoring
	created, err := bleve.NewUsing(x.dir, mapping, scorch.Name, scorch.Name, settings())
	if err != nil {
		return err
	}
	if err := created.SetInternal([]byte(versionKey), x.stamp()); err != nil {
		return errors.Join(err, created.Close())
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.bleve = created
	return nil
}

// shut waits for the last batch to be saved: Bleve's own Close drops it.
func (x *Index) shut() error {
	saved := make(chan error, 1)
	batch := x.bleve.NewBatch()
	batch.SetInternal([]byte(versionKey), x.stamp())
	batch.SetPersistedCallback(func(err error) { saved <- err })
	err := x.bleve.Batch(batch)
	if err == nil {
		select {
		case err = <-saved:
		case <-time.After(flushLimit):
		}
	}
	return errors.Join(err, x.bleve.Close())
}

// load reads every document, so it finds damage now and not during a search.
func (x *Index) load() (err error) {
	if _, err := os.Stat(x.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Bleve maps its files and trusts them, so damage can show as a fault.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged: %v", cause)
		}
		if err != nil && x.bleve != nil {
			x.bleve.Close()
		}
	}()
	if err := filepath.WalkDir(x.dir, checkSegment); err != nil {
		return err
	}
	opened, err := bleve.OpenUsing(x.dir, settings())
	if err != nil {
		return err
	}
	x.bleve = opened
	reader, err := x.reader()
	if err != nil {
		return err
	}
	defer reader.Close()
	if stamp, err := reader.GetInternal([]byte(versionKey)); err != nil || !bytes.Equal(stamp, x.stamp()) {
		return errors.Join(fmt.Errorf("its version is %q, not %s", stamp, x.stamp()), err)
	}
	mark, err := reader.GetInternal([]byte(markKey))
	if err != nil {
		return err
	}
	x.mark = string(mark)
	return x.admitAll(reader)
}

func (x *Index) reader() (index.IndexReader, error) {
	inner, err := x.bleve.Advanced()
	if err != nil {
		return nil, err
	}
	return inner.Reader()
}

func (x *Index) admitAll(reader index.IndexReader) error {
	all, err := reader.DocIDReaderAll()
	if err != nil {
		return err
	}
	defer all.Close()
	for {
		number, err := all.Next()
		if err != nil || number == nil {
			return err
		}
		name, err := reader.ExternalID(number)
		if err != nil {
			return err
		}
		stored, err := reader.Document(name)
		if err != nil {
			return err
		}
		r, err := decode(stored)
		if err != nil {
			return err
		}
		x.admit(r)
	}
}

// checkSegment verifies the CRC-32 that ends a segment file. Bleve writes it,
// and never checks it.
func checkSegment(path string, _ fs.DirEntry, err error) error {
	if err != nil || !strings.HasSuffix(path, ".zap") {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, file, info.Size()-crc32.Size); err != nil {
		return err
	}
	if stated, err := io.ReadAll(file); err != nil || !bytes.Equal(stated, sum.Sum(nil)) {
		return errors.Join(fmt.Errorf("%s fails its checksum", filepath.Base(path)), err)
	}
	return nil
}
