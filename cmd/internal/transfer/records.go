package transfer

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"strings"
)

// record is one row of a CSV file, or the reason why none starts at its line.
type record struct {
	line  int
	cells []string
	err   error
	// suspect marks a row that a broken quote ran over, which may be a part of that row's text.
	suspect bool
}

// records goes on at the next line after a broken quote, which would otherwise take the rest of the file with it.
func records(text string, comma rune) iter.Seq[record] {
	return func(yield func(record) bool) {
		for line, at, suspectUntil := 1, 0, 0; at < len(text); {
			if text[at] == '\n' {
				line, at = line+1, at+1
				continue
			}
			cells, size, err := firstRecord(text[at:], comma, false)
			if errors.Is(err, csv.ErrBareQuote) {
				cells, err = loosely(text[at:at+size], comma)
			}
			if errors.Is(err, io.EOF) || !yield(record{line, cells, err, at < suspectUntil}) {
				return
			}
			if err != nil {
				first, _, _ := strings.Cut(text[at:], "\n")
				suspectUntil, size = at+size, len(first)
			}
			line, at = line+strings.Count(text[at:at+size], "\n"), at+size
		}
	}
}

// loosely reads a row with a bare quote, as in 5" disk. That way of reading never
// finds fault with an open quote, so a further line shows whether there is one.
func loosely(row string, comma rune) ([]string, error) {
	row = strings.TrimSuffix(row, "\n") + "\n"
	cells, size, err := firstRecord(row+"next", comma, true)
	if size > len(row) {
		return nil, csv.ErrQuote
	}
	return cells, err
}

func firstRecord(text string, comma rune, lazy bool) (cells []string, size int, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = comma, lazy, comma != '\t'
	cells, err = reader.Read()
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells, int(reader.InputOffset()), err
}
