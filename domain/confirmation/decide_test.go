package confirmation

import (
	"testing"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/estest"
)

var (
	ask       = Ask{Key: "cnf_a", Call: "first", Question: Question{Tool: "push"}, Watched: true, Now: estest.Now}
	requested = Requested{"cnf_a.1", ask.Question, estest.Now.Add(Patience)}
	second    = Requested{"cnf_a.2", ask.Question, estest.Now.Add(Patience)}
	approved  = Approved{Reply{ID: "cnf_a.1"}}
	open      = estest.Given(Events, requested)
)

func asking(change func(*Ask)) func(Confirmation) ([]Event, error) {
	a := ask
	change(&a)
	return a.Decide
}

func TestAskOpensOneRoundAndOnlyForAnApprover(t *testing.T) {
	none := estest.Given(Events)
	none.When(ask.Decide).Then(t, requested).When(ask.Decide).ThenNothing(t)
	none.When(asking(func(a *Ask) { a.Watched = false })).ThenError(t, ErrNoApprover)
	none.When(asking(func(a *Ask) { a.SelfApproved = true })).Then(t, requested, approved, Spent{"cnf_a.1", "first"})
}

func TestAnApprovalIsSpentOnce(t *testing.T) {
	spent := open.And(approved).When(ask.Decide).Then(t, Spent{"cnf_a.1", "first"})
	spent.When(ask.Decide).ThenNothing(t)
	spent.When(asking(func(a *Ask) { a.Call = "another" })).Then(t, second)
}

func TestARejectionIsDeliveredOnce(t *testing.T) {
	open.And(Rejected(approved)).When(ask.Decide).Then(t, Spent{"cnf_a.1", "first"}).When(ask.Decide).Then(t, second)
}

func TestQuestionsAndAnswersLastAnHour(t *testing.T) {
	late := estest.Now.Add(Patience)
	askLate := asking(func(a *Ask) { a.Now = late })
	open.When(askLate).Then(t, Expired{"cnf_a.1"}, Spent{"cnf_a.1", "first"})
	open.And(approved).When(askLate).Then(t, Requested{"cnf_a.2", ask.Question, late.Add(Patience)})
	open.When(Answer{ID: "cnf_a.1", Approve: true, Now: late}.Decide).ThenError(t, ErrAnswered, "expired")
	open.When(Answer{ID: "cnf_a.1", Approve: true, Now: late.Add(-time.Second)}.Decide).Then(t, approved)
	open.And(approved).When(Expire{"cnf_a.1"}.Decide).ThenNothing(t)
}

func TestAnAnswerFitsOnlyItsOwnRound(t *testing.T) {
	next := open.And(approved, Spent{"cnf_a.1", "first"}, second)
	next.When(Answer{ID: "cnf_a.1", Approve: true, Now: estest.Now}.Decide).ThenError(t, ErrAnswered)
	next.When(Expire{"cnf_a.1"}.Decide).ThenNothing(t)
}
