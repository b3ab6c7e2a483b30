package transfer

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// numericDate may have its day or its month first.
	numericDate = regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-](\d{4}|\d\d)\b`)
	// The time zone's name, as JavaScript adds it to Linear's dates.
	zoneName = regexp.MustCompile(` \(.*\)$`)

	dayLayouts = []string{
		"2006-1-2", "2006/1/2", "2/Jan/06", "2/Jan/2006", "2-Jan-06", "2-Jan-2006", "2 Jan 2006", "2 January 2006",
		"Jan 2 2006", "January 2 2006", "Mon Jan 2 2006",
	}
	timeLayouts = []string{
		"", "T15:04:05Z07:00", " 15:04", " 3:04 PM", " 15:04:05", " 3:04:05 PM", "T15:04:05", "T15:04", "T15:04:05Z0700",
		" 15:04:05Z07:00", " 15:04:05 Z0700", " 15:04:05 UTC", " 15:04:05 GMT-0700",
	}
)

// calendar reads dates, in UTC unless they name a zone, and keeps the first failure.
type calendar struct {
	// order is dmy, mdy, or empty while it is unknown.
	order string
	err   error
}

// orderOf returns the order that a date can only have, or "".
func orderOf(text string) (order string, ambiguous bool) {
	found := numericDate.FindStringSubmatch(text)
	if found == nil {
		return "", false
	}
	first, _ := strconv.Atoi(found[1])
	second, _ := strconv.Atoi(found[3])
	switch {
	case first > 12 || found[2] == ".":
		return "dmy", false
	case second > 12:
		return "mdy", false
	}
	return "", first != second
}

func (c *calendar) parse(name, typed string) time.Time {
	text := strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(zoneName.ReplaceAllString(typed, ""), ",", " ")), " "))
	if text == "" {
		return time.Time{}
	}
	if found := numericDate.FindStringSubmatch(text); found != nil {
		year, month, day := found[4], found[3], found[1]
		if c.order == "mdy" {
			month, day = day, month
		}
		if len(year) == 2 {
			year = "20" + year
		}
		text = year + "-" + month + "-" + day + text[len(found[0]):]
	}
	for _, day := range dayLayouts {
		for _, clock := range timeLayouts {
			if at, err := time.Parse(day+clock, text); err == nil {
				return at.UTC()
			}
		}
	}
	c.err = cmp.Or(c.err, fmt.Errorf("%s is %.60q, which is no date; write it like 2026-01-31 09:00", name, strings.TrimSpace(typed)))
	return time.Time{}
}
