package relation

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

var empty = estest.Given(Events)

func add(a id.Ticket, k Kind, b id.Ticket) func(Graph) ([]Event, error) {
	return Edit{Link: Link{a, k, b}}.Decide
}

func remove(a id.Ticket, k Kind, b id.Ticket) func(Graph) ([]Event, error) {
	return Edit{Link{a, k, b}, "remove"}.Decide
}

func TestALinkIsTheSameFromBothSides(t *testing.T) {
	for kind, back := range map[Kind]Kind{Blocking: BlockedBy, RelatedTo: RelatedTo, DuplicateOf: DuplicatedBy, SubIssueOf: ParentOf} {
		link := Link{"a", kind, "b"}
		linked := empty.When(add("b", back, "a")).Then(t, Added{link})
		linked.When(add("a", kind, "b")).ThenNothing(t)
		linked.When(remove("b", back, "a")).Then(t, Removed{link}).When(remove("a", kind, "b")).ThenNothing(t)
		empty.When(add("a", kind, "a")).ThenError(t, es.ErrInvalid, "itself")
	}
}

func TestParents(t *testing.T) {
	family := empty.And(Added{Link{"b", SubIssueOf, "a"}}, Added{Link{"c", SubIssueOf, "b"}})
	family.When(add("c", ParentOf, "a")).ThenError(t, ErrLoop, "a is an ancestor of c")
	family.When(remove("c", SubIssueOf, "a")).ThenNothing(t)
	family.When(add("c", SubIssueOf, "a")).Then(t, Removed{Link{"c", SubIssueOf, "b"}}, Added{Link{"c", SubIssueOf, "a"}})
	family.When(add("a", Blocking, "c")).Then(t, Added{Link{"a", Blocking, "c"}})
}

// The oracle is the transitive closure, kept by brute force.
func TestExactlyTheBlockersThatLoopAreRefused(t *testing.T) {
	const size = 25
	random := rand.New(rand.NewPCG(1, 2))
	var g Graph
	var reaches [size][size]bool
	for i := range size {
		reaches[i][i] = true
	}
	for range 400 {
		a := random.IntN(size)
		b := (a + 1 + random.IntN(size-1)) % size
		events, err := add(id.Ticket(fmt.Sprint(a)), Blocking, id.Ticket(fmt.Sprint(b)))(g)
		if reaches[b][a] {
			require.ErrorIs(t, err, ErrLoop)
			continue
		}
		require.NoError(t, err)
		for _, e := range events {
			e.Apply(&g, es.Meta{})
		}
		for i := range size {
			for j := range size {
				reaches[i][j] = reaches[i][j] || reaches[i][a] && reaches[b][j]
			}
		}
	}
}

func TestExtendingALongChainDoesNotWalkIt(t *testing.T) {
	const length = 10_000
	var g Graph
	for i := range length {
		Added{Link{id.Ticket(fmt.Sprint(i)), Blocking, id.Ticket(fmt.Sprint(i + 1))}}.Apply(&g, es.Meta{})
	}
	for _, l := range []Link{{"new", Blocking, "0"}, {id.Ticket(fmt.Sprint(length)), Blocking, "new"}} {
		require.Less(t, testing.AllocsPerRun(1, func() { g.closesLoop(l) }), 20.0)
	}
}
