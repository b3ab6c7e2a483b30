// Package wordvec looks English words up in a table of word vectors that is
// compiled into the binary. The table is read in place, so it costs no time at
// start and only the pages that lookups touch.
//
// The vectors are Explosion's (https://github.com/explosion/spacy-vectors-builder),
// dedicated to the public domain under CC0, as shipped in en_core_web_md 3.5.0.
// The program in generate/ makes table.bin from them.
package wordvec

import (
	_ "embed"
	"encoding/binary"
	"hash/fnv"
	"math"
	"sort"
)

// The table is Rows vectors, then the keys in ascending order. A vector is Dims
// signed bytes: the word's direction from the mean of all rows, with its largest
// component at 127, and then the float32 that scales it to length 1.
const (
	Rows     = 20000
	Dims     = 300
	rowBytes = Dims + 4
	keyBytes = 8
)

//go:embed table.bin
var table string

// Key packs a word's entry: 40 bits of its hash, its rarity and its row.
func Key(word string, rarity uint8, row uint16) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(word)) // a hash never fails
	return h.Sum64()<<24 | uint64(rarity)<<16 | uint64(row)
}

// Word is an entry of the table.
type Word struct {
	row uint16
	// Rank is roughly the word's place in a list by frequency, from 1.
	Rank float64
}

// Lookup finds a word in lower case.
func Lookup(word string) (Word, bool) {
	keys, want := table[Rows*rowBytes:], Key(word, 0, 0)
	at := func(i int) uint64 { return binary.BigEndian.Uint64([]byte(keys[i*keyBytes : (i+1)*keyBytes])) }
	n := len(keys) / keyBytes
	i := sort.Search(n, func(i int) bool { return at(i) >= want })
	if i == n || at(i)>>24 != want>>24 {
		return Word{}, false
	}
	return Word{uint16(at(i)), math.Exp2(float64(uint8(at(i)>>16)) / 10)}, true
}

// AddTo adds the word's unit vector, times a weight, to a sum of Dims numbers.
func (w Word) AddTo(sum []float32, weight float32) {
	row, scale := w.vector()
	weight *= scale
	for i := range sum[:Dims] {
		sum[i] += weight * float32(int8(row[i]))
	}
}

// Cosine is 1 for words that share a vector, and near 0 for unrelated ones.
func (w Word) Cosine(other Word) float32 {
	a, aScale := w.vector()
	b, bScale := other.vector()
	var dot int32
	for i := range Dims {
		dot += int32(int8(a[i])) * int32(int8(b[i]))
	}
	return float32(dot) * aScale * bScale
}

func (w Word) vector() (parts string, scale float32) {
	row := table[int(w.row)*rowBytes:][:rowBytes]
	return row[:Dims], math.Float32frombits(binary.BigEndian.Uint32([]byte(row[Dims:])))
}
