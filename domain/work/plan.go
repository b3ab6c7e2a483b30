package work

import (
	"cmp"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

// Ready is a ticket that nothing holds up.
type Ready struct {
	Ticket   id.Ticket
	Title    string
	Assignee id.Agent
	Team     id.Team
	Project  id.Project
	// Repo is the one that it or its project names.
	Repo     id.Repo
	Children []ticket.Status
	// Place is where it stands in the queue.
	Place string
}

// Worker is an agent that may be given tickets.
type Worker struct {
	Agent id.Agent
	Teams []id.Team
	// Free is how many more it can take.
	Free int
}

// Assignment gives a ticket to a worker.
type Assignment struct {
	Ticket id.Ticket
	Agent  id.Agent
	Repo   id.Repo
}

// Skipped is a ready ticket that work cannot take as things are.
type Skipped struct {
	Ticket id.Ticket `json:"ticket_id"`
	Title  string    `json:"title"`
	Why    string    `json:"reason"`
}

// Plan is what work does next. Offer it the ready tickets in order.
type Plan struct {
	Terms   Started
	Workers []Worker
	Repos   []id.Repo
	// Room is how many more tickets all workers together can take.
	Room int

	Take []Assignment
	// Close are parents whose children are all done.
	Close   []id.Ticket
	Skipped []Skipped
	// Waiting counts the tickets that wait for a worker to be free.
	Waiting int
}

// MaxAhead bounds the changes that wait for checks, reviews and the queue. More would only grow stale, and conflict at a run's price.
const MaxAhead = 48

// Load returns how many more tickets may be taken beside the open changes, and how many of those each agent is writing.
func Load(maxRuns int, open []change.Summary) (room int, writing map[id.Agent]int) {
	room, writing = maxRuns, map[id.Agent]int{}
	ahead := 0
	for _, c := range open {
		switch c.Status {
		case change.Draft, change.NeedsWork:
			if c.Outside {
				continue
			}
			if writing[c.AuthorID]++; c.Obstacle == "" {
				room--
			}
		case change.Checking, change.InReview, change.InQueue:
			if c.Obstacle == "" && !c.Proposed && !c.Frozen {
				ahead++
			}
		}
	}
	if ahead >= MaxAhead {
		return 0, writing
	}
	return room, writing
}

// Full reports whether no further ticket could be taken.
func (p *Plan) Full() bool {
	return p.Room <= 0 || !slices.ContainsFunc(p.Workers, func(w Worker) bool { return w.Free > 0 })
}

// Offer decides what becomes of one ticket.
func (p *Plan) Offer(t Ready) {
	skip := func(why string) { p.Skipped = append(p.Skipped, Skipped{t.Ticket, t.Title, why}) }
	may := func(w Worker) bool {
		return t.Assignee == w.Agent || t.Assignee == "" && (t.Team == "" || slices.Contains(w.Teams, t.Team))
	}
	repo, err := ChooseRepo(cmp.Or(t.Repo, p.Terms.Repo), p.Repos)
	switch {
	case p.Terms.Repo != "" && t.Repo != "" && t.Repo != p.Terms.Repo:
	case ticket.ChildrenDone(t.Children):
		p.Close = append(p.Close, t.Ticket)
	case slices.Contains(t.Children, ticket.HasFailed):
		skip("one of its children has failed; reopen or cancel that")
	case err != nil:
		skip(err.Error())
	case !slices.ContainsFunc(p.Workers, may):
		skip("it is assigned to an agent or a team that is not among the workers")
	default:
		p.assign(t, repo, may)
	}
}

// assign picks the worker with the most room.
func (p *Plan) assign(t Ready, repo id.Repo, may func(Worker) bool) {
	best := &Worker{}
	for i, w := range p.Workers {
		if may(w) && w.Free > best.Free {
			best = &p.Workers[i]
		}
	}
	if best.Free == 0 || p.Room <= 0 {
		p.Waiting++
		return
	}
	best.Free, p.Room, p.Take = best.Free-1, p.Room-1, append(p.Take, Assignment{t.Ticket, best.Agent, repo})
}

// ErrNoRepo refuses a ticket whose repo cannot be told.
var ErrNoRepo = es.Refusal("no_repo", "the workspace has no repo; run `wardroom init` in one, or `wardroom repo add`")

// ChooseRepo returns the named repo, or else the workspace's only one.
func ChooseRepo(named id.Repo, all []id.Repo) (id.Repo, error) {
	switch {
	case slices.Contains(all, named):
		return named, nil
	case named != "":
		return "", ErrNoRepo.Withf("its repo %s is not registered; name another as the ticket's or its project's repo_id", named)
	case len(all) == 1:
		return all[0], nil
	case len(all) == 0:
		return "", ErrNoRepo
	}
	return "", ErrNoRepo.Withf("the workspace has %d repos, and neither the ticket nor its project names one as its repo_id", len(all))
}

// Page asks for ready tickets after a place in the queue.
type Page struct {
	Label, After string
	Limit        int
	// OnlyFor, unless it is nil, leaves out the tickets of other agents that could only be skipped.
	OnlyFor []id.Agent
}
