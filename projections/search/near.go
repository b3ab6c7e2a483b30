package search

import (
	"context"
	"slices"
)

// nearBatch is a request size that embeddings endpoints accept.
const nearBatch = 32

// CountNear returns, for each text, how many of the others have at least some cosine with it.
func (m Model) CountNear(ctx context.Context, texts, others []string, cosine float32) ([]int, error) {
	var vectors []vector
	for batch := range slices.Chunk(slices.Concat(texts, others), nearBatch) {
		some, err := m.embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, some...)
	}
	counts := make([]int, len(texts))
	for i := range texts {
		for _, other := range vectors[len(texts):] {
			if vectors[i].cosine(other) >= cosine {
				counts[i]++
			}
		}
	}
	return counts, nil
}
