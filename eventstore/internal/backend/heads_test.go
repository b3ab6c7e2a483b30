package backend

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

func TestHeadNeverJoinsARunningQuery(t *testing.T) {
	t.Parallel()
	started, answers := make(chan struct{}), make(chan es.Position)
	heads := Heads{Query: func() (es.Position, error) {
		started <- struct{}{}
		return <-answers, nil
	}}
	early := heads.join()
	<-started
	late, later := heads.join(), heads.join()
	require.NotSame(t, early, late)
	require.Same(t, late, later)

	answers <- 1
	<-started
	answers <- 2
	<-late.done
	require.EqualValues(t, 1, early.position)
	require.EqualValues(t, 2, late.position)
}
