package picture

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func file(t testing.TB, source image.Image, write func(io.Writer, image.Image) error) File {
	var data bytes.Buffer
	if err := write(&data, source); err != nil {
		t.Fatal(err)
	}
	f, _ := Probe(data.Bytes())
	return f
}

func asJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }

func fit(t testing.TB, f File, limits Limits) (File, image.Image) {
	t.Helper()
	fitted, err := f.Fit(limits)
	if err != nil || !fitted.Fits(limits) {
		t.Fatalf("%s of %dx%d and %d bytes is not within %+v: %v", fitted.MediaType, fitted.Width, fitted.Height, len(fitted.Data), limits, err)
	}
	decoded, _, _ := image.Decode(bytes.NewReader(fitted.Data))
	return fitted, decoded
}

func noise(random *rand.Rand, width, height int) image.Image {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range m.Pix {
		m.Pix[i] = byte(random.Uint32())
	}
	return m
}

func TestEveryImageFitsEveryLimit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	writers := []func(io.Writer, image.Image) error{png.Encode, asJPEG, func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }}
	for i := range 60 {
		f := file(t, noise(random, 1+random.IntN(120), 1+random.IntN(120)), writers[i%3])
		fit(t, f, Limits{Pixels: 200 + random.IntN(20_000), Side: 1 + random.IntN(150), Bytes: 1000 + random.IntN(20_000)})
	}
}

func TestThinLinesSurviveScaling(t *testing.T) {
	t.Parallel()
	stripes := image.NewGray(image.Rect(0, 0, 800, 8))
	for i := 0; i < len(stripes.Pix); i += 8 {
		stripes.Pix[i] = 255
	}
	fitted, m := fit(t, file(t, stripes, png.Encode), Limits{Side: 100})
	if gray := color.GrayModel.Convert(m.At(50, 0)).(color.Gray).Y; fitted.MediaType != PNG || gray < 28 || gray > 36 {
		t.Errorf("an eighth of white became %d in %s", gray, fitted.MediaType)
	}
}

func TestPhotosAreTurnedUprightAndLoseTheirExif(t *testing.T) {
	t.Parallel()
	corner := image.NewGray(image.Rect(0, 0, 32, 16))
	for i := range 64 {
		corner.Pix[i/8*32+i%8] = 255
	}
	plain := file(t, corner, asJPEG)
	for tag, white := range map[byte]image.Point{1: {2, 2}, 2: {29, 2}, 3: {29, 13}, 4: {2, 13}, 5: {2, 2}, 6: {13, 2}, 7: {13, 29}, 8: {2, 29}} {
		exif := "\xff\xe1\x00\x25Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(tag) + "\x00\x00\x00\x00\x00\x00GPS"
		f, _ := Probe(slices.Concat(plain.Data[:2], []byte(exif), plain.Data[2:]))
		fitted, m := fit(t, f, Limits{})
		width, _ := f.Upright()
		if red, _, _, _ := m.At(white.X, white.Y).RGBA(); red < 0xc000 || fitted.Width != width || bytes.Contains(fitted.Data, []byte("GPS")) {
			t.Errorf("orientation %d gave %dx%d with %x at %v", tag, fitted.Width, fitted.Height, red, white)
		}
		for n := range len(exif) {
			orientation([]byte(exif[min(n, 10):n])) // a cut one must not panic
		}
	}
}

func TestDamagedMetadataIsDropped(t *testing.T) {
	t.Parallel()
	plain := file(t, image.NewGray(image.Rect(0, 0, 4, 4)), png.Encode)
	const afterHeader = 33
	f, _ := Probe(slices.Concat(plain.Data[:afterHeader], []byte("\x00\x00\x00\x03tEXtGPS????"), plain.Data[afterHeader:]))
	if fitted, _ := fit(t, f, Limits{}); !bytes.Equal(fitted.Data, plain.Data) {
		t.Errorf("got %q", fitted.Data)
	}
}

func TestWebPBecomesPNG(t *testing.T) {
	t.Parallel()
	data, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	f, _ := Probe(data)
	if fitted, _ := fit(t, f, Limits{}); f.MediaType != "image/webp" || fitted.MediaType != PNG {
		t.Errorf("%s became %s", f.MediaType, fitted.MediaType)
	}
}

func BenchmarkPhoto(b *testing.B) {
	f := file(b, scale(noise(rand.New(rand.NewPCG(1, 2)), 400, 300), 4000, 3000), asJPEG)
	for b.Loop() {
		if _, err := f.Fit(Limits{Side: 2048, Bytes: 4 << 20}); err != nil {
			b.Fatal(err)
		}
	}
}
