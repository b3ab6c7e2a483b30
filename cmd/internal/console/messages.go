package console

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
)

// transcript is the part of a conversation that a page shows, oldest first.
type transcript struct {
	Messages []spaceview.Message
	// Earlier is the address that shows earlier ones too, if there are any, and Grows says that it keeps these.
	Earlier string
	Grows   bool
	// Past says that there are later ones.
	Past bool
}

// Transcript returns the newest messages, back to the one that the address names in from.
// If the address names one in at, it returns those around that.
func (v *visit) Transcript(in id.Space, conversation string) (t transcript, err error) {
	read := func(arguments ...any) (spaceview.MessageList, error) {
		return ask[spaceview.MessageList](v, "get_messages", append(arguments, "space_id", in, "conversation_id", conversation)...)
	}
	cursor, rows, from := v.Query("cursor"), v.rows(firstRows), id.Message(v.Query("from"))
	if at := v.Query("at"); at != "" && cursor == "" {
		later, err := read("after", at, "limit", firstRows/2)
		if err != nil {
			return t, err
		}
		cursor = later.NextCursor
	}
	t.Past = cursor != ""
	for more := true; more && len(t.Messages) < mostRows && (len(t.Messages) < rows || from != ""); {
		page, err := read("cursor", cursor, "limit", min(max(rows-len(t.Messages), firstRows), mostAtOnce))
		if err != nil {
			return t, err
		}
		t.Messages, cursor, more = append(page.Messages, t.Messages...), page.NextCursor, page.HasMore
		if place := slices.IndexFunc(page.Messages, func(m spaceview.Message) bool { return m.ID == from }); place >= 0 {
			from = ""
			// Whatever came before it, and was not asked for, would push it down.
			if extra := min(place, len(t.Messages)-rows); extra > 0 {
				t.Messages = t.Messages[extra:]
				return v.withEarlier(t, ""), nil
			}
		}
	}
	if cursor == "" {
		return t, nil
	}
	return v.withEarlier(t, cursor), nil
}

func (v *visit) withEarlier(t transcript, cursor string) transcript {
	address := *v.request.Request().URL
	query := address.Query()
	query.Del("from")
	if t.Grows = len(t.Messages) < mostRows || cursor == ""; t.Grows {
		query.Set("show", text(2*len(t.Messages)))
	} else {
		query.Set("cursor", cursor)
	}
	address.RawQuery = query.Encode()
	t.Earlier = address.RequestURI()
	return t
}

// AgentNames is the JSON list from which a composer suggests names.
func (v *visit) AgentNames() (string, error) {
	agents, err := v.Agents()
	names := make([]string, len(agents))
	for i, a := range agents {
		names[i] = a.Name
	}
	encoded, _ := es.Marshal(names) // strings always encode
	return string(encoded), err
}

// Excerpt is a line of a text, from a little before the first word that the page searches for.
func (v *visit) Excerpt(content string) string {
	const before, length = 40, 300
	line := strings.Join(strings.Fields(uncoloured(content)), " ")
	word, _, _ := strings.Cut(strings.ToLower(v.Query("q")), " ")
	lower := strings.ToLower(line) // it has as many runes as the line
	if start := utf8.RuneCountInString(lower[:max(strings.Index(lower, word), 0)]) - before; start > 0 {
		line = "…" + string([]rune(line)[start:])
	}
	return es.Clip(line, length)
}

// Conversation is the one that the page's address names, if any.
func (v *visit) Conversation() id.Conversation { return id.Conversation(v.Query("conversation")) }
