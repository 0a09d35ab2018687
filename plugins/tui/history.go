package tui

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
)

const (
	maxHistoryBytes = 4 << 20
	maxEntryBytes   = 64 << 10
)

// history is what was typed in this folder. Its file is a convenience, shared
// by every dsh that runs, so a failure to read or write it is passed over.
type history struct {
	path, cwd string
	entries   []string // nil until first needed
	back      int      // how many entries back the editor is
	draft     string
}

type historyEntry struct {
	Cwd  string `json:"cwd"`
	Text string `json:"text"`
}

func newHistory(run *launch.Launch) history {
	return history{path: filepath.Join(run.Home, "history.jsonl"), cwd: run.Cwd}
}

func (h *history) load() []string {
	if h.entries != nil {
		return h.entries
	}
	h.entries = []string{}
	data, _ := bounded.File(h.path, bounded.Asset)
	if len(data) > maxHistoryBytes {
		_, data, _ = bytes.Cut(data[len(data)-maxHistoryBytes/2:], []byte("\n"))
		_ = atomicfile.Write(h.path, data)
	}
	cwd := jsonx.Must(h.cwd)
	for line := range bytes.Lines(data) {
		var entry historyEntry
		if bytes.Contains(line, cwd) && jsonx.Unmarshal(line, &entry) == nil && entry.Cwd == h.cwd {
			h.entries = append(h.entries, entry.Text)
		}
	}
	return h.entries
}

func (h *history) add(text string) {
	h.back = 0
	if entries := h.load(); text == "" || len(entries) > 0 && entries[len(entries)-1] == text {
		return
	}
	if h.entries = append(h.entries, text); len(text) > maxEntryBytes {
		return
	}
	if file, err := os.OpenFile(h.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.Write(append(jsonx.Must(historyEntry{h.cwd, text}), '\n'))
		_ = file.Close()
	}
}

// recall moves through the history: -1 is to the entry before.
func (m *model) recall(by int) {
	h := &m.history
	entries, back := h.load(), h.back-by
	if back < 0 || back > len(entries) {
		return
	}
	if h.back == 0 {
		h.draft = m.editor.Text()
	}
	if h.back = back; back == 0 {
		m.editor.Set(h.draft)
	} else {
		m.editor.Set(entries[len(entries)-back])
	}
}

func (m *model) searchHistory() {
	d, seen := &dialog{title: "History", field: filterField}, map[string]bool{}
	for _, text := range slices.Backward(m.history.load()) {
		if !seen[text] {
			seen[text], d.options = true, append(d.options, option{label: cut.Head(text, 400), value: text})
		}
	}
	m.u.start("", func(ctx context.Context) error {
		text, err := m.u.choose(ctx, d)
		if err == nil {
			m.u.post(func(m *model) { m.editor.Set(text) })
		}
		return err
	})
}
