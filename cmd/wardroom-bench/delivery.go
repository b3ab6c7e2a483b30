package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/commands/backlog"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/profile"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

const (
	deliveryTickets, deliveryWorkers = 200, 8
	// deliveryFiles is the size of the repo. Each ticket edits one of them, so it does not grow.
	deliveryFiles = 200
	// editAndCommit is a worker's whole job, given the ticket's number and what to write.
	editAndCommit = `echo "$2 $1" >"src/$(($1 % 200))" && git commit -qam work`
	slowCheck     = `sleep 2; ! grep -rq broken src`
)

// delivery times the merge queue, and what the server adds to a ticket's git commands.
func delivery(ctx context.Context, r *rig) ([]comparison, error) {
	table := [][]string{{"DELIVERY", "TICKETS", "MS EACH", "AGAINST", "MS EACH", "RATIO"}}
	row := func(name string, tickets int, each time.Duration, against string, other time.Duration, ratio float64) {
		table = append(table, []string{name, fmt.Sprint(tickets), fmt.Sprintf("%.0f", milliseconds(each)), against, fmt.Sprintf("%.0f", milliseconds(other)), fmt.Sprintf("%.2f", ratio)})
	}
	if r.options.wants("delivery", "queue") {
		for _, failing := range []int{0, 10} {
			serial, err := r.timeQueue(ctx, deliveryTickets/10, 1, failing)
			if err != nil {
				return nil, err
			}
			each, err := r.timeQueue(ctx, deliveryTickets, 4, failing)
			if err != nil {
				return nil, err
			}
			row(fmt.Sprintf("queue, %d%% failing (speed-up)", failing), deliveryTickets, each, "one check at a time", serial, float64(serial)/float64(each))
		}
	}
	if r.options.wants("delivery", "ticket") || r.options.wants("delivery", "growth") {
		each, err := r.timeTickets(ctx, deliveryTickets)
		if err != nil {
			return nil, err
		}
		bare, err := timeBareGit(ctx, r.data)
		if err != nil {
			return nil, err
		}
		if row("ticket (cost)", deliveryTickets, each, "bare git", bare, float64(each)/float64(bare)); r.options.wants("delivery", "growth") {
			many, err := r.timeTickets(ctx, 10*deliveryTickets)
			if err != nil {
				return nil, err
			}
			row("growth (cost)", 10*deliveryTickets, many, "a tenth as many", each, float64(many)/float64(each))
		}
	}
	r.tables = append(r.tables, table)
	return nil, nil
}

// shop is a workspace with a repo, a backlog and its workers.
type shop struct {
	*rig
	workspace, path string
}

// in is the parameters of a call in the shop's workspace.
type in struct {
	Workspace      string       `json:"workspace_id"`
	ID             string       `json:"id,omitempty"`
	Name           string       `json:"name,omitempty"`
	Path           string       `json:"path,omitempty"`
	Profile        string       `json:"runtime_profile_id,omitempty"`
	Check          string       `json:"check,omitempty"`
	Land           repo.Landing `json:"land,omitempty"`
	ParallelChecks int          `json:"parallel_checks,omitempty"`
	Review         *bool        `json:"review,omitempty"`
	MaxAttempts    int          `json:"max_attempts,omitempty"`
	Head           string       `json:"head,omitempty"`
	Cursor         string       `json:"cursor,omitempty"`
	Title          string       `json:"title,omitempty"`
}

func (s shop) call(ctx context.Context, method string, params in, result any) error {
	params.Workspace = s.workspace
	return s.server.Call(ctx, method, params, result)
}

func shell(ctx context.Context, folder, script string, args ...string) error {
	sh := exec.CommandContext(ctx, "sh", append([]string{"-ec", script, "sh"}, args...)...)
	sh.Dir, sh.Env = folder, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=bench", "GIT_AUTHOR_EMAIL=bench@example.com", "GIT_COMMITTER_NAME=bench", "GIT_COMMITTER_EMAIL=bench@example.com")
	if said, err := sh.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", script, err, said)
	}
	return nil
}

func shopRepo(ctx context.Context, beside string) (string, error) {
	folder, err := os.MkdirTemp(beside, "repo-")
	if err != nil {
		return "", err
	}
	const script = `git init -q -b main shop; cd shop; mkdir src; for i in $(seq 0 $1); do seq $i $((i + 999)) >src/$i; done; git add .; git commit -qm begin`
	return filepath.Join(folder, "shop"), shell(ctx, folder, script, fmt.Sprint(deliveryFiles-1))
}

