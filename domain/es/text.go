package es

import (
	"strings"
	"unicode"
)

// Text returns an argument without its outer white space, and refuses a blank one.
func Text(argument, value string) (string, error) {
	if value = strings.TrimSpace(value); value == "" {
		return "", ErrInvalid.Withf("%s must not be blank", argument)
	}
	return value, nil
}

// Line is Text for a name, which must also fit on one line.
func Line(argument, value string) (string, error) {
	value, err := Text(argument, value)
	if err == nil && strings.ContainsFunc(value, unicode.IsControl) {
		return "", ErrInvalid.Withf("%s must be one line, without control characters", argument)
	}
	return value, err
}

// Patch sets a field if the update supplied a value for it.
func Patch[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
