package subprocess

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/dsh/dsh/core/machine"
)

type memoryFile struct{ bytes.Buffer }

func (*memoryFile) Close() error { return nil }

func checkCollector(t *rapid.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("aé中😀"))).Draw(t, "text")
	limit, room := rapid.IntRange(8, 40).Draw(t, "limit"), rapid.IntRange(1, 100).Draw(t, "room")
	var spill memoryFile
	c := newCollector(machine.Stream{MaxBytes: limit, Spill: &machine.SpillLimit{MaxBytes: int64(room)}},
		func() (io.WriteCloser, string, error) { return &spill, "path", nil })
	offset := 0
	for rest := text; rest != ""; {
		n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
		_, _ = c.Write([]byte(rest[:n]))
		rest = rest[n:]
		read := c.ReadFrom(offset)
		unread := text[offset:read.NextOffset]
		if !utf8.ValidString(read.Text) || !strings.HasSuffix(unread, read.Text) || !read.Lossy && read.Text != unread || len(c.tail) > 2*limit {
			t.Fatalf("from %d: %+v", offset, read)
		}
		offset = read.NextOffset
	}
	read := c.ReadFrom(0)
	if !strings.HasSuffix(text, read.Text) || len(read.Text) < min(len(text), limit-3) || read.Lossy != (len(text) > limit) {
		t.Fatalf("at the end: %+v", read)
	}
	if read.Lossy && (spill.String() != text[:min(room, len(text))] || read.SpillCut != (len(text) > room)) {
		t.Fatalf("spilled %q: %+v", spill.String(), read)
	}
}

func TestCollectorKeepsTheEndAndSpillsTheStart(*testing.T) {
	runs := rapid.Custom(func(t *rapid.T) bool { checkCollector(t); return true })
	for seed := range 500 {
		runs.Example(seed)
	}
}

func TestEnvironmentHasNoSecrets(t *testing.T) {
	const secret = "dummy-0123456789abcdef"
	gone := map[string]string{"Some_Api_key": secret, "AUTH_HEADER": "Bearer " + secret, "MY_LLM": "x", "DSH_HOME": "x", "DB_PASSWORD": "x"}
	for name, value := range gone {
		t.Setenv(name, value)
	}
	t.Setenv("GIT_CONFIG_KEY_0", "user.name")
	t.Setenv("COLOUR", "red")
	env := environment([]string{"MY_LLM"}, "/w", map[string]string{"COLOUR": "blue", "GIVEN_TOKEN": "t"})
	for name, value := range gone {
		if slices.Contains(env, name+"="+value) {
			t.Errorf("%s is passed on", name)
		}
	}
	for entry, want := range map[string]bool{"GIT_CONFIG_KEY_0=user.name": true, "COLOUR=blue": true, "COLOUR=red": false, "GIVEN_TOKEN=t": true, "PWD=/w": true} {
		if slices.Contains(env, entry) != want {
			t.Errorf("%s: want %t", entry, want)
		}
	}
}
