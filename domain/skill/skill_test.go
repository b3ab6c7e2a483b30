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