// newShop files tickets, of which a percentage break slowCheck.
func (r *rig) newShop(ctx context.Context, tickets, failing int, land repo.Landing) (s shop, _ error) {
	path, err := shopRepo(ctx, r.data)
	if err != nil {
		return s, err
	}
	s = shop{r, fmt.Sprint("shop-", time.Now().UnixNano()), path}
	if err := r.server.Call(ctx, "workspace.upsert", map[string]string{"id": s.workspace, "name": s.workspace}, nil); err != nil {
		return s, err
	}
	worker := struct {
		Workspace string `json:"workspace_id"`
		profile.Create
	}{s.workspace, profile.Create{Draft: profile.Draft{
		Name: "script", Command: "sh", FixedArgs: []string{"-c", `set -- $(sed -n 's/.*Edit: //p'); cd repos/shop; ` + editAndCommit + "; echo Done"},
	}}}
	if err := r.server.Call(ctx, "profile.create", worker, nil); err != nil {
		return s, err
	}
	for i := range deliveryWorkers {
		if err := s.call(ctx, "agent.create", in{Name: fmt.Sprint("worker", i), Profile: "script"}, nil); err != nil {
			return s, err
		}
	}
	if err := s.call(ctx, "repo.add", in{Path: path}, nil); err != nil {
		return s, err
	}
	for i := range tickets {
		text := "sound"
		if failing > 0 && i%(100/failing) == 5 {
			text = "broken"
		}
		if err := r.server.Tool(ctx, "create_ticket", in{Workspace: s.workspace, Title: fmt.Sprintf("Edit: %d %s", i, text)}, nil); err != nil {
			return s, err
		}
	}
	return s, s.call(ctx, "repo.update", in{ID: "shop", Check: "true", Land: land}, nil)
}

// await returns once work is idle, with so many changes in a status.
func (s shop) await(ctx context.Context, status change.Status, want int) error {
	for ; ; time.Sleep(250 * time.Millisecond) {
		var now backlog.Status
		if err := s.call(ctx, "work.status", in{}, &now); err != nil {
			return err
		}
		if now.Idle && now.Counts[status] != want {
			return fmt.Errorf("work ended with %v, not %d %s: %s; the last were %+v", now.Counts, want, status, now.Paused, now.Ended)
		}
		if now.Idle {
			return nil
		}
	}
}

func (s shop) work(ctx context.Context, status change.Status, want int) error {
	if err := s.call(ctx, "work.start", in{Review: new(false), MaxAttempts: 1}, nil); err != nil {
		return err
	}
	return s.await(ctx, status, want)
}

// timeTickets returns the time for each ticket, from an open backlog to commits on main.
func (r *rig) timeTickets(ctx context.Context, tickets int) (time.Duration, error) {
	s, err := r.newShop(ctx, tickets, 0, repo.Auto)
	if err != nil {
		return 0, err
	}
	if _, err := r.settle(ctx); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := s.work(ctx, change.HasLanded, tickets); err != nil {
		return 0, err
	}
	return time.Since(began) / time.Duration(tickets), s.call(ctx, "work.stop", in{}, nil)
}

// timeQueue returns the time for each change from the queue on. They are all made first, and then approved.
func (r *rig) timeQueue(ctx context.Context, tickets, parallel, failing int) (time.Duration, error) {
	s, err := r.newShop(ctx, tickets, failing, repo.Ask)
	if err != nil {
		return 0, err
	}
	if err := s.work(ctx, change.Ready, tickets); err != nil {
		return 0, err
	}
	if err := s.call(ctx, "repo.update", in{ID: "shop", Check: slowCheck, ParallelChecks: parallel}, nil); err != nil {
		return 0, err
	}
	began := time.Now()
	for cursor, more := "", true; more; more = cursor != "" {
		var page struct {
			Items []change.Summary
			Next  string `json:"next_cursor"`
		}
		if err := s.call(ctx, "change.list", in{Cursor: cursor}, &page); err != nil {
			return 0, err
		}
		for _, c := range page.Items {
			if err := s.call(ctx, "change.land", in{ID: string(c.ID), Head: c.Head}, nil); err != nil {
				return 0, err
			}
		}
		cursor = page.Next
	}
	if err := s.await(ctx, change.HasLanded, tickets*(100-failing)/100); err != nil {
		return 0, err
	}
	return time.Since(began) / time.Duration(tickets), s.call(ctx, "work.stop", in{}, nil)
}

// timeBareGit does a ticket's work with git alone: a copy for the worker, and a clean one of
// the squashed commit for each of the two checks. Only landing takes turns.
func timeBareGit(ctx context.Context, beside string) (time.Duration, error) {
	path, err := shopRepo(ctx, beside)
	if err != nil {
		return 0, err
	}
	const (
		clone  = `git clone -q --shared . "../$1"; (cd "../$1"; ` + editAndCommit + `); git fetch -q --no-auto-gc --no-write-fetch-head "../$1" "HEAD:refs/tickets/$1"; rm -rf "../$1"; `
		squash = `commit=$(git commit-tree -p main -m "$1" $(git merge-tree --write-tree main "refs/tickets/$1")); `
		check  = `git clone -q --shared --no-checkout . "../$1"; git -C "../$1" checkout -q $commit; rm -rf "../$1"; `
	)
	var landing sync.Mutex
	var workers errgroup.Group
	workers.SetLimit(deliveryWorkers)
	began := time.Now()
	for i := range deliveryTickets {
		workers.Go(func() error {
			if err := shell(ctx, path, clone+strings.Repeat(squash+check, 2), fmt.Sprint(i), "sound"); err != nil {
				return err
			}
			landing.Lock()
			defer landing.Unlock()
			return shell(ctx, path, squash+`git -c gc.auto=0 merge -q --ff-only $commit`, fmt.Sprint(i))
		})
	}
	err = workers.Wait()
	return time.Since(began) / deliveryTickets, err
}
