package pipelines

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands/sandbox"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

func (h *Handlers) call(ctx context.Context, t task) (*pipeline.Finish, error) {
	library, err := h.Library(ctx, t.by)
	if err != nil {
		return nil, err
	}
	b := pipeline.Brief{Parent: t.Attempt, Payload: pipeline.Values{"workspace_id": pipeline.JSON(t.by.Workspace)}}
	if b.Template, err = library.Template(t.step.Config.Extras.Template); err != nil {
		return nil, err
	}
	for _, key := range t.step.Config.InputKeys {
		var ok bool
		if b.Payload[key], ok = t.run.Scope().Get(key); !ok {
			return nil, pipeline.ErrUnresolved.Withf("%s has no value", key)
		}
	}
	if limit := t.run.Template.CapCents; limit > 0 {
		left := max(limit-t.run.Cents, 0.01)
		b.Template.CapCents = min(cmp.Or(b.Template.CapCents, left), left)
	}
	child := id.Derive[pipeline.RunID](string(t.Run), t.Step, strconv.Itoa(t.Number))
	return nil, h.begin(ctx, t, pipeline.Work{Child: child}, func() error {
		_, err := h.Start(ctx, t.by, child, b)
		return err
	})
}

func (h *Handlers) collectChild(ctx context.Context, by es.Caller, key pipeline.RunID) (*pipeline.Finish, error) {
	child, err := h.Get(ctx, by, key)
	switch {
	case err != nil || !child.Status.Ended():
		return nil, err
	case child.Status != pipeline.Completed:
		return &pipeline.Finish{Error: "run " + string(key) + " " + string(child.Status) + ": " + child.Error}, nil
	}
	return &pipeline.Finish{Output: pipeline.JSON(child.State), Cents: child.Cents}, nil
}

func (h *Handlers) choose(_ context.Context, t task) (*pipeline.Finish, error) {
	route, err := t.step.Config.Extras.Route(t.run.Scope(), func(path string) bool {
		// A root keeps a link that a script made from showing the host's files.
		folder, err := os.OpenRoot(h.folder(t))
		if err != nil {
			return false
		}
		defer folder.Close()
		_, err = folder.Stat(path)
		return err == nil
	})
	return &pipeline.Finish{Output: pipeline.JSON(route)}, err
}

func (h *Handlers) post(ctx context.Context, t task) (*pipeline.Finish, error) {
	x, scope := t.step.Config.Extras, t.run.Scope()
	in, err := scope.Plain(cmp.Or(x.Space, "{{space_id}}"))
	content, unfilled := scope.Plain(cmp.Or(x.Content, "{{content}}"))
	if err = cmp.Or(err, unfilled); err != nil {
		return nil, err
	}
	posted, err := h.spaces.Post(ctx, t.by, message.Post{Message: message.Message{Space: id.Space(in), Sender: message.Server, Content: content}})
	return &pipeline.Finish{Output: pipeline.JSON(posted.ID)}, err
}

func (h *Handlers) folder(t task) string {
	return filepath.Join(h.data, "pipelines", string(t.by.Workspace), string(t.Run))
}

// maxValue is below what Linux lets one variable hold.
const maxValue = 120 << 10

func (h *Handlers) script(ctx context.Context, t task) (outcome *pipeline.Finish, err error) {
	if t.run.Steps[t.Step].Work != nil {
		return &pipeline.Finish{Error: "the server stopped while it ran", Interrupted: true}, nil
	}
	spec := sandbox.Spec{Dir: h.folder(t), Writable: []string{h.folder(t)}, Network: t.step.Config.Extras.Network}
	script, env, err := t.run.Scope().Script(t.step.Config.Script)
	if err != nil {
		return nil, err
	}
	for _, text := range append(env, script) {
		if len(text) > maxValue {
			return nil, es.ErrTooLarge.Withf("a script, and each value in it, may have at most %d bytes", maxValue)
		}
	}
	if spec.Unconfined, err = h.runs.Unconfined(); err != nil {
		return nil, err
	}
	spec.Argv, spec.Env = []string{"bash", "-c", script}, env
	err = h.begin(ctx, t, pipeline.Work{}, func() (err error) {
		outcome, err = h.execute(ctx, t, spec)
		return err
	})
	return outcome, err
}

// execute kills the script if its attempt ends meanwhile, by time-out or cancellation.
func (h *Handlers) execute(ctx context.Context, t task, spec sandbox.Spec) (*pipeline.Finish, error) {
	if err := os.MkdirAll(spec.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := sandbox.GiveOnly(spec.Dir); err != nil {
		return nil, err
	}
	stdout, stderr := &capped{left: 256<<10 + 1}, &capped{left: 1500}
	spec.Stdout, spec.Stderr = stdout, stderr
	stream := h.pipelines.Stream(t.by.Workspace, t.Run)
	moved, stop := h.kernel.Watcher.Watch(func(r es.Record) bool { return r.Stream == stream })
	defer stop()
	process, err := sandbox.Start(ctx, spec)
	if err != nil {
		return &pipeline.Finish{Error: "the script could not start: " + err.Error()}, nil
	}
	defer process.Kill()
	for {
		if p, err := h.Get(ctx, t.by, t.Run); err == nil && !p.Current(t.Attempt) {
			return nil, nil
		}
		select {
		case <-moved:
		case <-process.Done():
			outcome := &pipeline.Finish{Output: pipeline.JSON(stdout.text())}
			if err := process.Wait(); err != nil {
				outcome.Error = err.Error() + ": " + stderr.text()
			} else if stdout.left == 0 {
				outcome.Error = "it wrote more than 256 KiB"
			}
			return outcome, ctx.Err()
		}
	}
}

// capped keeps the start of what a script writes.
type capped struct {
	kept bytes.Buffer
	left int
}

func (c *capped) Write(p []byte) (int, error) {
	n, _ := c.kept.Write(p[:min(len(p), c.left)]) // a buffer takes everything
	c.left -= n
	return len(p), nil
}

func (c *capped) text() string {
	return strings.TrimSpace(strings.ReplaceAll(c.kept.String(), "\x00", ""))
}
