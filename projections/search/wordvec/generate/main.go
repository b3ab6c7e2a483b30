// Generate makes wordvec's table from the spaCy model en_core_web_md 3.5.0:
//
//	micromamba create -p /tmp/md -c conda-forge --no-deps spacy-model-en_core_web_md=3.5.0
//	go run ./projections/search/wordvec/generate "$(find /tmp/md -type d -path '*md-3.5.0/vocab')" projections/search/wordvec/table.bin
//
// Keep to that version: in 3.8.0, words as different as cat and dog share a row.
package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wardroom-mcp/wardroom/projections/search/wordvec"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: generate VOCAB-FOLDER TABLE")
	}
	rows, rowsErr := vectors(os.Args[1])
	keys, keysErr := words(os.Args[1])
	if err := errors.Join(rowsErr, keysErr); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[2], append(rows, keys...), 0o644); err != nil {
		log.Fatal(err)
	}
}

func vectors(vocab string) ([]byte, error) {
	npy, err := os.ReadFile(filepath.Join(vocab, "vectors"))
	if err != nil {
		return nil, err
	}
	header, data, _ := bytes.Cut(npy, []byte("\n"))
	if want := fmt.Sprintf("'<f4', 'fortran_order': False, 'shape': (%d, %d)", wordvec.Rows, wordvec.Dims); !bytes.Contains(header, []byte(want)) {
		return nil, fmt.Errorf("vectors is not an array of %s", want)
	}
	all := make([]float32, wordvec.Rows*wordvec.Dims)
	if _, err := binary.Decode(data, binary.LittleEndian, all); err != nil {
		return nil, err
	}
	var mean [wordvec.Dims]float64
	for i, x := range all {
		mean[i%wordvec.Dims] += float64(x) / wordvec.Rows
	}
	var out []byte
	for row := range slices.Chunk(all, wordvec.Dims) {
		var peak, squares float64
		for i, x := range row {
			peak = max(peak, math.Abs(float64(x)-mean[i]))
		}
		for i, x := range row {
			q := math.Round((float64(x) - mean[i]) / peak * 127)
			out, squares = append(out, byte(int8(q))), squares+q*q
		}
		out = binary.BigEndian.AppendUint32(out, math.Float32bits(float32(1/math.Sqrt(squares))))
	}
	return out, nil
}

// words keeps one key for each word in lower case: that spelling's own if it
// has one, else the commonest. The model lists its keys by frequency.
func words(vocab string) ([]byte, error) {
	spellings, err := spellings(vocab)
	if err != nil {
		return nil, err
	}
	packed, err := os.ReadFile(filepath.Join(vocab, "key2row"))
	if err != nil {
		return nil, err
	}
	d := msgpack.NewDecoder(bytes.NewReader(packed))
	n, err := d.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	keys := map[string]uint64{}
	for rank := 1; rank <= n; rank++ {
		var hash uint64
		var row uint16
		if err := d.DecodeMulti(&hash, &row); err != nil {
			return nil, err
		}
		spelling := spellings[hash]
		word := strings.ToLower(spelling)
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
			continue
		}
		if _, known := keys[word]; !known || word == spelling {
			keys[word] = wordvec.Key(word, uint8(10*math.Log2(float64(rank))), row)
		}
	}
	return binary.Append(nil, binary.BigEndian, slices.Sorted(maps.Values(keys)))
}

func spellings(vocab string) (map[uint64]string, error) {
	data, err := os.ReadFile(filepath.Join(vocab, "strings.json"))
	if err != nil {
		return nil, err
	}
	var all []string
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, err
	}
	byHash := map[uint64]string{}
	for _, s := range all {
		byHash[murmur64A([]byte(s))] = s
	}
	return byHash, nil
}

// murmur64A with seed 1 is how spaCy keys a string.
func murmur64A(b []byte) uint64 {
	const m, r = 0xc6a4a7935bd1e995, 47
	h := 1 ^ uint64(len(b))*m
	for ; len(b) >= 8; b = b[8:] {
		k := binary.LittleEndian.Uint64(b) * m
		h = (h ^ (k^k>>r)*m) * m
	}
	if len(b) > 0 {
		var tail [8]byte
		copy(tail[:], b)
		h = (h ^ binary.LittleEndian.Uint64(tail[:])) * m
	}
	h = (h ^ h>>r) * m
	return h ^ h>>r
}
