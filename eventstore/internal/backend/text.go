package backend

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

var (
	errNUL     = es.ErrInvalid.Withf("text cannot contain the NUL character (U+0000); remove it")
	errNotUTF8 = es.ErrInvalid.Withf("text must be valid UTF-8")
	errNotJSON = es.ErrInvalid.Withf("an event's data must be valid JSON")
)

// CheckText refuses what Postgres cannot hold as text. Once in the log, it
// would stop projection for ever.
func CheckText(texts ...string) error {
	for _, text := range texts {
		switch {
		case strings.IndexByte(text, 0) >= 0:
			return errNUL
		case !utf8.ValidString(text):
			return errNotUTF8
		}
	}
	return nil
}

func checkMeta(m es.Meta) error {
	return CheckText(m.ID, m.Type, string(m.Workspace), m.Stream, m.Salt, m.RedactionSalt,
		string(m.Actor.Role), string(m.Actor.Credential), m.Actor.Name, string(m.Actor.Person), string(m.Actor.Agent), string(m.Actor.Run),
		m.Tool, m.Call, m.Correlation, m.Causation, m.Key, m.ArgsHash)
}

// checkData is CheckText for the strings in a JSON value, escapes included.
func checkData(data []byte) error {
	switch {
	case !utf8.Valid(data):
		return errNotUTF8
	case !json.Valid(data):
		return errNotJSON
	}
	// In valid JSON every backslash starts a whole escape, or is the second
	// byte of one.
	for {
		start := bytes.IndexByte(data, '\\')
		if start < 0 {
			return nil
		}
		data = data[start:]
		switch first, ok := unicodeEscape(data); {
		case !ok:
			data = data[2:]
		case first == 0:
			return errNUL
		case utf16.IsSurrogate(first):
			second, _ := unicodeEscape(data[escapeLength:])
			if utf16.DecodeRune(first, second) == unicode.ReplacementChar {
				return errNotUTF8
			}
			data = data[2*escapeLength:]
		default:
			data = data[escapeLength:]
		}
	}
}

const escapeLength = len(`\u0000`)

// unicodeEscape reads the \uXXXX that data starts with, if it does.
func unicodeEscape(data []byte) (rune, bool) {
	if len(data) < escapeLength || !bytes.HasPrefix(data, []byte(`\u`)) {
		return 0, false
	}
	code, err := strconv.ParseUint(string(data[2:escapeLength]), 16, 16)
	return rune(code), err == nil
}
