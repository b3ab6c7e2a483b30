package app

import (
	"context"
	"log/slog"
	"sync"

	"github.com/riverqueue/river"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/reviews"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/codegraph"
	"github.com/wardroom-mcp/wardroom/projections/reviewview"
)

func wireReviews(w *wiring) {
	v := reviewview.New(w.models, w.config.Embeddings)
	h := reviews.New(w.kernel, reviews.Config{
		Runs: w.runs, Memories: w.memories, GitHub: w.github, Folders: w.folders,
		Confined: func() bool { return probeSandbox() == nil }, Lookups: reviewLookups{v, w},
	})
	w.models.Add(reviewview.Projection)
	w.reactors = append(w.reactors, h.Reactor())
	river.AddWorker(w.workers, reviews.Worker{Handlers: h})
	w.tools.Add("review", tools.Review(h)...)
	w.methods.Add("review", operator.Reviews(h, v)...)
	w.services = append(w.services, func(ctx context.Context, s *Server) (func(), error) {
		var running sync.WaitGroup
		running.Go(func() {
			if err := resumeReviews(ctx, s, v); err != nil && ctx.Err() == nil {
				slog.Warn("interrupted reviews are left to their own jobs", "cause", err)
			}
		})
		return running.Wait, nil
	})
}

// resumeReviews looks again at every review that waits, since a restore cancels jobs and a crash can hide that one was published.
func resumeReviews(ctx context.Context, s *Server, v *reviewview.Queries) error {
	unsettled, err := v.Unsettled(ctx)
	for i := 0; i < len(unsettled) && err == nil; i++ {
		cause := es.Cause{Workspace: unsettled[i].WorkspaceID, Correlation: commands.NewOrigin("").Correlation}
		_, err = s.jobs.Insert(ctx, reviews.Resume{Cause: cause, Space: unsettled[i].ID}, nil)
	}
	return err
}

type reviewLookups struct {
	*reviewview.Queries
	w *wiring
}

func (l reviewLookups) Remembered(ctx context.Context, by es.Caller, repo id.Repo, domain string) ([]string, error) {
	return l.w.briefer.Queries.Remembered(ctx, by, repo, domain)
}

func (l reviewLookups) Graph(ctx context.Context, by es.Caller, repo id.Repo, folder string, files []string) (review.Graph, error) {
	excerpt, err := l.w.code.Excerpt(ctx, by.Workspace, repo, folder, files)
	graph := review.Graph{Indexed: excerpt.Indexed, Impact: map[string]int{}}
	for name, f := range excerpt.Files {
		graph.Impact[name] = f.Impact
	}
	symbol := func(s codegraph.Symbol) review.Symbol {
		return review.Symbol{File: s.FilePath, Name: s.Name, Owner: s.Owner}
	}
	for _, e := range excerpt.Edges {
		// A guess by name alone would join unrelated files and vouch for invented arrows.
		if !e.Uncertain {
			graph.Edges = append(graph.Edges, review.Edge{From: symbol(e.From), To: symbol(e.To)})
		}
	}
	return graph, err
}
