package guest

import (
	"context"
	"fmt"
	"time"

	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// Display is the variable that leads a guest's programs to its X server.
const Display = "DISPLAY=:1"

// XNeeds are the programs that StartX and the clipboard use.
var XNeeds = []Need{{"Xvfb", "xvfb"}, {"xdotool", "xdotool"}, {"xclip", "xclip"}, {"openbox", "openbox"}}

// StartX starts an X server with a window manager. Its screen can only shrink.
func (g *Guest) StartX(ctx context.Context, size rig.Size) error {
	if err := g.Serve(ctx, "Xvfb", ":1", "-screen", "0", size.String()+"x24", "-nolisten", "tcp", "-noreset", "-ac"); err != nil {
		return err
	}
	if err := g.Await(ctx, "xdotool", "getdisplaygeometry"); err != nil {
		return err
	}
	if err := g.Serve(ctx, "openbox", "--startup", "touch /tmp/.managed"); err != nil {
		return err
	}
	return g.Await(ctx, "test", "-e", "/tmp/.managed")
}

// Await repeats a command until it succeeds.
func (g *Guest) Await(ctx context.Context, argv ...string) error {
	return driver.Until(ctx, g.Done(), func() error {
		_, err := g.Run(ctx, argv...)
		return err
	})
}

// Copy puts text on the X clipboard.
func (g *Guest) Copy(ctx context.Context, text string) error {
	_, err := g.Do(ctx, Command{Argv: []string{"xclip", "-selection", "clipboard", "-in"}, Stdin: text, Detach: true})
	return err
}

// SelectionWait is how many seconds the owner of a selection gets to hand it over.
func (g *Guest) SelectionWait() string { return fmt.Sprint(g.Patience(5 * time.Second).Seconds()) }

// Paste returns the text of an X selection. xclip fails if there is none.
func (g *Guest) Paste(ctx context.Context, selection string) (string, error) {
	text, err := g.Run(ctx, "sh", "-c", `timeout "$1" xclip -selection "$0" -out || [ $? = 1 ]`, selection, g.SelectionWait())
	return string(text), err
}
