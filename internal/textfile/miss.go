package textfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const (
	// Looking for a near match takes about 30 ms a megabyte.
	maxSearched  = 4 << 20
	shownMatches = 10
	shownLines   = 12
	shownWidth   = 200
)

// listMatches shows where old occurs, for the model to choose.
func listMatches(view, old string) string {
	var out strings.Builder
	line, counted, shown := 1, 0, 0
	for at := range matches(view, old, 1) {
		if shown++; shown > shownMatches {
			out.WriteString("\n...")
			break
		}
		line, counted = line+strings.Count(view[counted:at], "\n"), at
		start := linesBack(view, at, 0)
		fmt.Fprintf(&out, "\n%d: %s", line, excerpt(strings.TrimSuffix(view[start:linesOn(view, at, 1)], "\n"), at-start))
	}
	return fmt.Sprintf("it occurs %d times. Include more of the lines around the one that you mean, or replace all. The matches start at:%s",
		max(shown, strings.Count(view, old)), &out)
}

// explainMiss says what would help when old is not in view.
func explainMiss(view, old, fresh string) string {
	if bare, ok := withoutLineNumbers(old); ok && strings.Contains(view, bare) {
		return " Leave out the line numbers: they are not part of the file."
	}
	var done string
	if at := strings.Index(view, fresh); at >= 0 && len(strings.TrimSpace(fresh)) >= 8 && !strings.Contains(old, fresh) {
		done = fmt.Sprintf(" The new text is already at line %d.", 1+strings.Count(view[:at], "\n"))
	}
	if len(view) > maxSearched {
		return done
	}
	lines, wanted := splitLines(view), splitLines(old)
	start, ok := align(lines, wanted)
	if !ok {
		return done + " Nothing in the file is like it."
	}
	return done + describeNearMatch(lines, wanted, start)
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func withoutLineNumbers(text string) (string, bool) {
	var bare strings.Builder
	for line := range strings.Lines(text) {
		number, rest, _ := strings.Cut(line, ":")
		if _, err := strconv.Atoi(strings.TrimSpace(number)); err != nil {
			return "", false
		}
		bare.WriteString(strings.TrimPrefix(rest, " "))
	}
	return bare.String(), bare.Len() > 0
}

// align finds the index in lines, perhaps negative, at which wanted fits best.
// Each line that both have votes for an index, by its length.
func align(lines, wanted []string) (start int, ok bool) {
	index, longest := map[string]int{}, 0
	for i := len(wanted) - 1; i >= 0; i-- {
		index[visible(wanted[i])] = i
		if len(strings.TrimSpace(wanted[i])) >= len(strings.TrimSpace(wanted[longest])) {
			longest = i
		}
	}
	votes, best := map[int]int{}, 0
	for n, line := range lines {
		key := visible(line)
		if i, found := index[key]; found {
			if votes[n-i] += len(key); votes[n-i] > best {
				start, best = n-i, votes[n-i]
			}
		}
	}
	if 2*best >= max(1, len(visible(wanted[longest]))) {
		return start, true
	}
	start, ok = mostAlike(lines, wanted[longest])
	return start - longest, ok
}

// mostAlike finds the line that has the most of wanted's three-byte runs, if it has half.
func mostAlike(lines []string, wanted string) (index int, ok bool) {
	wanted = folded(wanted)
	lastSeen := map[string]int{}
	for i := 3; i <= len(wanted); i++ {
		lastSeen[wanted[i-3:i]] = -1
	}
	best := 0
	for n, line := range lines {
		line, score := folded(line), 0
		for i := 3; i <= len(line); i++ {
			if seen, found := lastSeen[line[i-3:i]]; found && seen != n {
				lastSeen[line[i-3:i]] = n
				score++
			}
		}
		if score > best {
			index, best = n, score
		}
	}
	return index, best > 0 && 2*best >= len(lastSeen)
}

// folded also ignores case, and the typographic signs that models retype as plain ones.
func folded(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '“', '”', '‘', '’', '\'':
			return '"'
		case '–', '—':
			return '-'
		}
		return unicode.ToLower(r)
	}, visible(text))
}

func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
}

// describeNearMatch shows the lines from start, and the first that is not as wanted.
func describeNearMatch(lines, wanted []string, start int) string {
	from, to := max(start, 0), min(start+len(wanted), len(lines))
	var out strings.Builder
	if strings.Contains(visible(strings.Join(lines[from:to], "")), visible(strings.Join(wanted, ""))) {
		out.WriteString(" Only whitespace or invisible characters differ.")
	}
	for n := from; n < to; n++ {
		has, wants := lines[n], wanted[n-start]
		if fits(has, wants, n == start, n == start+len(wanted)-1) {
			continue
		}
		at, _ := shared(has, wants)
		within := at
		if n == start && at == 0 {
			within = locate(has, strings.TrimSpace(wants))
		}
		fmt.Fprintf(&out, " Line %d is %q, where you have %q.", n+1, excerpt(has, within), excerpt(wants, at))
		from = max(from, n-shownLines/2)
		break
	}
	out.WriteString(" The nearest text is:")
	for n := from; n < min(to, from+shownLines); n++ {
		fmt.Fprintf(&out, "\n%d: %s", n+1, excerpt(lines[n], 0))
	}
	return out.String()
}

// locate finds where in a line the beginning of wanted is, or else returns 0.
func locate(line, wanted string) int {
	for n := min(len(wanted), 64); n >= 3; n /= 2 {
		if at := strings.Index(line, wanted[:n]); at >= 0 {
			return at
		}
	}
	return 0
}

// fits allows for a match that starts or ends within a line.
func fits(has, wants string, first, last bool) bool {
	return has == wants || first && !last && strings.HasSuffix(has, wants) || last && !first && strings.HasPrefix(has, wants)
}

// excerpt shortens a long line to the part around an offset.
func excerpt(line string, offset int) string {
	if len(line) > shownWidth && offset > shownWidth/2 {
		line = "..." + strings.ToValidUTF8(line[offset-shownWidth/2:min(len(line), offset+4*shownWidth)], "")
	}
	if clipped, cut := Clip(line, shownWidth); cut {
		return clipped + "..."
	}
	return line
}
