package person_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func invited() estest.History[person.Directory] {
	return estest.Given(person.Events, person.Added{ID: "per_kim", Name: "kim", Email: "kim@a.example"}, person.RoleSet{ID: "per_kim", Workspace: "w", Role: person.Viewer},
		person.Invited{ID: "per_kim", Invitation: person.Invitation{Hash: "h", Until: now.Add(time.Hour)}})
}

func signOn(subject, name, email string, groups ...string) person.SignOn {
	return person.SignOn{
		Account: person.Account{Issuer: "i", Subject: subject, Name: name, Email: email, Groups: groups}, ID: "per_new", Now: now,
		Rule: person.Rule{Domains: []string{"b.example"}, Groups: []string{"staff"}, Role: person.Viewer, Workspace: "w"},
	}
}

func TestAnAddressIsAnInvitationOnlyOnceAndInTime(t *testing.T) {
	late := signOn("s", "", "kim@a.example")
	late.Now = now.Add(time.Hour)
	invited().When(late.Decide).ThenError(t, person.ErrInvitation)
	invited().When(signOn("s", "", "\u212aim@a.example").Decide).ThenError(t, es.ErrDenied, "not invited")
	joined := invited().When(signOn("s", "", "KIM@a.example").Decide).Then(t, person.Joined{ID: "per_kim", Subject: id.Hash("i", "s")})
	joined.When(late.Decide).ThenNothing(t)
	joined.When(signOn("s", "", "renamed@a.example").Decide).ThenNothing(t)
	joined.When(signOn("successor", "", "kim@a.example").Decide).ThenError(t, es.ErrDenied)
}

func TestARuleAdmitsOnlyWhileItHoldsAndLendsNobodysName(t *testing.T) {
	for _, email := range []string{"", "x@notb.example", "x@sub.b.example", "b.example@a.example"} {
		invited().When(signOn("s", "x", email).Decide).ThenError(t, es.ErrDenied)
	}
	for _, name := range []string{"Operator", "kim", "boss@a.example", ""} {
		admitted := invited().When(signOn("s", name, "x@a.example", "staff").Decide).Then(t,
			person.Added{ID: "per_new", Name: "x@a.example", Email: "x@a.example", ByRule: true},
			person.RoleSet{ID: "per_new", Workspace: "w", Role: person.Viewer}, person.Joined{ID: "per_new", Subject: id.Hash("i", "s")})
		admitted.When(signOn("s", name, "x@a.example").Decide).ThenError(t, es.ErrDenied)
		admitted.And(person.Removed{ID: "per_new"}).When(signOn("s", name, "y@b.example").Decide).ThenError(t, es.ErrDenied, "removed")
	}
}

func TestARoleInAllWorkspacesIsTheLeastInEach(t *testing.T) {
	roles := person.Roles{person.Everywhere: person.Viewer, "high": person.Admin, "low": person.Auditor}
	require.Equal(t, []person.Role{person.Admin, person.Viewer, person.Viewer}, []person.Role{roles.In("high"), roles.In("low"), roles.In("")})
	require.Equal(t, []id.Workspace{"high"}, roles.Where(person.Approver))
	require.False(t, roles.Server())

	here := person.Place{By: person.First, Workspace: "w"}
	everywhere := invited().And(person.RoleSet{ID: "per_kim", Workspace: person.Everywhere, Role: person.Approver})
	for _, lower := range []string{"none", "auditor"} {
		everywhere.When(person.Update{ID: "kim", Role: lower, Place: here}.Decide).ThenError(t, es.ErrInvalid, "all_workspaces")
	}
	invited().When(person.Update{ID: "kim@a.example", Role: "none", Place: here}.Decide).Then(t, person.RoleSet{ID: "per_kim", Workspace: "w"})
	invited().When(person.Update{ID: "operator", Role: "viewer", Place: here}.Decide).ThenError(t, es.ErrDenied)
	invited().When(person.Invite{Name: "other", Role: person.Viewer, Email: "KIM@a.example", Place: here}.Decide).ThenError(t, es.ErrInvalid, "another person's")
}
