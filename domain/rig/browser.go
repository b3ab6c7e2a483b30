package rig

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// BrowserUse is the input of browser_use.
type BrowserUse struct {
	Target
	Engine      Engine  `json:"engine,omitempty" default:"chromium"`
	Action      string  `json:"action" enum:"navigate,reload,stop_loading,click,fill,type,key,scroll,mouse_move,drag,left_mouse_down,left_mouse_up,extract,screenshot,set_viewport,history,wait_for,clipboard_read,clipboard_write,permission_respond"`
	URL         string  `json:"url,omitempty" max:"8192"`
	Hard        bool    `json:"hard,omitempty" default:"false"`
	Selector    string  `json:"selector,omitempty" max:"4096" jsonschema:"CSS. extract with kind dom lists some."`
	Coordinate  Point   `json:"coordinate,omitempty" jsonschema:"[x, y] in the viewport."`
	Start       Point   `json:"start_coordinate,omitempty"`
	Button      string  `json:"button,omitempty" enum:"left,right,middle" default:"left"`
	ClickCount  int     `json:"click_count,omitempty" default:"1" range:"1,3"`
	Text        *string `json:"text,omitempty"`
	Submit      bool    `json:"submit,omitempty" default:"false" jsonschema:"Press Enter after fill."`
	Key         string  `json:"key,omitempty" max:"40" jsonschema:"A DOM key name, such as Enter."`
	Modifiers   Words   `json:"modifiers,omitempty" enum:"ctrl,alt,meta,shift"`
	DX          int     `json:"dx,omitempty" default:"0" clamp:"-100000,100000"`
	DY          *int    `json:"dy,omitempty" default:"400" clamp:"-100000,100000"`
	Extract     string  `json:"kind,omitempty" enum:"a11y,dom,console" default:"a11y"`
	FullPage    bool    `json:"full_page,omitempty" default:"false"`
	Width       int     `json:"width,omitempty" range:"320,100000"`
	Height      int     `json:"height,omitempty" range:"240,100000"`
	Mobile      bool    `json:"mobile,omitempty" default:"false"`
	ScaleFactor float64 `json:"device_scale_factor,omitempty" default:"1" clamp:"1,2"`
	Delta       int     `json:"delta,omitempty" default:"-1" clamp:"-50,50"`
	TimeoutMS   int     `json:"timeout_ms,omitempty" default:"5000" clamp:"100,30000"`
	RequestID   string  `json:"request_id,omitempty" max:"200"`
	Allow       *bool   `json:"allow,omitempty"`
}

func (u BrowserUse) Kind() Kind { return Kind{Browser, u.Engine} }

func (u BrowserUse) Check() (Action, error) {
	c, a := checker{verb: u.Action}, Action{}
	const css = "a CSS selector"
	switch u.Action {
	case "navigate":
		parsed, err := url.Parse(u.URL)
		c.that(err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "", "url", "absolute, and http or https")
		a.URL = u.URL
	case "reload":
		a.Hard = u.Hard
	case "history":
		c.that(u.Delta != 0, "delta", "negative for back or positive for forward, not 0")
		a.Delta = u.Delta
	case "click":
		c.that(u.Selector != "" || u.Coordinate != nil, "selector or coordinate", css+", or [x, y]")
		if a = (Action{Selector: u.Selector, Button: u.Button, Count: u.ClickCount}); u.Selector == "" {
			a.At = u.Coordinate
		}
	case "fill":
		a.Selector, a.Submit = c.text("selector", u.Selector, css), u.Submit
		fallthrough
	case "type", "clipboard_write":
		if c.that(u.Text != nil, "text", "a string"); u.Text != nil {
			a.Text = *u.Text
		}
	case "key":
		a.Key, a.Modifiers = u.Key, c.modifiers(u.Modifiers, "ctrl", "alt", "meta", "shift")
		c.that(WebDriverKey(u.Key) != "", "key", "one character, or a DOM key name such as Enter, ArrowDown or F5")
	case "scroll":
		a = Action{DX: u.DX, DY: *u.DY, Selector: u.Selector}
	case "mouse_move":
		a.At = c.point("coordinate", u.Coordinate)
	case "drag":
		a.At, a.From = c.point("coordinate", u.Coordinate), u.Start
	case "left_mouse_down", "left_mouse_up":
		a.At = u.Coordinate
	case "extract":
		a.Source, a.Selector = u.Extract, u.Selector
	case "screenshot":
		a.FullPage = u.FullPage
	case "set_viewport":
		a = Action{Size: c.size(u.Width, u.Height), Mobile: u.Mobile, Scale: u.ScaleFactor}
	case "wait_for":
		a.Selector, a.Millis = c.text("selector", u.Selector, css), u.TimeoutMS
	case "permission_respond":
		c.that(u.Allow != nil, "allow", "true or false")
		a.Request, a.Allow = c.text("request_id", u.RequestID, "the id that an earlier result gave"), u.Allow != nil && *u.Allow
	}
	return c.done(a)
}

func (c *checker) modifiers(given []string, choices ...string) (all []string) {
	for _, modifier := range given {
		modifier = strings.ToLower(modifier)
		if !slices.Contains(choices, modifier) {
			c.that(false, "modifiers", "any of "+strings.Join(choices, ", "))
			return nil
		}
		if !slices.Contains(all, modifier) {
			all = append(all, modifier)
		}
	}
	return all
}

// namedKeys are the code points that WebDriver gives to DOM keys.
var namedKeys = map[string]rune{
	"backspace": 0xE003, "tab": 0xE004, "enter": 0xE006, "shift": 0xE008, "control": 0xE009, "ctrl": 0xE009, "alt": 0xE00A,
	"pause": 0xE00B, "escape": 0xE00C, "space": ' ', "pageup": 0xE00E, "pagedown": 0xE00F, "end": 0xE010, "home": 0xE011,
	"arrowleft": 0xE012, "arrowup": 0xE013, "arrowright": 0xE014, "arrowdown": 0xE015, "insert": 0xE016, "delete": 0xE017,
	"f1": 0xE031, "f2": 0xE032, "f3": 0xE033, "f4": 0xE034, "f5": 0xE035, "f6": 0xE036, "f7": 0xE037, "f8": 0xE038,
	"f9": 0xE039, "f10": 0xE03A, "f11": 0xE03B, "f12": 0xE03C, "meta": 0xE03D,
}

// WebDriverKey returns the value that presses a key, or "" if there is no such key.
func WebDriverKey(name string) string {
	if code, ok := namedKeys[strings.ToLower(name)]; ok {
		return string(code)
	}
	if utf8.RuneCountInString(name) == 1 {
		return name
	}
	return ""
}
