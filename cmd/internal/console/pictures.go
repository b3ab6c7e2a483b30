package console

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console/draw"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/domain/plan"
	"github.com/wardroom-mcp/wardroom/domain/review"
)

func addTask(g *draw.Graph, t orchestration.Task, note string) {
	g.Nodes = append(g.Nodes, &draw.Node{Key: t.Key, Label: t.Title, Notes: []string{note}})
	for _, earlier := range t.DependsOn {
		g.Edges = append(g.Edges, draw.Edge{From: earlier, To: t.Key})
	}
}

func planGraph(p plan.Plan) template.HTML {
	g := draw.Graph{Title: "The plan's steps", Direction: draw.Right}
	for _, n := range p.Nodes {
		addTask(&g, n.Task, n.Key)
	}
	return g.SVG()
}

func proposalGraph(p orchestration.Proposal) template.HTML {
	g := draw.Graph{Title: "The orchestration's steps", Direction: draw.Right}
	for _, s := range p.SubTickets {
		addTask(&g, s.Task, s.RoleKey)
	}
	return g.SVG()
}

func runGraph(t pipeline.Template, progress map[string]pipeline.Progress) template.HTML {
	g := draw.Graph{Title: "The run's steps", Direction: draw.Right}
	for _, step := range t.Steps {
		status := string(cmp.Or(progress[step.ID].Status, pipeline.Pending))
		g.Nodes = append(g.Nodes, &draw.Node{Key: step.ID, Label: cmp.Or(step.Config.Label, step.ID), Notes: []string{status}, Class: status})
		for _, trigger := range append([]pipeline.Edge{{Sources: step.WaitFor}}, step.Triggers...) {
			for _, source := range trigger.Sources {
				g.Edges = append(g.Edges, draw.Edge{From: source, To: step.ID, Label: trigger.Route})
			}
		}
	}
	return g.SVG()
}

// diagram draws a review's diagram. An arrow that the code does not bear out is dashed.
func diagram(d review.Diagram) template.HTML {
	g := draw.Graph{Title: d.Title, Direction: draw.Right}
	for _, name := range slices.Concat(d.Participants, d.States) {
		g.Add(name, name)
	}
	for _, e := range d.Entities {
		node := g.Add(e.Name, e.Name)
		for _, f := range e.Fields {
			node.Notes = append(node.Notes, strings.TrimSpace(f.Name+" "+f.Type))
		}
	}
	for i, a := range d.Arrows() {
		g.Connect(draw.Edge{From: a.From, To: a.To, Label: a.Label, Dashed: slices.Contains(d.Doubtful, i)})
	}
	if d.Kind == review.Sequence {
		return g.Sequence()
	}
	return g.SVG()
}
