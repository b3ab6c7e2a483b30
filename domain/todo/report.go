package todo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/id"
)

// maxNamed bounds how many dropped items the advice names.
const maxNamed = 20

// Report is a list as results show it.
type Report struct {
	SpaceID   id.Space `json:"space_id"`
	Total     int      `json:"total"`
	Completed int      `json:"completed"`
	Todos     []Placed `json:"todos"`
}

// Placed is an item with its position, from 0.
type Placed struct {
	Item
	Position int `json:"position"`
}

// Report numbers and counts the items.
func (l List) Report(space id.Space) Report {
	r := Report{SpaceID: space, Total: len(l.Items), Completed: l.count(completed), Todos: []Placed{}}
	for i, item := range l.Items {
		r.Todos = append(r.Todos, Placed{item, i})
	}
	return r
}

// Receipt is the answer to a Write.
type Receipt struct {
	Report
	Advice []string `json:"advice,omitempty"`
}

// Receipt points out what a model may have got wrong in replacing before with l.
func (l List) Receipt(space id.Space, before List) Receipt {
	r := Receipt{Report: l.Report(space)}
	if dropped := l.dropped(before); len(dropped) > 0 {
		r.Advice = append(r.Advice, "Dropped from the list: "+strings.Join(dropped, ", ")+". Send them again to keep them.")
	}
	switch active := l.count(inProgress); {
	case active > 1:
		r.Advice = append(r.Advice, fmt.Sprintf("%d items are in progress; work on one at a time.", active))
	case active == 0 && l.count(pending) > 0:
		r.Advice = append(r.Advice, "Nothing is in progress; mark the item that you start as in_progress.")
	case r.Total > 0 && r.Completed == r.Total:
		r.Advice = append(r.Advice, "All items are done.")
	}
	return r
}

// PlainText is the checklist that a model reads.
func (r Receipt) PlainText() string {
	marks := map[Status]string{pending: "[ ] ", inProgress: "[~] ", completed: "[x] "}
	lines := []string{fmt.Sprintf("Todos: %d/%d done", r.Completed, r.Total)}
	for _, item := range r.Todos {
		lines = append(lines, marks[item.Status]+strings.Join(strings.Fields(item.Content), " "))
	}
	return strings.Join(append(lines, r.Advice...), "\n")
}

func (l List) count(status Status) (n int) {
	for _, item := range l.Items {
		if item.Status == status {
			n++
		}
	}
	return n
}

func (l List) dropped(before List) (names []string) {
	for _, old := range before.Items {
		if !slices.ContainsFunc(l.Items, func(item Item) bool { return item.ID == old.ID }) {
			names = append(names, fmt.Sprintf("%.60q", old.Content))
		}
	}
	if len(names) > maxNamed {
		return append(names[:maxNamed], fmt.Sprintf("and %d more", len(names)-maxNamed))
	}
	return names
}
