package main

import (
	"context"
	"net/http"
	"net/http/httptest"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
)

// bareGet serves get_ticket with nothing but Echo and a SELECT of the read model's row.
func bareGet(ctx context.Context, r *rig) (*rig, error) {
	pool, err := pgxpool.New(ctx, r.databaseURL)
	if err != nil {
		return nil, err
	}
	var workspace string
	if err := pool.QueryRow(ctx, `SELECT workspace_id FROM rm_tickets.tickets LIMIT 1`).Scan(&workspace); err != nil {
		pool.Close()
		return nil, err
	}
	routes := echo.New()
	routes.POST("/mcp", func(c echo.Context) error {
		var call struct {
			Params struct {
				Arguments struct {
					ID string `json:"ticket_id"`
				}
			}
		}
		if err := c.Bind(&call); err != nil {
			return err
		}
		rows, _ := pool.Query(c.Request().Context(), `SELECT * FROM rm_tickets.tickets WHERE workspace_id = $1 AND id = $2`, workspace, call.Params.Arguments.ID)
		row, err := pgx.CollectOneRow(rows, pgx.CollectableRow.Values)
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, map[string][]any{"result": row})
	})
	server := httptest.NewServer(routes)
	r.closers = append(r.closers, func() error { server.Close(); pool.Close(); return nil })
	return &rig{client: remote.Client{URL: server.URL}}, nil
}
