package search

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/projections/search/wordvec"
)

const (
	embedTimeout = time.Minute
	// maxEmbedBytes keeps a text inside the context of small models.
	maxEmbedBytes = 2000
	maxReplyBytes = 64 << 20
)

// Model says where vectors come from. The zero value is the built-in word vectors.
type Model struct {
	// URL is an OpenAI-compatible endpoint, with or without its final /embeddings.
	URL  string
	Name string
	// Key, if set, is sent as a bearer token.
	Key string
}

// Check refuses a model that could never answer.
func (m Model) Check() error {
	if m.builtIn() {
		if m.Name != "" {
			return errors.New("a model's name needs its endpoint too")
		}
		return nil
	}
	if u, err := url.Parse(m.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("it must be an http or https URL, such as http://localhost:11434/v1")
	}
	return nil
}

func (m Model) builtIn() bool { return m.URL == "" }

// tag is stored with each vector, so that a new model is noticed.
func (m Model) tag() string {
	if m.builtIn() {
		return "words/2"
	}
	return id.Hash(m.URL, m.Name)[:8]
}

// vector is a direction, quantised to signed bytes. It is empty for a text of
// which the model knows nothing.
type vector struct {
	Parts []byte `json:"parts,omitempty"`
	// Scale brings Parts to length 1.
	Scale float32 `json:"scale,omitempty"`
}

func quantise(direction []float32) vector {
	var peak, squares float64
	for _, x := range direction {
		peak = max(peak, math.Abs(float64(x)))
	}
	if peak == 0 {
		return vector{}
	}
	parts := make([]byte, len(direction))
	for i, x := range direction {
		q := math.Round(float64(x) / peak * 127)
		parts[i], squares = byte(int8(q)), squares+q*q
	}
	return vector{parts, float32(1 / math.Sqrt(squares))}
}

func (v vector) cosine(other vector) float32 {
	a, b := v.Parts, other.Parts
	if len(a) != len(b) {
		return 0
	}
	var dot int32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		dot += int32(int8(a[0]))*int32(int8(b[0])) + int32(int8(a[1]))*int32(int8(b[1])) +
			int32(int8(a[2]))*int32(int8(b[2])) + int32(int8(a[3]))*int32(int8(b[3]))
	}
	for i := range a {
		dot += int32(int8(a[i])) * int32(int8(b[i]))
	}
	return float32(dot) * v.Scale * other.Scale
}

type knownWord struct {
	text string
	wordvec.Word
}

// knownWords returns the distinct words of a text that have vectors.
func knownWords(text string) (words []knownWord) {
	seen := map[string]bool{}
	for _, t := range tokenize(text) {
		if t.kind == plain && len(t.text) > 1 && !stopWords()[t.text] && !seen[t.text] {
			if w, ok := wordvec.Lookup(t.text); ok {
				words, seen[t.text] = append(words, knownWord{t.text, w}), true
			}
		}
	}
	return words
}

// weight lets common words count for less.
func (w knownWord) weight() float32 { return float32(w.Rank / (w.Rank + 500)) }

func clipText(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxEmbedBytes)], "")
}

func averageWords(text string) vector {
	sum := make([]float32, wordvec.Dims)
	for _, w := range knownWords(clipText(text)) {
		w.AddTo(sum, w.weight())
	}
	return quantise(sum)
}

// errRejected is an endpoint that is up but will not take these texts.
var errRejected = errors.New("the embeddings endpoint rejected the request")

func (m Model) embed(ctx context.Context, texts []string) ([]vector, error) {
	vectors := make([]vector, len(texts))
	if m.builtIn() {
		for i, text := range texts {
			vectors[i] = averageWords(text)
		}
		return vectors, nil
	}
	var reply struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	if err := m.post(ctx, texts, &reply); err != nil {
		return nil, err
	}
	for _, item := range reply.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = quantise(item.Embedding)
		}
	}
	for _, v := range vectors {
		if v.Parts == nil {
			return nil, errors.New("the embeddings endpoint did not return a vector for each text")
		}
	}
	return vectors, nil
}

// post keeps the URL and the reply's body out of its errors: they may hold a key or a text.
func (m Model) post(ctx context.Context, texts []string, reply any) error {
	request := struct {
		Model string   `json:"model,omitempty"`
		Input []string `json:"input"`
	}{Model: m.Name}
	for _, text := range texts {
		request.Input = append(request.Input, clipText(text))
	}
	body, _ := json.Marshal(request) // strings always encode
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err)
	}
	r.URL.Path = strings.TrimSuffix(strings.TrimSuffix(r.URL.Path, "/"), "/embeddings") + "/embeddings"
	if r.Header.Set("Content-Type", "application/json"); m.Key != "" {
		r.Header.Set("Authorization", "Bearer "+m.Key)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return fmt.Errorf("the embeddings endpoint cannot be reached: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return fmt.Errorf("%w with %s", errRejected, response.Status)
	default:
		return fmt.Errorf("the embeddings endpoint answered %s", response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(reply); err != nil {
		return fmt.Errorf("the embeddings endpoint's reply cannot be read: %w", err)
	}
	return nil
}
