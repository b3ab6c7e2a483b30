package backend

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAQuestionNeverJoinsARunningQuery(t *testing.T) {
	t.Parallel()
	started, answers := make(chan []string), make(chan int)
	shared := Shared[string, int]{Query: func(questions []string) (int, error) {
		started <- questions
		return <-answers, nil
	}}
	early := shared.join("early")
	require.Equal(t, []string{"early"}, <-started)
	late := shared.join("late")
	require.Same(t, late, shared.join("later"))

	answers <- 1
	require.Equal(t, []string{"late", "later"}, <-started)
	answers <- 2
	<-late.done
	require.Equal(t, 1, early.answer)
	require.Equal(t, 2, late.answer)
}
