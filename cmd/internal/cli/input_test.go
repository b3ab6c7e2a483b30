package cli

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEndlessInputIsRefusedByName(t *testing.T) {
	_, err := readInput("proof.json", rand.Reader)
	require.ErrorContains(t, err, "proof.json is over 64 MiB")
}
