package rig

import (
	"regexp"
	"strings"
)

// ComputerUse is the input of computer_use.
type ComputerUse struct {
	Target
	Action          string `json:"action" enum:"screenshot,cursor_position,mouse_move,left_click,right_click,middle_click,double_click,triple_click,left_mouse_down,left_mouse_up,left_click_drag,scroll,key,hold_key,type,wait,set_display,clipboard_read,clipboard_write"`
	Selection       string `json:"selection,omitempty" enum:"clipboard,primary,xdnd" default:"clipboard"`
	Coordinate      Point  `json:"coordinate,omitempty" jsonschema:"[x, y] on the display."`
	Start           Point  `json:"start_coordinate,omitempty"`
	Text            Phrase `json:"text,omitempty" jsonschema:"What to type; X11 keys such as ctrl+shift+t; or modifiers to hold in a click."`
	ScrollDirection string `json:"scroll_direction,omitempty" enum:"up,down,left,right"`
	ScrollAmount    int    `json:"scroll_amount,omitempty" default:"3" clamp:"1,100"`
	Duration        int    `json:"duration,omitempty" default:"1" range:"0,60" jsonschema:"Seconds."`
	Width           int    `json:"width,omitempty" range:"320,100000"`
	Height          int    `json:"height,omitempty" range:"240,100000"`
}

var (
	keyCombination = regexp.MustCompile(`^\w{1,40}(\+\w{1,40}){0,7}$`)
	x11Modifiers   = map[string]string{
		"ctrl": "ctrl", "control": "ctrl", "shift": "shift", "alt": "alt", "option": "alt",
		"super": "super", "meta": "super", "cmd": "super", "command": "super",
	}
	clicks = map[string]Action{
		"left_click": {Button: "left", Count: 1}, "right_click": {Button: "right", Count: 1}, "middle_click": {Button: "middle", Count: 1},
		"double_click": {Button: "left", Count: 2}, "triple_click": {Button: "left", Count: 3},
	}
)

func (ComputerUse) Kind() Kind { return Kind{Surface: Computer} }

func (u ComputerUse) Check() (Action, error) {
	c, a, text := checker{verb: u.Action}, clicks[u.Action], string(u.Text)
	switch u.Action {
	case "left_click", "right_click", "middle_click", "double_click", "triple_click":
		a.At = u.Coordinate
		for _, name := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == '+' }) {
			if x11Modifiers[name] == "" || len(a.Modifiers) == len(x11Modifiers) {
				c.that(false, "text", "modifiers to hold, from ctrl, shift, alt and super")
				break
			}
			a.Modifiers = append(a.Modifiers, x11Modifiers[name])
		}
	case "mouse_move":
		a.At = c.point("coordinate", u.Coordinate)
	case "left_click_drag":
		a.At, a.From = c.point("coordinate", u.Coordinate), u.Start
	case "scroll":
		a = Action{Direction: c.text("scroll_direction", u.ScrollDirection, "up, down, left or right"), Count: u.ScrollAmount, At: u.Coordinate}
	case "hold_key":
		a.Millis = u.Duration * 1000
		fallthrough
	case "key":
		c.that(keyCombination.MatchString(text), "text", "X11 key names joined by +, such as ctrl+shift+t, Return or slash")
		keys := strings.Split(text, "+")
		for i, key := range keys {
			if modifier, ok := x11Modifiers[strings.ToLower(key)]; ok {
				keys[i] = modifier
			}
		}
		a.Key = strings.Join(keys, "+")
	case "type", "clipboard_write":
		a.Text = c.text("text", text, "a string")
	case "wait":
		a.Millis = u.Duration * 1000
	case "set_display":
		a.Size = c.size(u.Width, u.Height)
	case "clipboard_read":
		a.Source = u.Selection
	}
	return c.done(a)
}
