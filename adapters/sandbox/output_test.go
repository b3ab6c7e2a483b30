package sandbox

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// held is a writer that takes nothing until it is let go.
type held struct {
	entered, release chan struct{}
	got              bytes.Buffer
}

func (h *held) Write(p []byte) (int, error) {
	if h.got.Len() == 0 {
		close(h.entered)
		<-h.release
	}
	return h.got.Write(p)
}

func TestASlowWriterStillGetsAllThatWasPrintedBeforeTheEnd(t *testing.T) {
	to := &held{entered: make(chan struct{}), release: make(chan struct{})}
	var printed output
	var cmd exec.Cmd
	require.NoError(t, printed.connect(&cmd, to, nil))
	program := cmd.Stdout.(*os.File)
	_, err := program.WriteString("first ")
	require.NoError(t, err)
	<-to.entered
	_, err = program.WriteString("last")
	require.NoError(t, err)
	printed.end()
	close(to.release)
	printed.relays.Wait()
	require.Equal(t, "first last", to.got.String())
}

func TestAChildThatHoldsThePipesOpenDoesNotFailItsParent(t *testing.T) {
	var out bytes.Buffer
	p, err := Start(t.Context(), Spec{
		Argv: []string{"sh", "-c", `exec 3<&0; sleep 600 <&3 & echo done`}, Unconfined: true,
		Stdin: strings.NewReader(strings.Repeat("x", 2*maxPipe)), Stdout: &out,
	})
	require.NoError(t, err)
	require.NoError(t, p.Wait())
	require.Equal(t, "done\n", out.String())
}
