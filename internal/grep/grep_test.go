package grep

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// scanText returns the matching lines of text, and its summary if it has one.
func scanText(t *testing.T, p *Pattern, text string) ([]Line, summary) {
	t.Helper()
	b := new(budget)
	b.left.Store(1 << 30)
	s, marks := newScanner(t.Context(), p, b), new(summariser)
	marks.begin(int64(len(text)))
	lines := must(s.scan(strings.NewReader(text), fileOptions{summary: marks}))
	if s.summary == nil {
		return lines, nil
	}
	return lines, marks.finish()
}

func numbers(lines []Line) (all []int) {
	for _, l := range lines {
		all = append(all, l.Number)
	}
	return all
}

func TestRipgrepSyntax(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{`^\w+$`, "变量_é1", "a-b"},
		{`a\sb`, "a\u00a0b", "ab"},
		{`^\d$`, "٣", "x"},
		{`^[\W]$`, "-", "变"},
		{`^[^\S]$`, "\u3000", "a"},
		{`^[\w-.]+$`, "a-b.c", "a,b"},
		{`\b变量\b`, "的 变量 是", "的变量是"},
		{`\<foo\>`, "a foo b", "a foob"},
		{`\>foo`, "", "a foo"},
		{`\b{start}a`, "-a", "ba"},
		{`(?x) a \s b # comment`, "a b", "ab"},
		{`((?x) a b) c`, "ab c", "abc"},
		{`(?iu)straße`, "STRAßE", "strasse"},
		{`(?i)ПРИВЕТ`, "привет", "привед"},
		{`(?i)mask`, "ma\u017F\u212A", "mast"},
		{`\u00e9\u{53d8}`, "é变", "e变"},
		{`\p{Script=Han}`, "变", "a"},
		{`(?<name>a)[[:upper:]][]x]`, "aB]", "ab]"},
		{`\Afoo\z`, "foo", "foo "},
		{`foo$`, "foo\r", "foo \r"},
		{`\s$`, "foo \r", "foo\r"},
		{`\r$`, "foo\r", "foo"},
		{`interface{}`, "x interface{}", "interface"},
	} {
		p, err := Compile(c.pattern)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
			continue
		}
		want := []int{2}
		if c.yes == "" {
			want = nil
		}
		if got, _ := scanText(t, p, c.no+"\n"+c.yes+"\n"); !slices.Equal(numbers(got), want) {
			t.Errorf("%s matched %v", c.pattern, got)
		}
	}
}

func TestUnsupportedSyntaxIsNamed(t *testing.T) {
	for pattern, want := range map[string]string{
		`a(?=b)`: "look-around", `(?<!a)b`: "look-around", `(a)\1`: "backreferences", `a\nb`: "one line",
		`[a&&b]`: "class operators", `[a[b]]`: "inside a class", `\w(`: "missing closing ): `\\w(`", `a\`: "backslash",
		`(?-u:\xFF)`:    "(?-u)",
		`(a{999}){999}`: "repeat", strings.Repeat("a", 40000): "longer than", strings.Repeat("a{1000}", 60): "too large",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", pattern, err, want)
		}
	}
}

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "a", "b", "K", "s", "é", "É", "变", " ", "@", "abab", "Kabs", "bsbs", ".", "[ab]", "[^a]", "[sK]", "^", "$", "\u212A")
	}
	a, b := randomPattern(r, depth-1), randomPattern(r, r.IntN(depth))
	return pick(r, a+b, a+b, b+a, "("+a+"|"+b+")", "("+a+")?"+b, b+"("+a+")*", "("+a+")+", "("+a+"){2}", "(?i:"+a+b+")")
}

func randomText(r *rand.Rand, pieces int, endings bool) string {
	alphabet := []string{"a", "b", "A", "k", "K", "s", "S", "é", "É", "变", " ", "`", "abab", "kabs", "Kabs", "BSBS", "bsbs", "\xff"}
	if r.IntN(5) == 0 {
		alphabet = append(alphabet, "\u212A", "\u017F")
	}
	if endings {
		alphabet = append(alphabet, "\n", "\n", "\r\n")
	}
	var text strings.Builder
	for range pieces {
		text.WriteString(pick(r, alphabet...))
	}
	return text.String()
}

// The literals, the summary, the automaton and the reading in blocks are all
// ways to go faster than this loop, and must agree with it.
func TestScanAgreesWithRegexpOnEachLine(t *testing.T) {
	t.Parallel()
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 1))
		source, text := randomPattern(r, 1+r.IntN(4)), "x"+randomText(r, r.IntN(200), true)
		if seed%25 == 0 { // put the interesting part across the end of a block
			text = strings.Repeat(pick(r, "-", "-\n"), blockBytes)[:blockBytes-r.IntN(24)] + randomText(r, 8, false) + text
		}
		var want []int
		re := regexp.MustCompile(source)
		for i, line := range slices.Collect(strings.Lines(text)) {
			if re.MatchString(strings.TrimRight(line, "\r\n")) {
				want = append(want, i+1)
			}
		}
		p := must(Compile(source))
		got, sum := scanText(t, p, text)
		if !slices.Equal(numbers(got), want) {
			t.Fatalf("seed %d: %q matched lines %v, want %v", seed, source, numbers(got), want)
		}
		if sum != nil && want != nil && !sum.admits(p) {
			t.Fatalf("seed %d: the summary rules out %q, which matches", seed, source)
		}
	}
}

