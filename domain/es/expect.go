package es

import (
	"fmt"
	"strings"
)

// lineBreaks makes all line breaks alike, as a browser's text field does.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Expect refuses an edit that began from another value than the present one,
// unless the field has its next value already. A nil expected checks nothing.
func Expect[T any](what string, expected *T, present T, next *T) error {
	isPresent := func(value *T) bool {
		return value != nil && lineBreaks.Replace(fmt.Sprint(*value)) == lineBreaks.Replace(fmt.Sprint(present))
	}
	if expected == nil || isPresent(expected) || isPresent(next) {
		return nil
	}
	return ErrUnseen.Withf("nothing was saved: someone has changed %s since you read it. It is now:\n%v", what, present)
}
