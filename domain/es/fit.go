package es

import "unicode/utf8"

// Fit refuses a value that takes more than limit bytes as JSON. Escapes count,
// so a record made of such values stays inside the byte budget of a result.
func Fit(argument string, value any, limit int) error {
	encoded, err := Marshal(value)
	if err != nil {
		return ErrInvalid.Withf("%s is not valid JSON", argument)
	}
	// The outer quotes or brackets are free, so that plain text may be limit bytes long.
	if size := len(encoded) - 2; size > limit {
		return ErrTooLarge.Withf("%s would take %d bytes, and the limit is %d; shorten it", argument, size, limit)
	}
	return nil
}

// Head returns a start of text that passes Fit, and all of it if that does.
func Head(text string, limit int) string {
	for cut := min(len(text), limit); ; cut = cut * 9 / 10 {
		for cut > 0 && cut < len(text) && !utf8.RuneStart(text[cut]) {
			cut--
		}
		if cut == 0 || Fit("", text[:cut], limit) == nil {
			return text[:cut]
		}
	}
}
