package rig

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Touch holds the arguments that both phones take.
type Touch struct {
	Coordinate Point    `json:"coordinate,omitempty" jsonschema:"[x, y], as ui_dump gives it."`
	From       Point    `json:"from,omitempty"`
	To         Point    `json:"to,omitempty"`
	DurationMS int      `json:"duration_ms,omitempty" default:"300" clamp:"50,5000"`
	Text       string   `json:"text,omitempty" max:"8192"`
	Key        string   `json:"key,omitempty" max:"60"`
	Direction  string   `json:"direction,omitempty" enum:"clockwise,counterclockwise" default:"clockwise"`
	Path       string   `json:"path,omitempty" max:"4096" jsonschema:"Absolute, in one of the workspace's repositories."`
	URL        string   `json:"url,omitempty" max:"32768"`
	Argv       []string `json:"argv,omitempty" items:"64" max:"16384"`
}

// MobileUse is the input of mobile_use.
type MobileUse struct {
	Target
	Action string `json:"action" enum:"tap,swipe,type,key,rotate,screenshot,ui_dump,install_apk,start_app,stop_app,clear_app_data,uninstall_app,open_url,shell"`
	Touch
	Package        string `json:"package,omitempty" max:"255"`
	Activity       string `json:"activity,omitempty" max:"500"`
	FullResolution bool   `json:"full_resolution,omitempty" jsonschema:"A PNG instead of a JPEG."`
}

// IOSUse is the input of ios_use.
type IOSUse struct {
	Target
	Action string `json:"action" enum:"tap,swipe,type,key,home,lock,unlock,rotate,screenshot,ui_dump,install_app,start_app,stop_app,uninstall_app,open_url,spawn"`
	Touch
	Modifiers Words  `json:"modifiers,omitempty" enum:"command,control,option,shift"`
	BundleID  string `json:"bundle_id,omitempty" max:"255"`
}

var (
	packageName = regexp.MustCompile(`^[A-Za-z]\w*(\.[A-Za-z]\w*)+$`)
	bundleID    = regexp.MustCompile(`^[A-Za-z][\w-]*(\.[A-Za-z][\w-]*)+$`)
	keycode     = regexp.MustCompile(`^KEYCODE_[A-Z0-9_]+$`)
	scheme      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)

	androidKeys = map[string]string{
		"back": "BACK", "home": "HOME", "recents": "APP_SWITCH", "enter": "ENTER", "delete": "DEL", "backspace": "DEL", "tab": "TAB",
		"escape": "ESCAPE", "search": "SEARCH", "menu": "MENU", "volume_up": "VOLUME_UP", "volume_down": "VOLUME_DOWN", "power": "POWER",
	}
	iosKeys = []string{"enter", "backspace", "tab", "escape", "arrow_up", "arrow_down", "arrow_left", "arrow_right"}
)

func (MobileUse) Kind() Kind { return Kind{Surface: Mobile} }
func (IOSUse) Kind() Kind    { return Kind{Surface: IOS} }

// CommandLine lets the gate's command rules see what would run on the device.
func (u MobileUse) CommandLine() []string { return u.check(&checker{verb: u.Action}).Argv }

// CommandLine is as for MobileUse.
func (u IOSUse) CommandLine() []string { return u.check(&checker{verb: u.Action}).Argv }

func (u MobileUse) Check() (Action, error) {
	c := checker{verb: u.Action}
	a := u.check(&c)
	switch u.Action {
	case "key":
		if a.Key = u.Key; androidKeys[strings.ToLower(u.Key)] != "" {
			a.Key = "KEYCODE_" + androidKeys[strings.ToLower(u.Key)]
		}
		c.that(keycode.MatchString(a.Key), "key", "a KEYCODE_ name, or one such as back, home, recents or enter")
	case "type":
		// Android's input command has no way to enter anything else.
		c.that(!strings.ContainsFunc(u.Text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }), "text", "ASCII only")
	case "screenshot":
		a.Lossless = u.FullResolution
	case "start_app":
		a.Activity = u.Activity
		fallthrough
	case "stop_app", "clear_app_data", "uninstall_app":
		a.App = u.Package
		c.that(packageName.MatchString(a.App), "package", "a name such as com.example.app")
	}
	return c.done(a)
}

func (u IOSUse) Check() (Action, error) {
	c := checker{verb: u.Action}
	a := u.check(&c)
	switch u.Action {
	case "key":
		a.Key, a.Modifiers = u.Key, c.modifiers(u.Modifiers, "command", "control", "option", "shift")
		first, width := utf8.DecodeRuneInString(u.Key)
		c.that(slices.Contains(iosKeys, u.Key) || width > 0 && width == len(u.Key) && unicode.IsPrint(first),
			"key", "one character, or one of "+strings.Join(iosKeys, ", "))
	case "start_app", "stop_app", "uninstall_app":
		a.App = u.BundleID
		c.that(bundleID.MatchString(a.App), "bundle_id", "a name such as com.example.app")
	case "spawn":
		c.that(len(a.Argv) == 0 || !strings.HasPrefix(a.Argv[0], "-"), "argv", "a program first, not an option")
	}
	return c.done(a)
}

func (t Touch) check(c *checker) (a Action) {
	switch c.verb {
	case "tap":
		a.At = c.point("coordinate", t.Coordinate)
	case "swipe":
		a = Action{From: c.point("from", t.From), At: c.point("to", t.To), Millis: t.DurationMS}
	case "type":
		a.Text = c.text("text", t.Text, "a string")
	case "rotate":
		a.Direction = cmp.Or(t.Direction, "clockwise")
	case "install_apk", "install_app":
		extension := "." + strings.TrimPrefix(c.verb, "install_")
		a.Path = t.Path
		c.that(path.IsAbs(a.Path) && path.Ext(path.Clean(a.Path)) == extension, "path", "absolute, and ending in "+extension)
	case "open_url":
		a.URL = t.URL
		c.that(scheme.MatchString(a.URL) && utf8.RuneCountInString(a.URL) <= 8192, "url", "with a scheme, and at most 8192 characters")
	case "shell", "spawn":
		a.Argv = t.Argv
		wrong := func(arg string) bool { return arg == "" || utf8.RuneCountInString(arg) > 4096 }
		c.that(len(a.Argv) > 0 && !slices.ContainsFunc(a.Argv, wrong) && utf8.RuneCountInString(strings.Join(a.Argv, "")) <= 32768,
			"argv", "1 to 64 strings that are not empty, of at most 4096 characters each and 32768 in all")
	}
	return a
}