func TestAMatchIsFoundAtEveryPlaceAroundABlockEnd(t *testing.T) {
	t.Parallel()
	p := must(Compile(`ab😀变cdef$`))
	for _, filler := range []string{"-", "😀", "\x80"} {
		for gap := range 24 {
			text := strings.Repeat("-", gap) + strings.Repeat(filler, (blockBytes-20)/len(filler)) + "ab😀变cdef\r\nab😀变cdef-"
			if got, sum := scanText(t, p, text); !slices.Equal(numbers(got), []int{1}) || !sum.admits(p) {
				t.Fatalf("filler %q, gap %d: lines %v, admitted %v", filler, gap, numbers(got), sum.admits(p))
			}
		}
	}
}

func TestEncodingsGiveTheSameLines(t *testing.T) {
	p, text := must(Compile(`^naïve 变量$`)), "naïve 变量\n"+strings.Repeat("other\n", 20000)+"naïve 变量"
	want := []Line{{1, "naïve 变量"}, {20002, "naïve 变量"}}
	for name, saved := range map[string]string{
		"plain": text, "BOM": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		"UTF-16BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
	} {
		if got, _ := scanText(t, p, saved); !slices.Equal(got, want) {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestABinaryFileIsSearchedOnlyWhenNamed(t *testing.T) {
	dir, p, opts := t.TempDir(), must(Compile("needle")), Options{MaxBytes: 1 << 20}
	check(os.WriteFile(filepath.Join(dir, "bin"), []byte("needle\n\x00"), 0o644))
	if got := must(Search(t.Context(), dir, p, opts)); got != nil {
		t.Errorf("the folder gave %v", got)
	}
	if diff := cmp.Diff([]File{{Lines: []Line{{1, "needle"}}}}, must(Search(t.Context(), filepath.Join(dir, "bin"), p, opts))); diff != "" {
		t.Error(diff)
	}
}

// endless is a file that never ends. It calls after once it has given many blocks.
type endless struct {
	fill  string
	reads int
	after func()
}

func (e *endless) Read(p []byte) (int, error) {
	if e.reads++; e.reads == 200 {
		e.after()
	}
	return copy(p, strings.Repeat(e.fill, len(p))), nil
}

func TestAnEndlessFileEndsByBudgetOrCancellation(t *testing.T) {
	for fill, want := range map[string]error{"x\n": ErrTooMany, "x": context.Canceled, "y\n": context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		b := new(budget)
		b.left.Store(1 << 20)
		_, err := newScanner(ctx, must(Compile("x")), b).scan(&endless{fill: fill, after: cancel}, fileOptions{})
		if cancel(); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", fill, err, want)
		}
	}
}

func TestAPatternWithExponentiallyManyStatesStaysBounded(t *testing.T) {
	r, text := rand.New(rand.NewPCG(1, 2)), make([]byte, 30000)
	for i := range text {
		text[i] = pick[byte](r, 'a', 'b')
	}
	a := newAutomaton(t.Context(), must(Compile(`a[ab]{20}c`)).program)
	if a.matches(text) || !a.matches(fmt.Appendf(text, "a%sc", text[:20])) || len(a.states) > 2000 {
		t.Errorf("wrong answer, or too many states: %d", len(a.states))
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?ix) [\W\d-]+ \<a|b\u00e9`, "a b")
	f.Fuzz(func(t *testing.T, source, line string) {
		p, err := Compile(source)
		if err != nil || line == "" || strings.ContainsAny(line, "\x00\r\n\ufeff") || strings.Contains(line, "\xff") {
			return
		}
		if got, _ := scanText(t, p, line); (got != nil) != newAutomaton(t.Context(), p.program).matches([]byte(line)) {
			t.Error("the literals rule out a line that matches")
		}
	})
}
