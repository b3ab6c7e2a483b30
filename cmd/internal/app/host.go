package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
)

var probeSandbox = sync.OnceValue(func() error { return sandbox.Probe(context.Background()) })

// capabilities says what this host can run.
func (s *services) capabilities(ctx context.Context) []operator.Capability {
	sealing := operator.Capability{Name: "sealing", Available: true, Detail: "the public key is " + filepath.Join(s.config.Data, PublicKeyFile)}
	if !s.seals(ctx) {
		sealing.Available, sealing.Detail = false, "the log's key is not at "+s.config.signingKey()
	}
	confined := operator.Capability{Name: "confined runs", Available: true, Detail: "bubblewrap, with a network of their own"}
	if err := probeSandbox(); err != nil {
		confined.Available, confined.Detail = false, err.Error()
	}
	all := append([]operator.Capability{sealing, confined, s.embeddings()}, runCaps(s.config.RunLimits)...)
	for _, backend := range s.config.Rigs.backends() {
		p := backend.Probe(ctx)
		name := "rig: " + cmp.Or(string(p.Engine), string(p.Surface))
		detail := fmt.Sprintf("%s (%s); %s", p.Backend, p.Label, cmp.Or(p.InstallHint, p.Note))
		if p.RequiresInstall {
			detail = fmt.Sprintf("%s (%s) requires an install: %s", p.Backend, p.Label, p.InstallHint)
		}
		all = append(all, operator.Capability{Name: name, Available: p.Available, Detail: detail})
	}
	return all
}

func (s *services) embeddings() operator.Capability {
	c := operator.Capability{Name: "embeddings", Available: true, Detail: "built-in word vectors"}
	if s.config.Embeddings.URL != "" {
		c.Detail = "the endpoint of --embeddings-url"
	}
	waiting, err := s.views.memoryIndex.Backlog()
	if err != nil {
		c.Available, c.Detail = false, err.Error()
	}
	if waiting > 0 {
		c.Detail += fmt.Sprintf("; %d facts wait for a vector", waiting)
	}
	return c
}

var probeMemory = sync.OnceValue(func() error { return sandbox.ProbeMemory(context.Background()) })

// runCaps says which of a run's caps hold on this host.
func runCaps(l sandbox.Limits) []operator.Capability {
	describe := func(name string, limit int, how string, lacking func() error) operator.Capability {
		c := operator.Capability{Name: "run cap: " + name}
		switch {
		case limit == 0:
			c.Detail = "--run-" + name + " is 0"
		case probeSandbox() != nil:
			c.Detail = "there is no sandbox"
		case lacking() != nil:
			c.Detail = lacking().Error()
		default:
			c.Available, c.Detail = true, fmt.Sprintf(how, limit)
		}
		return c
	}
	return []operator.Capability{
		describe("processes", l.Processes, "%d, with threads; held by the kernel", func() error {
			if l.EnforcedProcesses() == 0 {
				return errors.New("it needs Linux 5.14")
			}
			return nil
		}),
		describe("memory", l.MemoryMB, "%d MB; measured twice a second", probeMemory),
		describe("disk", l.DiskMB, "%d MB of new and changed files; measured as the disk fills", func() error { return nil }),
	}
}
