package tui

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/plugins/tui/cards"
	"github.com/dsh/dsh/plugins/tui/paint"
	"github.com/dsh/dsh/plugins/tui/transcript"
)

// listed is how many subagents, jobs or queued messages get a line each.
const listed = 4

// panel is lines with the cursor among them, after lead on the given row.
type panel struct {
	lines []string
	row   int
	lead  string
}

// View implements [tea.Model].
func (m *model) View() tea.View {
	if m.quitting || m.away {
		return tea.NewView("")
	}
	width := m.u.width()
	var top []string
	var input panel
	if d := m.dialog(); d != nil {
		input = d.view(width, m.height)
	} else {
		top, input = slices.Concat(m.activity(width), m.progress(width)), m.composer(width)
	}
	top = append(top, "")
	top = top[min(len(top), max(0, len(top)+len(input.lines)+1-m.height)):]
	lines, row := append(top, input.lines...), len(top)+input.row
	if extra := min(len(lines)-m.height, row); extra > 0 {
		lines, row = lines[extra:], row-extra
	}
	lines = lines[:min(len(lines), max(m.height, 1))]
	for i, line := range lines {
		lines[i] = paint.Fit(line, width+1)
	}
	m.above = append(lines[:row:row], input.lead+"_")
	// Printing leaves the cursor at the frame's top until the frame differs, as it does by this reset.
	view := tea.NewView(strings.Repeat(ansi.ResetStyle, m.prints%2) + strings.Join(lines, "\n"))
	view.Cursor = tea.NewCursor(min(m.method.StringWidth(input.lead), width), row)
	view.WindowTitle, view.ReportFocus = cmp.Or(m.state.title, "dsh"), true
	return view
}

// resize moves the cursor up by the rows that the terminal has just added in
// wrapping the last frame, or they would stay behind as litter.
func (m *model) resize(size tea.WindowSizeMsg) {
	m.u.setWidth(size.Width)
	m.height = size.Height
	added := 0
	for _, line := range m.above {
		added += max(0, m.method.StringWidth(strings.TrimRight(line, " "))-1) / max(size.Width, 1)
	}
	// xterm and the Linux console cut lines off instead.
	if cuts := os.Getenv("TMUX") == "" && (os.Getenv("XTERM_VERSION") != "" || os.Getenv("TERM") == "linux"); added > 0 && !cuts {
		_, _ = m.u.out.WriteString(ansi.CursorUp(added)) // the next frame would fail too
	}
}

// activity draws the unfinished end of the conversation.
func (m *model) activity(width int) []string {
	lines, pen := slices.Clone(m.live.Lines), cards.Pen{Width: width, Cwd: m.u.run.Cwd}
	if len(m.unprinted) > m.height { // it would be shown ahead of its place
		return nil
	}
	outputs := m.u.outputs.All()
	for _, call := range m.live.Calls {
		lines = append(append(lines, ""), pen.Running(paint.Accent.On("○ "), call.Card, outputs[call.ID])...)
	}
	for _, t := range m.tasks {
		if command, ok := strings.CutPrefix(t.label, "!"); ok {
			card := &tool.Card{Card: tool.TerminalCard, Title: command}
			lines = append(append(lines, ""), pen.Running(paint.Accent.On("○ "), card, outputs[t.label])...)
		}
	}
	return lines
}

// progress draws who is at work, and what waits.
func (m *model) progress(width int) (lines []string) {
	switch {
	case len(m.tasks) > 0:
		last := m.tasks[len(m.tasks)-1]
		lines = append(lines, spinner(paint.Fit("Running "+paint.OneLine(last.label), width/2), last.began))
	case m.live.Since != 0:
		lines = append(lines, spinner(cmp.Or(m.live.Activity, "Working"), m.live.Since))
		if open := slices.IndexFunc(m.state.todos, func(t plan.Todo) bool { return t.Status != "completed" }); open >= 0 {
			lines = append(lines, transcript.Todos(m.state.todos[open:min(len(m.state.todos), open+listed)], width)...)
		}
	case len(m.children) > 0:
		lines = append(lines, spinner("Waiting for subagents", m.children[0].began))
	}
	lines = append(lines, list(m.children, func(c *child) string {
		text := fmt.Sprintf("↳ %s · %s · %s", cmp.Or(c.Label, "subagent"), elapsed(c.began), paint.Count(c.calls, "call"))
		return strings.TrimSuffix(text+" · "+c.last, " · ")
	})...)
	for _, job := range m.jobs[:min(len(m.jobs), listed)] {
		lines = append(lines, paint.Dim.On("  "+paint.OneLine(fmt.Sprintf("↳ job %s %s · %s", job.ID, job.Status, cut.Head(job.Label, width)))))
	}
	if m.live.Since != 0 {
		lines = append(lines, list(m.state.queued, func(message *llm.Message) string {
			return "› queued: " + cut.Head(llm.TextOf(message.Content), 4*width)
		})...)
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{""}, lines...)
}

func list[T any](items []T, describe func(T) string) (lines []string) {
	for i, item := range items {
		if i == listed {
			return append(lines, paint.Dim.On(fmt.Sprintf("  … and %d more", len(items)-i)))
		}
		lines = append(lines, paint.Dim.On("  "+paint.OneLine(describe(item))))
	}
	return lines
}

func spinner(label string, since int64) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return paint.Accent.On(string(frames[now()/tick.Milliseconds()%int64(len(frames))])+" "+label) + paint.Dim.On(" · "+elapsed(since)+" · esc to stop")
}

func elapsed(since int64) string {
	return (time.Duration(max(0, now()-since)/1000) * time.Second).String()
}

func (m *model) composer(width int) panel {
	bar, placeholder := paint.Accent.On("┃ "), "Type a task · / commands · @ files · ! shell · ? keys"
	if strings.HasPrefix(m.editor.Shown(), "!") {
		bar = paint.Magenta.On("┃ ")
	}
	if m.live.Since != 0 {
		placeholder = "enter steers this turn · tab queues the next"
	}
	view := m.editor.View(width-2, m.height/2)
	if m.editor.Shown() == "" {
		view.Rows[0] = paint.Dim.On(placeholder)
	}
	lines := paint.Indent(view.Rows, bar, bar)
	switch {
	case len(m.menu.options) > 0:
		rows, _ := drawOptions(m.menu.options, m.menu.at, min(menuRows, m.height/2), width)
		lines = append(lines, rows...)
	case m.hint != "":
		lines = append(lines, "", "  "+m.hint)
	default:
		lines = append(lines, "", m.state.line(width))
	}
	return panel{lines, view.Row, bar + view.Lead}
}
