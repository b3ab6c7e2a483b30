package search

import (
	"context"
	"math"

	"github.com/wardroom-mcp/wardroom/projections/search/wordvec"
)

// An average of word vectors is blunt, so it only picks candidates. They are then
// ranked word against word, where a word that is rare in the scope counts for more.
const (
	alignedDocs       = 100
	alignedQueryWords = 16
	alignedDocWords   = 48
	// averageShare is the weight of the averages' cosine beside the alignment.
	averageShare = 0.5
	minAligned   = 0.3

	// centreUnit makes the sum of a scope's vectors whole numbers, so that it
	// does not depend on their order.
	centreUnit = 1 << 20
	// centrePrior keeps the centre of a few documents near zero.
	centrePrior = 20
)

func (s *scope) shiftCentre(v vector, sign int64) {
	if len(v.Parts) == wordvec.Dims {
		for i, part := range v.Parts {
			s.sum[i] += sign * int64(float32(int8(part))*v.Scale*centreUnit)
		}
	}
}

// centred takes away what all of the scope's documents have in common.
func (s *scope) centred(v vector) vector {
	direction := make([]float32, len(v.Parts))
	for i, part := range v.Parts {
		direction[i] = float32(int8(part))*v.Scale - float32(s.sum[i])/centreUnit/float32(len(s.entries)+centrePrior)
	}
	return quantise(direction)
}

// align needs mu.
func (x *Index) align(ctx context.Context, q Query, s *scope, centred vector, candidates []Hit) ([]Hit, error) {
	reader, err := x.reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	m := &matcher{ctx: ctx, reader: reader, prefix: scopePrefix(q.Scope), docs: float64(len(s.entries))}
	a := aligner{m, firstWords(q.Text, alignedQueryWords), map[string][]float64{}}
	top := q.best(vectorTop)
	for _, h := range candidates {
		r, _, err := x.read(Key{q.Scope, h.ID})
		if err != nil {
			return nil, err
		}
		if h.Score, err = a.score(firstWords(r.prose(), alignedDocWords)); err != nil {
			return nil, err
		}
		if h.Score += averageShare * float64(centred.cosine(s.centred(r.Vector))); h.Score >= minAligned {
			top.add(h)
		}
	}
	return top.hits, nil
}

func firstWords(text string, n int) []knownWord {
	words := knownWords(clipText(text))
	return words[:min(len(words), n)]
}

type aligner struct {
	*matcher
	asked []knownWord
	// worth holds, for a document's word, how well it answers each word asked.
	worth map[string][]float64
}

// score is the mean, over the words asked, of the best answer among a document's words.
func (a aligner) score(words []knownWord) (float64, error) {
	best := make([]float64, len(a.asked))
	for _, w := range words {
		if a.worth[w.text] == nil {
			count, err := a.count(stem(w.text))
			if err != nil {
				return 0, err
			}
			rarity := math.Log1p(a.docs/float64(count+1)) / math.Log1p(a.docs/2)
			for _, asked := range a.asked {
				a.worth[w.text] = append(a.worth[w.text], rarity*float64(w.Cosine(asked.Word)))
			}
		}
		for i, worth := range a.worth[w.text] {
			best[i] = max(best[i], worth)
		}
	}
	var sum, weights float64
	for i, asked := range a.asked {
		sum, weights = sum+best[i]*float64(asked.weight()), weights+float64(asked.weight())
	}
	return sum / weights, nil
}
