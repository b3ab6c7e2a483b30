package person_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

type history = estest.History[person.Directory]

var (
	asWes    = person.Place{By: "per_wes", Workspace: "w"}
	asFirst  = person.Place{By: person.First, AllWorkspaces: true}
	link     = person.Accept{Code: "code", Now: now}
	address  = signOn("s", "", "fay@a.example")
	promote  = person.Update{ID: "fay", Role: "admin", Place: asFirst}
	promoted = person.RoleSet{ID: "per_fay", Workspace: person.Everywhere, Role: person.Admin}
)

// admins has wes as the admin of w, dave as one of the server, and bob in another workspace.
func admins() history {
	return estest.Given(person.Events,
		person.Added{ID: "per_wes", Name: "wes"}, person.RoleSet{ID: "per_wes", Workspace: "w", Role: person.Admin},
		person.Added{ID: "per_dave", Name: "dave"}, person.RoleSet{ID: "per_dave", Workspace: person.Everywhere, Role: person.Admin},
		person.Added{ID: "per_bob", Name: "Bob", Email: "bob@a.example"}, person.RoleSet{ID: "per_bob", Workspace: "other", Role: person.Viewer})
}

// after adds what each decider decides in turn.
func after(t *testing.T, h history, deciders ...func(person.Directory) ([]person.Event, error)) history {
	t.Helper()
	for _, decide := range deciders {
		events, err := decide(h.State(t))
		require.NoError(t, err)
		h = h.And(events...)
	}
	return h
}

func inviteFay(at person.Place, email string) person.Invite {
	return person.Invite{Name: "fay", Role: person.Viewer, Email: email, Place: at, ID: "per_fay", Code: link.Code, Now: now}
}

func TestALinkOrAnAddressGivesNoMoreThanItsMakerHas(t *testing.T) {
	invited := after(t, admins(), inviteFay(asWes, "fay@a.example").Decide)
	for _, change := range []person.Event{
		promoted, person.RoleSet{ID: "per_fay", Workspace: "other", Role: person.Auditor},
		person.Removed{ID: "per_wes"}, person.RoleSet{ID: "per_wes", Workspace: "w", Role: person.Approver},
	} {
		lapsed := invited.And(change)
		lapsed.When(link.Decide).ThenError(t, person.ErrInvitation)
		lapsed.When(address.Decide).ThenError(t, es.ErrDenied, "--email")
		d := lapsed.State(t)
		require.Len(t, d.Lapsed(d.People["per_fay"]), 2)

		// A new link or name says nothing of the address.
		relinked := after(t, lapsed, person.Invite{Name: "fay", Place: asFirst, Code: link.Code, Now: now}.Decide, link.Decide,
			person.Update{ID: "fay", Name: "Fay", Place: asFirst}.Decide)
		relinked.When(address.Decide).ThenError(t, es.ErrDenied)
		after(t, relinked, person.Update{ID: "fay", Email: &address.Account.Email, Place: asFirst}.Decide, address.Decide)
	}

	readdressed := after(t, admins(), inviteFay(person.Place{By: person.First, Workspace: "w"}, "").Decide,
		person.Update{ID: "fay", Email: &address.Account.Email, Place: asWes}.Decide, link.Decide)
	after(t, readdressed, promote.Decide).When(address.Decide).ThenError(t, es.ErrDenied)
	after(t, readdressed, address.Decide).When(promote.Decide).ThenError(t, person.ErrVouch, "wes", "fay@a.example")

	forFirst := after(t, admins(), person.Invite{Name: "operator", Place: person.Place{By: "per_dave"}, Code: link.Code, Now: now}.Decide)
	forFirst.When(link.Decide).Then(t, person.Joined{ID: person.First})
	forFirst.And(person.Removed{ID: "per_dave"}).When(link.Decide).ThenError(t, person.ErrInvitation)
}

func TestARoleBeyondTheInvitersNeedsVouching(t *testing.T) {
	joined := after(t, admins(), inviteFay(asWes, "").Decide, link.Decide)
	joined.When(promote.Decide).ThenError(t, person.ErrVouch, "wes")
	joined.When(person.Update{ID: "fay", Role: "auditor", Place: person.Place{By: person.First, Workspace: "other"}}.Decide).ThenError(t, person.ErrVouch)
	joined.When(person.Update{ID: "fay", Role: "admin", Place: asWes}.Decide).Then(t, person.RoleSet{ID: "per_fay", Workspace: "w", Role: person.Admin})
	vouched := joined.When(person.Update{ID: "fay", Role: "admin", Vouch: true, Place: asFirst}.Decide).
		Then(t, person.RoleSet{ID: "per_fay", Workspace: person.Everywhere, Role: person.Admin, Vouched: true})
	after(t, vouched, person.Update{ID: "fay", Role: "viewer", Place: asFirst}.Decide)
	after(t, admins(), inviteFay(person.Place{By: "per_dave", Workspace: "w"}, "").Decide, link.Decide).When(promote.Decide).Then(t, promoted)
}

func TestAnAdminLearnsNothingOfThoseWhomTheyCannotList(t *testing.T) {
	for _, name := range []string{"bob", "bob@a.example", "per_bob"} {
		_, absent := estest.Given(person.Events).State(t).Named(name)
		for _, decide := range []func(person.Directory) ([]person.Event, error){
			person.Update{ID: id.Person(name), Place: asWes}.Decide,
			person.Update{ID: id.Person(name), Role: "viewer", Place: asWes}.Decide,
			person.Remove{ID: id.Person(name), By: asWes.By}.Decide,
		} {
			_, err := decide(admins().State(t))
			require.EqualError(t, err, absent.Error())
		}
		admins().When(person.Invite{Name: name, Place: asWes}.Decide).ThenError(t, es.ErrInvalid, "role is required")
		_, err := person.Invite{Name: name, Role: person.Viewer, Email: "x@a.example", Place: asWes}.Decide(admins().State(t))
		require.ErrorContains(t, err, "another person's")
		require.NotContains(t, err.Error(), "Bob")
	}
}
