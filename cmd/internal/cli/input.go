package cli

import (
	"fmt"
	"io"
	"os"
)

// maxInput bounds what a command holds whole, so that an export given in place of a proof is refused at once.
const maxInput = 64 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readInput(path, file)
}

func readInput(name string, from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, maxInput+1))
	if len(content) > maxInput {
		return nil, fmt.Errorf("%s is over %d MiB; is it the right file?", name, maxInput>>20)
	}
	return content, err
}
