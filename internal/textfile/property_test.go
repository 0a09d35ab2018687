package textfile

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

// No two of these make a CRLF or a character when they meet.
var (
	typed  = []string{"a", "b", "cd", " ", "\t", "é", "è", "名", "😀", "\n", "\n"}
	stored = append([]string{"\r\n", "\r\n", "\r.", "\xff", "\xfe"}, typed...)
)

func pick(r *rand.Rand, from []string, most int) []string {
	parts := make([]string, r.IntN(most+1))
	for i := range parts {
		parts[i] = from[r.IntN(len(from))]
	}
	return parts
}

func join(parts []string) string { return strings.Join(parts, "") }

func forSeeds(t *testing.T, check func(t *testing.T, r *rand.Rand)) {
	t.Parallel()
	for seed := uint64(0); seed < 20_000 && !t.Failed(); seed++ {
		if check(t, rand.New(rand.NewPCG(seed, 0))); t.Failed() {
			t.Logf("seed %d", seed)
		}
	}
}

func TestAnEditChangesTheViewAsAskedAndNoByteOutsideTheMatch(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		head, tail := join(pick(r, stored, 12)), join(pick(r, stored, 12))
		match, fresh := "<"+join(pick(r, stored, 12))+">", join(pick(r, typed, 12))
		got, err := Replace(head+match+tail, View(match), fresh, false, noLimit)
		middle, kept := strings.CutPrefix(got, head)
		if middle, ok := strings.CutSuffix(middle, tail); err != nil || !kept || !ok || View(middle) != fresh {
			t.Errorf("%q + %q + %q with %q gave %q, %v", head, match, tail, fresh, got, err)
		}
	})
}

func TestACRLFFileIsEditedLikeItsLFTwin(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		text, old, fresh := join(pick(r, typed, 30))+"\n"+join(pick(r, typed, 3)), join(pick(r, typed, 2)), join(pick(r, typed, 5))
		all := r.IntN(2) == 0
		want, refusal := Replace(text, old, fresh, all, noLimit)
		if got, err := Replace(crlf(text), old, fresh, all, noLimit); got != crlf(want) || (err == nil) != (refusal == nil) {
			t.Errorf("%q, %q to %q: got %q, %v; want %q, %v", text, old, fresh, got, err, want, refusal)
		}
	})
}

func TestWritingBackWhatWasSeenWithOneInsertionKeepsEveryByte(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		head, tail := join(pick(r, stored, 20)), join(pick(r, stored, 20))
		got, err := Document{Text: head + tail}.Rewrite(View(head) + "+" + View(tail))
		if err != nil || got.Text != head+"+"+tail {
			t.Errorf("%q + %q gave %q, %v", head, tail, got.Text, err)
		}
	})
}

func TestHunksTurnBeforeIntoAfter(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		var before, after string
		for i := range r.IntN(40) {
			line := string(rune('A'+i)) + "\n"
			if before += line; r.IntN(10) == 0 {
				line = join(pick(r, typed, 4))
			}
			after += line
		}
		got := before
		for _, hunk := range Hunks(before, after) {
			got = strings.Replace(got, hunk.Old, hunk.New, 1)
		}
		if got != after {
			t.Errorf("%q to %q: the hunks give %q", before, after, got)
		}
	})
}

func TestStreamAgreesWithDecode(t *testing.T) {
	long := strings.Repeat("😀", pieceLength/2)
	utf16, _ := Decode([]byte("\xff\xfe"))
	utf16.Text = "a" + long
	encoded, _ := utf16.Encode()
	for _, data := range []string{"", "a", "\uFEFF", "\uFEFFab", "\xff\xfe", "a\x00", "\xff\xfe\x00\x00", long, "a" + long, "ab" + long, "abc" + long, string(encoded)} {
		want, refusal := Decode([]byte(data))
		var got strings.Builder
		var failure error
		for piece, err := range Stream(iotest.HalfReader(strings.NewReader(data))) {
			if got.WriteString(piece); !utf8.ValidString(piece) {
				t.Errorf("%.10q: a piece ends within a character", data)
			}
			failure = err
		}
		if got.String() != want.Text || !errors.Is(failure, refusal) {
			t.Errorf("%.10q: got %d bytes, %v; want %d, %v", data, got.Len(), failure, len(want.Text), refusal)
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add([]byte("a\r\nb\nc\r\n"), "a\nb", "a\nx\nb", false)
	f.Add([]byte("\xef\xbb\xbfcaf\xe9 = 1\r\r\n"), "\uFFFD = 1", "\uFFFD = 2", true)
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"), "a\n", "😀", false)
	f.Add([]byte("\tif ready {\n"), "1:   if  ready", "", false)
	f.Fuzz(func(t *testing.T, data []byte, old, fresh string, all bool) {
		d, err := Decode(data)
		if again, failure := d.Encode(); err == nil && failure == nil && !bytes.Equal(again, data) {
			t.Fatalf("decoding and encoding gave %q", again)
		}
		view, count := View(d.Text), strings.Count(View(d.Text), View(old))
		got, err := Replace(d.Text, old, fresh, all, noLimit)
		if err != nil {
			if !utf8.ValidString(err.Error()) || errors.Is(err, ErrNoMatch) != (count == 0 || old == "") || all && errors.Is(err, ErrAmbiguous) {
				t.Fatalf("%d matches: %q", count, err)
			}
			return
		}
		if count == 0 || count > 1 && !all {
			t.Fatalf("%d matches were accepted", count)
		}
		// A CR, or bytes that aren't UTF-8, may combine with what they come to stand beside.
		skeleton := func(text string) string {
			return strings.Map(func(r rune) rune {
				if r == '\r' || r >= utf8.RuneSelf && !utf8.ValidString(d.Text) {
					return -1
				}
				return r
			}, text)
		}
		if want := strings.ReplaceAll(view, View(old), View(fresh)); skeleton(got) != skeleton(want) {
			t.Fatalf("got %q, want the view %q", got, want)
		}
	})
}
