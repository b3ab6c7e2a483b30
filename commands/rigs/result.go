package rigs

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"

	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// The budget of a picture. A result drops one of more than about 750 kB.
var pictureBudget = rig.Size{Width: 1280, Height: 800}

const maxPictureBytes = 700_000

// Result is the answer to an action.
type Result struct {
	RigID   rig.ID      `json:"rig_id"`
	Surface rig.Surface `json:"surface"`
	Outcome string      `json:"outcome"`
	// Interrupted says that it is not known whether the action took effect.
	Interrupted bool   `json:"interrupted,omitempty"`
	Page        string `json:"page,omitempty"`
	// Content is text from the rig, in its fence.
	Content string  `json:"content,omitempty"`
	Picture Picture `json:"-"`
}

// Picture is a screenshot within the budget.
type Picture struct {
	MIMEType string `json:"mime_type"`
	rig.Size
	Data []byte `json:"data"`
}

// PlainText is what a model reads.
func (r Result) PlainText() string {
	text := fmt.Sprintf("rig %s (%s) — %s", r.RigID, r.Surface, r.Outcome)
	if r.Page != "" {
		text += "\nPage: " + r.Page
	}
	if r.Content != "" {
		text += "\n" + r.Content
	}
	return text
}

const notKept = "; what the rig showed is not kept, so use a new idempotency_key to look again"

// Kept is what the log may hold under an idempotency key: nothing from the rig.
func (r Result) Kept() any {
	if r.Content != "" || r.Picture.Data != nil {
		r.Outcome += notKept
	}
	r.Page, r.Content, r.Picture = "", "", Picture{}
	return r
}

// repeated answers a call whose action had begun before a crash.
func repeated(earlier rig.Act, surface rig.Surface, err error) (Result, error) {
	r := Result{RigID: earlier.Rig, Surface: surface, Outcome: earlier.Verb + " was already done" + notKept}
	switch {
	case err != nil:
		return r, err
	case earlier.Outcome == "":
		r.Interrupted, r.Outcome = true, earlier.Verb+" was interrupted and is not repeated; look at the rig to see whether it took effect"
	case earlier.Outcome != rig.Succeeded:
		return r, driver.ErrAction.Withf("rig %s (%s) — %s had failed with %s", r.RigID, surface, earlier.Verb, earlier.Outcome)
	}
	return r, nil
}

func present(r rig.Rig, a rig.Action, o driver.Outcome) (result Result, err error) {
	result = Result{RigID: r.ID, Surface: r.Surface, Outcome: cmp.Or(o.Summary, a.Verb+" done"), Page: rig.Quote(o.Page)}
	if o.Content != "" {
		result.Content = rig.Fence(o.Source, o.Content)
	}
	if o.Picture == nil {
		return result, nil
	}
	result.Picture, err = encode(o.Picture, a.Lossless)
	result.Outcome += fmt.Sprintf("; the image is %s and shows %s in coordinates", result.Picture.Size, o.Shown)
	if result.Picture.Size != o.Shown {
		result.Outcome += fmt.Sprintf(", so multiply positions in it by %.4g", float64(o.Shown.Height)/float64(result.Picture.Height))
	}
	return result, err
}

func encode(picture image.Image, lossless bool) (Picture, error) {
	whole := picture.Bounds()
	size := rig.Size{Width: whole.Dx(), Height: whole.Dy()}.Within(pictureBudget)
	if size.Width != whole.Dx() || size.Height != whole.Dy() {
		scaled := image.NewRGBA(image.Rect(0, 0, size.Width, size.Height))
		draw.BiLinear.Scale(scaled, scaled.Rect, picture, whole, draw.Src, nil)
		picture = scaled
	}
	var out bytes.Buffer
	if lossless {
		if err := png.Encode(&out, picture); err != nil || out.Len() <= maxPictureBytes {
			return Picture{"image/png", size, out.Bytes()}, err
		}
	}
	for quality := 80; ; quality /= 2 {
		out.Reset()
		if err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= maxPictureBytes {
			return Picture{"image/jpeg", size, out.Bytes()}, err
		}
	}
}
