package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/cmd/internal/backup"
	"github.com/wardroom-mcp/wardroom/commands/redactions"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/seal"
	"github.com/wardroom-mcp/wardroom/mcpapi/audit"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
	"github.com/wardroom-mcp/wardroom/migrations"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

// The files of the audit trail in the data folder.
const (
	SigningKeyFile = "signing.key"
	PublicKeyFile  = "audit.pub"
	CheckpointFile = "audit.checkpoint"
	// redactedFile counts the redactions that this node's indexes are rid of.
	redactedFile = "indexes.redacted"
)

func wireAudit(w *wiring) {
	w.redactions = redactions.New(w.kernel, derived{w})
	w.methods.Add("audit", operator.Redactions(w.redactions)...)
	w.trail = audit.Trail{Kernel: w.kernel, Gate: w.gate, Redactions: w.redactions, WorkspaceNamed: workspaceview.New(w.models).WorkspaceNamed}
	w.routes = append(w.routes, w.trail.Route, func(e *echo.Echo, t *transport.Transport) { e.GET("/backup", t.Authenticated(w.backup)) })
	w.services = append(w.services, func(ctx context.Context, _ *Server) (func(), error) {
		var following sync.WaitGroup
		following.Go(func() { w.redactions.Follow(ctx) })
		return following.Wait, nil
	})
	w.probes = append(w.probes, func(context.Context) operator.Capability {
		if w.sealer == nil {
			return operator.Capability{Name: "sealing", Detail: "the log's key is not at " + w.signingKey()}
		}
		return operator.Capability{Name: "sealing", Available: true, Detail: "the public key is " + filepath.Join(w.config.Data, PublicKeyFile)}
	})
}

func (w *wiring) signingKey() string {
	return cmp.Or(w.config.SigningKey, filepath.Join(w.config.Data, SigningKeyFile))
}

func (s *Server) claimFormat(ctx context.Context) error {
	schemas := map[string]int{}
	for _, aggregate := range s.kernel.Aggregates() {
		for _, event := range aggregate.Events {
			schemas[event.EventType()] = es.SchemaOf(event)
		}
	}
	return migrations.ClaimFormat(ctx, s.kernel.DB, schemas)
}

func (s *Server) openSeals(ctx context.Context) error {
	ledger := seal.Ledger{DB: s.kernel.DB}
	if err := ledger.Prepare(ctx); err != nil {
		return err
	}
	key, err := ledger.OpenKey(ctx, s.signingKey())
	if errors.Is(err, seal.ErrNotOurs) && s.config.SigningKey == "" {
		level := map[bool]slog.Level{true: slog.LevelWarn}[s.supervised()] // among several nodes it is usual
		slog.Log(ctx, level, "this node does not seal the log, because it lacks the log's signing key", "file", s.signingKey())
		return nil
	} else if err != nil {
		return err
	}
	if s.sealer, err = seal.NewSealer(ledger, key, filepath.Join(s.config.Data, CheckpointFile)); err != nil {
		return err
	}
	return writeFile(filepath.Join(s.config.Data, PublicKeyFile), key.Public)
}

func (w *wiring) backup(c echo.Context, who gate.Identity) error {
	if who.Role != es.RoleOperator {
		return transport.Refuse(c, gate.ErrNotOperator)
	}
	c.Response().Header().Set(echo.HeaderContentType, "application/zip")
	ctx := c.Request().Context()
	from := backup.Source{DatabaseURL: w.kernel.DB.Config().ConnString(), Version: Version, Folder: w.config.Data, Files: []string{PublicKeyFile, CheckpointFile}}
	if w.config.store() != inPostgres {
		from.Log = w.kernel.Store
	}
	before, err := w.redactions.Sync(ctx)
	if err == nil {
		err = backup.Write(ctx, c.Response(), from)
	}
	if err != nil || from.Log == nil {
		return audit.Fail(c, err)
	}
	// The log was read after the dump, and may have blanks that the backup cannot account for.
	after, err := w.redactions.Sync(ctx)
	if err == nil && after != before {
		err = errors.New("a redaction was made during the backup, which must be repeated")
	}
	return audit.Fail(c, err)
}

// derived implements redactions.Derived.
type derived struct{ *wiring }

func (d derived) RebuildShared(ctx context.Context, eventTypes []string) error {
	return d.models.RebuildReaders(ctx, eventTypes)
}

func (d derived) RebuildOwn(ctx context.Context, redactions int) error {
	path, count := filepath.Join(d.config.Data, redactedFile), strconv.Itoa(redactions)
	if saved, _ := os.ReadFile(path); redactions == 0 || string(saved) == count+"\n" {
		return nil
	}
	for _, x := range d.indexes {
		if err := x.Rebuild(ctx); err != nil {
			return err
		}
	}
	return writeFile(path, count)
}
