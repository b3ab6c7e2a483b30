package app

import (
	"context"
	"fmt"

	"github.com/wardroom-mcp/wardroom/commands/memories"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/memoryview"
)

func wireMemory(w *wiring) {
	index := memoryview.NewIndex(w.indexFolder("memory"), w.config.Embeddings)
	v := memoryview.New(w.models, index, w.kernel.Now)
	w.memories = memories.New(w.kernel, v)
	w.briefer = memoryview.Briefer{Queries: v, Notes: w.memories.NotesOf}
	w.models.Add(memoryview.Projection)
	w.indexes = append(w.indexes, index)
	w.reactors = append(w.reactors, w.memories.Reactor())
	w.tools.Add("memory", tools.Memory(w.memories, v)...)
	w.methods.Add("memory", operator.Memory(w.memories, v, w.briefer)...)
	w.probes = append(w.probes, func(context.Context) operator.Capability {
		c := operator.Capability{Name: "embeddings", Available: true, Detail: "built-in word vectors"}
		if w.config.Embeddings.URL != "" {
			c.Detail = "the endpoint of --embeddings-url"
		}
		waiting, err := index.Backlog()
		if err != nil {
			c.Available, c.Detail = false, err.Error()
		}
		if waiting > 0 {
			c.Detail += fmt.Sprintf("; %d facts wait for a vector", waiting)
		}
		return c
	})
}
