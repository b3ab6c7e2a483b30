package calls

import (
	"context"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// portions is how many queries a token that uses its whole limit costs.
const portions = 100

// Rates limits the requests of each token, over all nodes together. A node
// takes the allowance from Postgres a portion at a time.
type Rates struct {
	kernel    *commands.Kernel
	perMinute int
	tokens    *lru.Cache[id.Credential, *portion]
}

type portion struct {
	turn chan struct{}
	left int
	// last is set if the minute has no further portion.
	last bool
	ends time.Time
}

// NewRates wires the limit, which is none if perMinute is zero.
func NewRates(k *commands.Kernel, perMinute int) *Rates {
	tokens, _ := lru.New[id.Credential, *portion](trackedCallers) // fails only for a size below 1
	return &Rates{k, perMinute, tokens}
}

// Take counts one request. Past the limit it returns how long to wait.
func (r *Rates) Take(ctx context.Context, token id.Credential) (wait time.Duration, err error) {
	if r.perMinute == 0 {
		return 0, nil
	}
	p := &portion{turn: make(chan struct{}, 1)}
	if known, ok, _ := r.tokens.PeekOrAdd(token, p); ok {
		p = known
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if !time.Now().Before(p.ends) || p.left == 0 && !p.last {
		if err := r.refill(ctx, token, p); err != nil {
			return 0, fmt.Errorf("count a request: %w", err)
		}
	}
	if p.left == 0 {
		return max(time.Until(p.ends), time.Second), nil
	}
	p.left--
	return 0, nil
}

func (r *Rates) refill(ctx context.Context, token id.Credential, p *portion) error {
	var used int
	var remaining time.Duration
	size := max(r.perMinute/portions, 1)
	err := r.kernel.DB.QueryRow(ctx, `
		WITH swept AS (DELETE FROM wardroom.rates WHERE credential_id IN (
			SELECT credential_id FROM wardroom.rates WHERE ends_at < now() - interval '1 hour' AND credential_id <> $1 FOR UPDATE SKIP LOCKED))
		INSERT INTO wardroom.rates AS r VALUES ($1, $2, now() + interval '1 minute')
		ON CONFLICT (credential_id) DO UPDATE SET
			used = $2 + CASE WHEN r.ends_at > now() THEN r.used ELSE 0 END,
			ends_at = CASE WHEN r.ends_at > now() THEN r.ends_at ELSE excluded.ends_at END
		RETURNING used, ends_at - now()`, token, size).Scan(&used, &remaining)
	if err == nil {
		p.left, p.last, p.ends = min(max(r.perMinute-(used-size), 0), size), used >= r.perMinute, time.Now().Add(remaining)
	}
	return err
}
