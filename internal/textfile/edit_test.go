package textfile

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

const noLimit = math.MaxInt64

func TestReplace(t *testing.T) {
	const gbk = "\xd6\xd0\xce\xc4"
	seen := Valid(gbk)
	for _, c := range []struct{ name, text, old, fresh, want string }{
		{"new lines take CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"},
		{"CRLF in the arguments", "a\r\nb\r\n", "a\r\nb", "a\nx\r\nb", "a\r\nx\r\nb\r\n"},
		{"LF file stays LF", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"mixed endings within the match", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nB\nC\nD", "A\r\nB\nC\r\nD\n"},
		{"a split line keeps its ending", "a\nb\r\nc\n", "b", "x\nb\ny", "a\nx\r\nb\r\ny\r\nc\n"},
		{"open last line", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a match that starts at a break", "a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"a lone CR is text", "a\rb\r\n", "b", "c", "a\rc\r\n"},
		{"foreign bytes beside the match", gbk + " a=1\n", "a=1", "a=2", gbk + " a=2\n"},
		{"foreign bytes within the match", "a=1\n//" + gbk + "\nb=1\n", "a=1\n//" + seen + "\nb=1", "a=2\n//" + seen + "\nb=2", "a=2\n//" + gbk + "\nb=2\n"},
		{"foreign bytes can be deleted", "a //" + gbk + "\n", " //" + seen, "", "a\n"},
		{"a real U+FFFD can be typed", "a\r\n", "a", "\uFFFD", "\uFFFD\r\n"},
		{"characters with a common first byte", "é\r\n", "é", "è", "è\r\n"},
		{"dollars are text", "a", "a", "$0$&\\1", "$0$&\\1"},
	} {
		if got, err := Replace(c.text, c.old, c.fresh, false, noLimit); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestReplaceRefuses(t *testing.T) {
	const code = "func f() {\n\tif ready {\n\t\treturn total\u00a0+ 1\n\t}\n\tlog(\"done\")\n}\n"
	for _, c := range []struct {
		text, old, fresh string
		want             error
		says             []string
	}{
		{"x = 1\ny\nx = 1 // again\n", "x = 1", "z", ErrAmbiguous, []string{"2 times", "\n1: x = 1\n3: x = 1 // again"}},
		{"}\n}\n}\n", "}\n}", "}", ErrAmbiguous, []string{"2 times"}},
		{strings.Repeat("a\n", 5000), "a", "b", ErrAmbiguous, []string{"5000 times", "\n10: a\n..."}},
		{code, "    if ready {", "", ErrNoMatch, []string{"whitespace", `Line 2 is "\tif ready {"`}},
		{code, "return total + 1", "", ErrNoMatch, []string{"whitespace", `\u00a0`}},
		{code, "\tif ready {\n\t\treturn sum\n\t}", "", ErrNoMatch, []string{"Line 3 is", "\n2: \tif ready {\n3: "}},
		{code, "log(“done”)", "", ErrNoMatch, []string{"\n5: \tlog(\"done\")"}},
		{code, "1: func f() {\n2: \tif ready {", "", ErrNoMatch, []string{"line numbers"}},
		{code, "print(1)", `log("done")`, ErrNoMatch, []string{"already at line 5"}},
		{code, "unrelated words", "", ErrNoMatch, []string{"Nothing in the file"}},
		{"a //\xff\nb\n", "a //\uFFFD\nb\n", "b\nc\nd //\uFFFD!\n", ErrLossy, nil},
		{"a", "", "b", ErrNoMatch, []string{"empty"}},
	} {
		_, err := Replace(c.text, c.old, c.fresh, false, noLimit)
		if !errors.Is(err, c.want) {
			t.Errorf("%q: got %v, want %v", c.old, err, c.want)
			continue
		}
		for _, part := range c.says {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%q: %q lacks %q", c.old, err, part)
			}
		}
	}
	if _, err := Replace("aaaa", "a", "0123456789", true, 39); !errors.Is(err, ErrTooLarge) {
		t.Errorf("growth past the limit: got %v", err)
	}
}

func TestHintsStayShortOnALongLine(t *testing.T) {
	text := strings.Repeat("é;", 50_000) + "needle(1)" + strings.Repeat("é;", 50_000)
	for _, old := range []string{"é;", "needle( 1 )"} {
		_, err := Replace(text, old, "x", false, noLimit)
		if err == nil || len(err.Error()) > 5000 || old != "é;" && !strings.Contains(err.Error(), "needle(1)") {
			t.Errorf("%q: %.1000v", old, err)
		}
	}
}

func TestRewrite(t *testing.T) {
	for _, c := range []struct{ name, stored, content, want string }{
		{"CRLF", "a\r\nb\r\n", "x\ny\nz\n", "x\r\ny\r\nz\r\n"},
		{"mixed", "a\r\nb\nc\r\n", "a\nb\nc\nd\n", "a\r\nb\nc\r\nd\r\n"},
		{"CRLF that was asked for", "a\n", "a\r\nb\n", "a\r\nb\n"},
		{"mark", "\uFEFFa", "b", "\uFEFFb"},
		{"mark given again", "\uFEFFa", "\uFEFFb", "\uFEFFb"},
		{"UTF-16LE", "\xff\xfea\x00\r\x00\n\x00", "名\n", "\xff\xfe\x0d\x54\r\x00\n\x00"},
		{"UTF-16BE", "\xfe\xff\x00a", "😀", "\xfe\xff\xd8\x3d\xde\x00"},
		{"Latin-1", "caf\xe9\nx\n", "new\ncaf\uFFFD\ny\n", "new\ncaf\xe9\ny\n"},
	} {
		d, err := Decode([]byte(c.stored))
		d, failure := d.Rewrite(c.content)
		got, damage := d.Encode()
		if err = errors.Join(err, failure, damage); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRewriteKeepsForeignLinesAmongManyChanges(t *testing.T) {
	var stored, content, want strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&stored, "// caf\xe9 %d\nold %d\n", i, i)
		fmt.Fprintf(&content, "// caf\uFFFD %d\nnew %d\nadded\n", i, i)
		fmt.Fprintf(&want, "// caf\xe9 %d\nnew %d\nadded\n", i, i)
	}
	if got, err := (Document{Text: stored.String()}).Rewrite(content.String()); err != nil || got.Text != want.String() {
		t.Errorf("the bytes were not kept: %v", err)
	}
}

func TestDamagedUTF16IsReadButNotStored(t *testing.T) {
	for _, stored := range []string{"\xff\xfea\x00\x00\xd8b\x00", "\xff\xfea\x00b"} {
		d, err := Decode([]byte(stored))
		if _, failure := d.Encode(); err != nil || !strings.HasPrefix(d.Text, "a") || !errors.Is(failure, ErrDamaged) {
			t.Errorf("%q: got %q, %v, %v", stored, d.Text, err, failure)
		}
	}
}

func TestHunks(t *testing.T) {
	var before strings.Builder
	for i := 1; i <= 30; i++ {
		fmt.Fprintf(&before, "%d\n", i)
	}
	after := strings.NewReplacer("\n2\n", "\ntwo\n", "\n9\n", "\n", "\n20\n", "\n20\n+\n").Replace(before.String())
	got := strings.ReplaceAll(fmt.Sprint(Hunks(before.String(), after)), "\n", ",")
	want := "[{1,2,3,4,5,6,7,8,9,10,11,12, 1,two,3,4,5,6,7,8,10,11,12,} {18,19,20,21,22,23, 18,19,20,+,21,22,23,}]"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func BenchmarkReplace(b *testing.B) {
	var lines strings.Builder
	for i := 0; lines.Len() < 8<<20; i++ {
		fmt.Fprintf(&lines, "\tvalue%d := compute(%d)\n", i, i)
	}
	lf := lines.String()
	crlf := strings.ReplaceAll(lf, "\n", "\r\n")
	for _, c := range []struct{ name, text, old string }{
		{"lf", lf, "value200000 :="}, {"crlf", crlf, "value200000 :="}, {"all", crlf, "compute"}, {"miss", lf[:maxSearched], "value7  :=  compute"},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				if after, err := Replace(c.text, c.old, "x", true, noLimit); err == nil {
					Hunks(View(c.text), View(after))
				}
			}
		})
	}
}
