package driver

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg" // a format of screenshots
	_ "image/png"  // another
	"strings"
	"sync"
)

const maxPixels = 50_000_000

// Decode reads a screenshot. A rig chose the bytes, so the size is checked first.
func Decode(data []byte) (image.Image, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the screenshot is not a picture: %w", err)
	}
	if pixels := config.Width * config.Height; pixels == 0 || pixels > maxPixels {
		return nil, fmt.Errorf("the screenshot has %dx%d pixels", config.Width, config.Height)
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	return picture, err
}

// Capped keeps the first Limit bytes that are written to it, and drops the rest.
type Capped struct {
	Limit int

	mu   sync.Mutex
	kept []byte
}

func (c *Capped) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = append(c.kept, p[:min(len(p), c.Limit-len(c.kept))]...)
	return len(p), nil
}

// Bytes returns what was kept.
func (c *Capped) Bytes() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept
}

func (c *Capped) String() string { return strings.TrimSpace(string(c.Bytes())) }
