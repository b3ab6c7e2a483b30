package skill

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/estest"
)

func TestHash(t *testing.T) {
	b := Bundle{Manifest: []byte("hello\n")}
	require.Equal(t, "b1898240c64e3b48ea233f11d3f047361dd93649a0cf01efed3b6ef0d8d47e68", b.Hash())
	b["ref/a.txt"] = []byte("a")
	require.Equal(t, "c526261af127fab11207549a7c9c40b01e2797f75ab2c5c0e76a51de7bc139cc", b.Hash())
}

func TestAStaticScanLiftsNoModelsQuarantine(t *testing.T) {
	held := estest.Given(Events, Updated{Slug: "a", Hash: "1", Report: Report{Verdict: Quarantine, Review: Quarantine}})
	again := Updated{Slug: "a", Hash: "1", Report: Report{Verdict: Pass}}
	held.When(again.Pin).ThenNothing(t)
	held.And(Removed{"a"}).When(again.Store).ThenError(t, ErrQuarantined)
}

func TestNodesThatScanTheSameContentDifferentlyComeToRest(t *testing.T) {
	seen := func(v Verdict, rules int) Updated {
		return Updated{Slug: "a", Hash: "1", Report: Report{Verdict: v, RulesVersion: rules}}
	}
	linked := seen(Quarantine, 1) // a link is on one node's disk, and in no hash
	held := estest.Given(Events, seen(Pass, 1)).When(linked.Notice).Then(t, Rescanned{"a", linked.Report})
	held.When(seen(Pass, 1).Notice).ThenNothing(t)
	upgraded := held.When(seen(Pass, 2).Notice).Then(t, Rescanned{"a", seen(Pass, 2).Report})
	upgraded.When(linked.Notice).ThenNothing(t)
}
