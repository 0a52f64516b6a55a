package mockmodel

import (
	"bytes"
	"image"
	"image/png"
)

// Picture returns a PNG so small that no CLI scales it.
func Picture() []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, 40, 30))) // a buffer takes every write
	return out.Bytes()
}
