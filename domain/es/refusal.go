package es

import (
	"errors"
	"fmt"
)

// Error is a refusal: an expected "no" that the caller may read. Every other
// error is hidden behind a reference id.
type Error struct {
	// Code is stable, so that programs can match it.
	Code string
	// Message gives the cause and the next step.
	Message string
}

// Refusals that every family uses.
var (
	ErrNotFound = Refusal("not_found", "it does not exist in this workspace")
	ErrInvalid  = Refusal("invalid_argument", "an argument is not valid")
	ErrTooLarge = Refusal("too_large", "the change is too large")
	ErrDenied   = Refusal("forbidden", "this caller may not do that")
	// ErrUnavailable is the one refusal that says nothing about the call: the
	// same call may succeed in a moment.
	ErrUnavailable = Refusal("unavailable", "the server cannot answer just now; repeat the call")
)

// Refusal declares a named refusal.
func Refusal(code, message string) *Error { return &Error{Code: code, Message: message} }

// NotFound is the refusal for an id that the caller's workspace lacks.
func NotFound[K ~string](noun string, key K) *Error {
	return ErrNotFound.Withf("there is no %s %.80q in this workspace; check the id", noun, key)
}

// Withf returns the same refusal with a message about this case.
func (e *Error) Withf(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Text is the refusal as a caller reads it, starting with its code.
func (e *Error) Text() string { return e.Code + ": " + e.Message }

// Is matches refusals by code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// AsRefusal returns the refusal in err, keeping the context that callers
// wrapped around it.
func AsRefusal(err error) (*Error, bool) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return nil, false
	}
	return &Error{Code: refusal.Code, Message: err.Error()}, true
}

// CodeOf returns the code of the refusal in err, or "" if it holds none.
func CodeOf(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}
