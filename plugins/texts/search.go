package texts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/sessiontext"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
)

const (
	defaultLimit  = 50
	maxQueryBytes = 1 << 10
	maxMatches    = 3
	// contextBytes is how much is shown on either side of a match.
	contextBytes = 60
)

func (t *texts) Search(ctx context.Context, query sessiontext.Query) (results sessiontext.Results, err error) {
	text := strings.TrimSpace(query.Text)
	if text == "" || len(text) > maxQueryBytes || query.Limit < 0 {
		return results, fmt.Errorf("a search needs a text of 1 to %d bytes, and its limit cannot be negative", maxQueryBytes)
	}
	store, err := session.StoreOf(t.c)
	if err != nil {
		return results, err
	}
	t.writeLive()
	listings, err := store.List(ctx)
	if err != nil {
		return results, err
	}
	listings = slices.DeleteFunc(listings, func(l session.Listing) bool { return query.Cwd != "" && l.Cwd != query.Cwd })
	limit := cmp.Or(query.Limit, defaultLimit)
	results = sessiontext.Results{Sessions: []sessiontext.Found{}, Problems: []string{}}
	for _, found := range searchAll(ctx, store, listings, text, limit) {
		if found == nil {
			continue
		}
		if found.Problem != "" {
			results.Problems = append(results.Problems, found.ID+": "+found.Problem)
		}
		if found.Total > 0 {
			if results.More = len(results.Sessions) == limit; results.More {
				break
			}
			results.Sessions = append(results.Sessions, *found)
		}
	}
	return results, ctx.Err()
}

// writeLive has what was just said found too.
func (t *texts) writeLive() {
	if sessions, ok := session.Service.Lookup(t.c); ok {
		for _, s := range sessions.List() {
			_ = s.Commit(session.Written) // the session's own turn reports a failure
		}
	}
}

// searchAll takes the sessions in order, until more than limit have matched.
func searchAll(ctx context.Context, store session.Store, listings []session.Listing, text string, limit int) []*sessiontext.Found {
	all := make([]*sessiontext.Found, len(listings))
	var taken, matched atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			m := newMatcher(text)
			for matched.Load() <= int64(limit) && ctx.Err() == nil {
				i := taken.Add(1) - 1
				if i >= int64(len(listings)) {
					return
				}
				if all[i] = m.search(ctx, store, listings[i]); all[i] != nil && all[i].Total > 0 {
					matched.Add(1)
				}
			}
		})
	}
	workers.Wait()
	return all
}

// matcher is for one goroutine.
type matcher struct {
	lower string
	// hint is the longest stretch of the text that JSON writes as it is, also within a call's arguments.
	hint []byte
	// wide says that the hint has letters with a case outside ASCII.
	wide   bool
	folded []byte
	found  sessiontext.Found
}

func newMatcher(text string) *matcher {
	m := &matcher{lower: strings.ToLower(text)}
	for stretch := range strings.FieldsFuncSeq(m.lower, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`"\/<>&:`, r) }) {
		if len(stretch) > len(m.hint) {
			m.hint = []byte(stretch)
		}
	}
	m.wide = bytes.ContainsFunc(m.hint, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r })
	return m
}

// search returns nil for a sound session without a match.
func (m *matcher) search(ctx context.Context, store session.Store, listing session.Listing) *sessiontext.Found {
	m.found = sessiontext.Found{Listing: listing}
	if listing.Problem == "" {
		if err := store.Scan(ctx, listing.Header, m.scan); err != nil && !errors.Is(err, session.ErrNotFound) {
			m.found.Problem = err.Error()
		}
	}
	if m.found.Total == 0 && m.found.Problem == "" {
		return nil
	}
	return new(m.found)
}

func (m *matcher) scan(lines []byte) {
	for line := range bytes.Lines(lines) {
		var e session.Event
		if !mayBeReadable(line) || !m.mayMatch(line) || jsonx.Unmarshal(line, &e) != nil {
			continue
		}
		for _, p := range partsOf(&e) {
			if match, ok := m.match(p); ok {
				if match.Seq, m.found.Total = e.Seq, m.found.Total+1; len(m.found.Matches) < maxMatches {
					m.found.Matches = append(m.found.Matches, match)
				}
				break
			}
		}
	}
}

func mayBeReadable(line []byte) bool {
	rest, typed := bytes.CutPrefix(line, []byte(`{"type":"`))
	kind, _, _ := bytes.Cut(rest, []byte(`"`))
	return !typed || slices.Contains(readable, string(kind))
}

func (m *matcher) mayMatch(line []byte) bool {
	if m.wide {
		m.folded = bytes.ToLower(line)
	} else {
		m.folded = append(m.folded[:0], line...)
		for i, c := range m.folded {
			if c-'A' <= 'Z'-'A' {
				m.folded[i] = c + 'a' - 'A'
			}
		}
	}
	// Some models escape every character outside ASCII in their arguments.
	return bytes.Contains(m.folded, m.hint) || bytes.Contains(line, []byte(`\\u`))
}

var roles = [...]struct {
	kind kind
	role string
}{{named, "title"}, {prompt, "user"}, {reply, "assistant"}, {call, "tool"}, {result, "tool"}, {failure, "tool"}}

func (m *matcher) match(p part) (match sessiontext.Match, ok bool) {
	for _, searched := range roles {
		if searched.kind == p.kind {
			match.Role = searched.role
		}
	}
	lower := strings.ToLower(p.text)
	at := strings.Index(lower, m.lower)
	if match.Role == "" || at < 0 {
		return match, false
	}
	// Lowering keeps the count of characters, though not always that of bytes.
	before, rest := afterRunes(p.text, utf8.RuneCountInString(lower[:at]))
	match.Text, rest = afterRunes(rest, utf8.RuneCountInString(m.lower))
	rest, _, _ = strings.Cut(rest, "\n")
	match.Before = strings.TrimLeftFunc(cut.Tail(before[strings.LastIndexByte(before, '\n')+1:], contextBytes), unicode.IsSpace)
	match.After = strings.TrimRightFunc(cut.Head(rest, contextBytes), unicode.IsSpace)
	// Copies, so that a result does not hold on to a whole message.
	match.Before, match.Text, match.After = strings.Clone(match.Before), strings.Clone(match.Text), strings.Clone(match.After)
	return match, true
}

func afterRunes(text string, count int) (head, rest string) {
	for at := range text {
		if count--; count < 0 {
			return text[:at], text[at:]
		}
	}
	return text, ""
}
