package picture

import (
	"bytes"
	"encoding/binary"
	"image"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// transposed is the first of the orientations that swap width and height.
const transposed = 5

// exif returns the file from the start of its Exif data, or nil.
func (f File) exif() []byte {
	marker := "Exif\x00\x00"
	if f.MediaType == PNG {
		marker = "eXIf"
	}
	for _, byteOrder := range []string{"II*\x00", "MM\x00*"} {
		if at := bytes.Index(f.Data, []byte(marker+byteOrder)); at >= 0 {
			return f.Data[at+len(marker):]
		}
	}
	return nil
}

// pixelChunks returns a PNG file without its metadata, in which viewers overlook damage and the decoder does not.
func pixelChunks(file []byte) []byte {
	const signature, frame = 8, 12 // a chunk's frame is its length, type and checksum
	kept := append(make([]byte, 0, len(file)), file[:signature]...)
	for rest := file[signature:]; len(rest) >= frame; {
		size := min(uint64(binary.BigEndian.Uint32(rest))+frame, uint64(len(rest)))
		switch string(rest[4:8]) {
		case "IHDR", "PLTE", "tRNS", "IDAT", "IEND":
			kept = append(kept, rest[:size]...)
		}
		rest = rest[size:]
	}
	return kept
}

// orientation returns the tag that says how a camera was held, from 1 to 8, or 0.
func orientation(exif []byte) int {
	const tag, entrySize = 0x0112, 12
	if len(exif) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := exif[min(uint64(order.Uint32(exif[4:])), uint64(len(exif)-2)):]
	for count, entry := order.Uint16(directory), directory[2:]; count > 0 && len(entry) >= entrySize; count, entry = count-1, entry[entrySize:] {
		if value := int(order.Uint16(entry[8:])); order.Uint16(entry) == tag && value <= 8 {
			return value
		}
	}
	return 0
}

// turn sets an image upright.
func turn(source image.Image, orientation int) image.Image {
	if orientation < 2 {
		return source
	}
	size := source.Bounds().Size()
	w, h := float64(size.X), float64(size.Y)
	matrix := [...]f64.Aff3{
		2: {-1, 0, w, 0, 1, 0}, 3: {-1, 0, w, 0, -1, h}, 4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0}, 6: {0, -1, h, 1, 0, 0}, 7: {0, -1, h, -1, 0, w}, 8: {0, 1, 0, -1, 0, w},
	}[orientation]
	if orientation >= transposed {
		size.X, size.Y = size.Y, size.X
	}
	upright := image.NewRGBA(image.Rectangle{Max: size})
	draw.NearestNeighbor.Transform(upright, matrix, source, source.Bounds(), draw.Src, nil)
	return upright
}
