// Package feed models a news feed and its articles. Feeds belong to no workspace.
package feed

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

type (
	// ID identifies a feed, and is derived from its URL.
	ID string
	// ArticleID identifies an article, and is derived from its feed and guid.
	ArticleID string
)

func (ID) Prefix() string        { return "fed" }
func (ArticleID) Prefix() string { return "art" }

// MaxUnsaved is how many unsaved articles a feed keeps.
const MaxUnsaved = 1000

// Events is the catalog of a Feed.
var Events = es.NewCatalog[Feed]("feed", Added{}, Switched{}, Removed{}, Seen{}, Flagged{}, Expired{})

// Feed holds only a digest of each article's text.
type Feed struct {
	Added
	Disabled, Removed bool
	Articles          map[ArticleID]Known
}

// Known is an article as deciders see it.
type Known struct {
	Digest      string
	At          time.Time
	Read, Saved bool
}

// Gone makes a removed feed not found.
func (f Feed) Gone() bool { return f.Removed }

type (
	// Added subscribes to a feed.
	Added struct {
		URL         string `json:"url" max:"2048"`
		Name        string `json:"name,omitempty" max:"500"`
		Description string `json:"description,omitempty" max:"2000"`
		UserAgent   string `json:"user_agent,omitempty" max:"500"`
	}
	// Switched enables or disables a feed.
	Switched struct {
		Enabled bool `json:"enabled"`
	}
	// Removed drops a feed with its articles.
	Removed struct{}
	// Seen is an article that is new or has changed.
	Seen struct {
		ID        ArticleID  `json:"article_id"`
		Title     string     `json:"title"`
		URL       string     `json:"url"`
		Summary   string     `json:"summary,omitempty"`
		Author    string     `json:"author,omitempty"`
		Published *time.Time `json:"published_at,omitempty"`
	}
	// Flagged sets the flags that it names.
	Flagged struct {
		ID    ArticleID `json:"article_id"`
		Read  *bool     `json:"is_read,omitempty"`
		Saved *bool     `json:"is_saved,omitempty"`
	}
	// Expired drops old unsaved articles.
	Expired struct {
		IDs []ArticleID `json:"article_ids"`
	}
)

func (Added) EventType() string    { return "FeedAdded" }
func (Switched) EventType() string { return "FeedSwitched" }
func (Removed) EventType() string  { return "FeedRemoved" }
func (Seen) EventType() string     { return "ArticleSeen" }
func (Flagged) EventType() string  { return "ArticleFlagged" }
func (Expired) EventType() string  { return "ArticlesExpired" }

func (e Added) Apply(f *Feed, _ es.Meta)    { *f = Feed{Added: e, Articles: map[ArticleID]Known{}} }
func (e Switched) Apply(f *Feed, _ es.Meta) { f.Disabled = !e.Enabled }
func (Removed) Apply(f *Feed, _ es.Meta)    { *f = Feed{Removed: true} }

func (e Seen) Apply(f *Feed, m es.Meta) {
	k := f.Articles[e.ID]
	k.Digest, k.At = e.digest(), cmp.Or(k.At, m.At)
	es.Patch(&k.At, e.Published)
	f.Articles[e.ID] = k
}

func (e Flagged) Apply(f *Feed, _ es.Meta) { f.Articles[e.ID] = e.on(f.Articles[e.ID]) }

func (e Expired) Apply(f *Feed, _ es.Meta) {
	for _, article := range e.IDs {
		delete(f.Articles, article)
	}
}

func (e Seen) digest() string {
	return id.Hash(e.Title, e.URL, e.Summary, e.Author, fmt.Sprint(e.Published))
}

func (e Flagged) on(k Known) Known {
	es.Patch(&k.Read, e.Read)
	es.Patch(&k.Saved, e.Saved)
	return k
}

// Decide adds a feed, unless it is there.
func (e Added) Decide(f Feed) ([]es.Event[Feed], error) {
	u, err := url.Parse(e.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return nil, es.ErrInvalid.Withf("url must be an http or https URL, without a user or password")
	}
	if f.URL != "" {
		return nil, nil
	}
	e.Name = cmp.Or(e.Name, u.Host)
	return []es.Event[Feed]{e}, nil
}

// Decide switches a feed.
func (e Switched) Decide(f Feed) ([]es.Event[Feed], error) {
	if f.Disabled != e.Enabled {
		return nil, nil
	}
	return []es.Event[Feed]{e}, nil
}

// Decide sets an article's flags.
func (e Flagged) Decide(f Feed) ([]es.Event[Feed], error) {
	k, ok := f.Articles[e.ID]
	if !ok {
		return nil, es.ErrNotFound.Withf("there is no article %.80q; list_articles gives the ids", e.ID)
	}
	if e.on(k) == k {
		return nil, nil
	}
	return []es.Event[Feed]{e}, nil
}

// Listing is a fetched feed's articles: at most MaxUnsaved, each once.
type Listing []Seen

// Decide records as many changes as fit one append; repeat it until it records
// none. What is still listed never expires, or it would come back as new.
func (l Listing) Decide(f Feed) (events []es.Event[Feed], _ error) {
	listed, room, bytes := map[ArticleID]bool{}, MaxUnsaved, 0
	for _, e := range l {
		if listed[e.ID] = true; !f.Articles[e.ID].Saved {
			room--
		}
		if f.Articles[e.ID].Digest != e.digest() && bytes < 800<<10 {
			encoded, _ := es.Marshal(e) // an error shows again at the append
			events, bytes = append(events, e), bytes+len(encoded)+1024
		}
	}
	var old []ArticleID
	for article, k := range f.Articles {
		if !k.Saved && !listed[article] {
			old = append(old, article)
		}
	}
	if len(old) > room {
		slices.SortFunc(old, func(a, b ArticleID) int { return cmp.Or(f.Articles[b].At.Compare(f.Articles[a].At), cmp.Compare(a, b)) })
		events = append(events, Expired{old[room:]})
	}
	return events, nil
}
