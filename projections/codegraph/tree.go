package codegraph

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	quiet      = 2 * time.Second
	mostPutOff = 15 * time.Second
)

// tree is a folder that is kept indexed: a registered checkout, or a working copy of one.
type tree struct {
	repo       *repo
	root, seed string
	stop       context.CancelFunc
	stopped    chan struct{}

	// layer and view are guarded by the repo's lock.
	layer     *layer
	view      *view
	sightings map[string]sighting

	done, total atomic.Int64
	// asked is when a query last came, in Unix seconds.
	asked atomic.Int64
	// noticed tells of a changed file, and urged of a run that must not be put off.
	noticed, urged chan struct{}

	mu sync.Mutex
	// wanted and served count requests. finished is closed and replaced after each run.
	wanted, served int
	finished       chan struct{}
	behind         bool
	report         *Report
	failure        error
}

func (r *repo) newTree(root, seed string) *tree {
	t := &tree{
		repo: r, root: root, seed: seed, layer: newLayer(), stopped: make(chan struct{}),
		noticed: make(chan struct{}, 1), urged: make(chan struct{}, 1), finished: make(chan struct{}),
	}
	t.asked.Store(time.Now().Unix())
	t.request()
	return t
}

func (t *tree) start() {
	t.renewView()
	var ctx context.Context
	ctx, t.stop = context.WithCancel(t.repo.ctx)
	t.repo.running.Go(func() { t.follow(ctx) })
}

func (t *tree) registered() bool { return t == t.repo.base }

func (t *tree) renewView() {
	if t.view = newView(t.repo.base.layer, t.layer); t.registered() {
		t.view.over = nil
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// request asks for a run that starts after now.
func (t *tree) request() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wanted++
	signal(t.urged)
}

// notice asks for a run once the files have been quiet for a while.
func (t *tree) notice() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.behind = true
	signal(t.noticed)
}

// await returns when every run that has been requested is over, or the context is.
func (t *tree) await(ctx context.Context) {
	t.mu.Lock()
	for wanted := t.wanted; t.served < wanted; t.mu.Lock() {
		finished := t.finished
		t.mu.Unlock()
		select {
		case <-finished:
		case <-t.stopped:
			return
		case <-ctx.Done():
			return
		}
	}
	t.mu.Unlock()
}

func (t *tree) follow(ctx context.Context) {
	defer close(t.stopped)
	defer t.repo.index.watcher.release(t)
	var calm, overdue <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.noticed:
			if calm = time.After(quiet); overdue == nil {
				overdue = time.After(mostPutOff)
			}
			continue
		case <-t.urged:
		case <-calm:
		case <-overdue:
		}
		calm, overdue = nil, nil
		if !t.registered() {
			t.repo.base.await(ctx)
		}
		select {
		case t.repo.index.turn <- struct{}{}:
			t.run(ctx)
			<-t.repo.index.turn
		case <-ctx.Done():
		}
	}
}

func (t *tree) run(ctx context.Context) {
	t.mu.Lock()
	wanted := t.wanted
	t.mu.Unlock()
	report, err := t.scan(ctx)
	if err == nil && t.registered() {
		t.repo.words.begin()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure = err; err == nil {
		t.report = &report
	}
	t.served, t.behind = wanted, len(t.noticed) > 0
	close(t.finished)
	t.finished = make(chan struct{})
}
