package console

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

// A terminal's codes for colours and the cursor. None of them can hold a reader's text, or HTML.
const terminalCode = `\x1b\[[0-9;:?]*[A-Za-z]|\x1b\(B`

var (
	terminalCodes = regexp.MustCompile(terminalCode)
	escapedCodes  = regexp.MustCompile(strings.ReplaceAll(terminalCode, `\x1b`, `\\u001[bB]`))
	fieldsOrCodes = regexp.MustCompile(`(?s)<textarea.*?</textarea>|<[^>]*>|` + terminalCode)
)

func uncoloured(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCodes.ReplaceAllString(text, "")
}

// uncolouredJSON is uncoloured for a value that may be JSON, in which the codes are escaped.
func uncolouredJSON(text string) string { return escapedCodes.ReplaceAllString(uncoloured(text), "") }

// uncolouredHTML spares forms' fields, whose values go back to the server.
func uncolouredHTML(page string) string {
	if !strings.Contains(page, "\x1b") {
		return page
	}
	return fieldsOrCodes.ReplaceAllStringFunc(page, func(found string) string {
		if found[0] == '<' {
			return found
		}
		return ""
	})
}

// writer takes the kind off an author such as agent:ID or user:NAME.
func writer(author string) string {
	_, name, _ := strings.Cut(author, ":")
	return cmp.Or(name, author)
}

var (
	// jargon matches what a person must get as it is, which is quoted text, code, paths and addresses, or else a word of a program's.
	jargon = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|\\S*(?:/|\\w\\.\\w)\\S*|\\b[a-z]+(?:_[a-z0-9]+)+\\b|\\bin(?:Progress|Review)\\b")
	// forAgents matches advice that only an agent can follow.
	forAgents = regexp.MustCompile(`ask the operator|check the id|repeat the call|leave it out`)
	// wrapping is the argument's name that a handler puts before a refusal.
	wrapping = regexp.MustCompile(`^[a-z_]+: `)
)

// spoken rewrites a refusal, which was written for an agent, for a person. It keeps
// the cause, drops advice to call a tool, and gives names for ids and words for arguments.
// The tool is the one that refused, if that is known.
func (v *visit) spoken(err error, tool *mcpapi.Tool) error {
	refusal, ok := es.AsRefusal(err)
	if !ok {
		return err
	}
	if errors.Is(err, es.ErrUnseen) {
		return refusal.Withf("Nothing was saved: someone else has changed this meanwhile. Look at it as it is now, then try again.")
	}
	first, quoted, more := strings.Cut(refusal.Message, "\n")
	clauses := strings.Split(wrapping.ReplaceAllString(first, ""), "; ")
	advice := slices.DeleteFunc(clauses[1:], func(clause string) bool {
		return forAgents.MatchString(clause) || slices.ContainsFunc(jargon.FindAllString(clause, -1), v.isTool)
	})
	said := jargon.ReplaceAllStringFunc(strings.Join(append(clauses[:1], advice...), "; "), func(word string) string { return v.plainWord(word, tool) })
	// A sentence that starts with a name or a path keeps its spelling.
	if start, size := utf8.DecodeRuneInString(said); !strings.ContainsAny(strings.SplitN(said, " ", 2)[0], "_./-") {
		said = string(unicode.ToUpper(start)) + said[size:]
	}
	switch {
	case more:
		said += "\n" + quoted
	case !strings.HasSuffix(said, ".") && !strings.HasSuffix(said, "?"):
		said += "."
	}
	return refusal.Withf("%s", said)
}

func (v *visit) isTool(word string) bool {
	_, err := v.console.Gate.Tools.Listing().Resolve(word)
	return err == nil
}

// plainWord leaves alone what may be a name that a person chose.
func (v *visit) plainWord(word string, tool *mcpapi.Tool) string {
	isArgument := strings.HasSuffix(word, "_id") || tool != nil && slices.ContainsFunc(tool.Input.Properties, func(p args.Property) bool { return p.Name == word })
	switch {
	case strings.ContainsAny(word, "\"`/."):
		return word
	case opaque.MatchString(word):
		return v.nameFor(word)
	case isArgument || v.isTool(word) || !strings.Contains(word, "_"):
		return strings.ToLower(words(strings.TrimSuffix(word, "_id")))
	}
	return word
}

// nameFor returns what a person calls the thing with an id, or else the id.
func (v *visit) nameFor(key string) string {
	switch prefix, _, _ := strings.Cut(key, "_"); prefix {
	case id.Ticket("").Prefix():
		if t, err := ask[ticketview.Detail](v, "ticket.show", "id", key); err == nil {
			return ticketName(t.TicketID, t.Key, t.Title)
		}
	case id.Space("").Prefix():
		if s, err := ask[space.Space](v, "space.show", "id", key); err == nil {
			return "“" + s.Name + "”"
		}
	}
	name, _ := v.Name(key) // it gives the id if it fails
	return name
}
