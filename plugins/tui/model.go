package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/plugins/tui/editor"
	"github.com/dsh/dsh/plugins/tui/transcript"
)

const (
	tick = 100 * time.Millisecond
	// printedAtOnce keeps keys from waiting behind a long answer.
	printedAtOnce = 100
)

// model is what is on the screen. Only Bubble Tea's goroutine touches it.
type model struct {
	u       *ui
	profile colorprofile.Profile
	method  ansi.Method
	height  int

	unprinted []string
	live      transcript.Live
	state     state
	tasks     []*task
	children  []*child
	jobs      []jobs.Snapshot

	editor  editor.Editor
	history history
	menu    menu
	dialogs []*dialog // the first is shown
	// hint stands in for the status line until the next key.
	hint     string
	lastKey  string
	lastEdit time.Time

	prints                                     int
	due                                        []tea.Cmd
	printing, ticking, blurred, away, quitting bool
	above                                      []string // the last frame, up to the cursor
}

func newModel(u *ui, profile colorprofile.Profile) *model {
	return &model{u: u, profile: profile, method: ansi.WcWidth, height: 24, history: newHistory(u.run)}
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd { return nil }

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case changes:
		for _, change := range msg {
			change(m)
		}
	case tea.KeyPressMsg:
		m.key(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.resize(msg)
	case tea.FocusMsg:
		m.blurred = false
	case tea.BlurMsg:
		m.blurred = true
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			m.method = ansi.GraphemeWidth
		}
	}
	m.presentDialog()
	m.print()
	m.animate()
	due := m.due
	m.due = nil
	return m, tea.Batch(due...)
}

func (m *model) do(cmd tea.Cmd) { m.due = append(m.due, cmd) }

// print keeps one batch of lines on its way, as commands run in no set order.
func (m *model) print() {
	switch {
	case m.printing:
	case len(m.unprinted) > 0:
		n := min(len(m.unprinted), printedAtOnce)
		var text strings.Builder
		_, _ = (&colorprofile.Writer{Forward: &text, Profile: m.profile}).WriteString(strings.Join(m.unprinted[:n], "\n")) // into memory
		if text.Len() == 0 {
			text.WriteByte(' ') // an empty line would be dropped
		}
		m.unprinted, m.printing = m.unprinted[n:], true
		m.do(tea.Sequence(tea.Println(text.String()), func() tea.Msg { return changes{func(m *model) { m.printing, m.prints = false, m.prints+1 }} }))
	case m.quitting:
		m.do(tea.Quit)
	}
}

func (m *model) animate() {
	if (m.working() || len(m.dialogs) > 0) && m.dialog() == nil && !m.ticking {
		m.ticking = true
		m.do(tea.Tick(tick, func(time.Time) tea.Msg { return changes{func(m *model) { m.ticking = false }} }))
	}
}

func (m *model) working() bool { return m.live.Since != 0 || len(m.tasks) > 0 || len(m.children) > 0 }

// quit leaves what has been said of a reply on the screen, and nothing else.
func (m *model) quit() {
	if !m.quitting {
		m.unprinted = slices.Concat(m.unprinted[max(0, len(m.unprinted)-10*printedAtOnce):], m.live.Lines)
	}
	m.quitting = true
}

// ring calls a user who is looking elsewhere.
func (m *model) ring() {
	if m.blurred {
		m.do(tea.Raw("\a"))
	}
}

func now() int64 { return time.Now().UnixMilli() }
