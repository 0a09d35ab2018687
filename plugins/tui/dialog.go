package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/dsh/dsh/plugins/tui/editor"
	"github.com/dsh/dsh/plugins/tui/paint"
)

var errDismissed = errors.New("the user closed the question without answering")

// typingPause is how long a question waits for the user to stop typing, so that
// it is not answered by the rest of a word.
const typingPause = time.Second

// filterField is the field of a dialog in which typing narrows the options.
const filterField = "type to filter"

// dialog is a question that takes the editor's place.
type dialog struct {
	title string
	// body is what to read first. If it is too tall, it goes to the scrollback whole.
	body    func(width int) []string
	options []option
	at      int
	several bool
	// field is the placeholder of a line to type in; without one there is no such line.
	field  string
	editor editor.Editor
	// interrupts marks a question that the user did not open.
	interrupts bool
	escape     string

	ticked    []string
	presented bool
	answered  chan *answer // gets nil for a dismissal, and is nil once used
}

// answer is the values of the chosen options, and what was typed.
type answer struct {
	values []string
	text   string
}

// ask shows a dialog when those before it are done, and waits for the answer.
func (u *ui) ask(ctx context.Context, d *dialog) (answer, error) {
	answered := make(chan *answer, 1)
	d.answered = answered
	u.post(func(m *model) { m.dialogs = append(m.dialogs, d) })
	defer u.post(func(m *model) { m.dialogs = without(m.dialogs, d) })
	select {
	case a := <-answered:
		if a == nil {
			return answer{}, errDismissed
		}
		return *a, nil
	case <-ctx.Done():
		return answer{}, ctx.Err()
	case <-u.ctx.Done():
		return answer{}, u.ctx.Err()
	}
}

// choose is ask for one value or text.
func (u *ui) choose(ctx context.Context, d *dialog) (string, error) {
	a, err := u.ask(ctx, d)
	if len(a.values) > 0 {
		return a.values[0], err
	}
	return a.text, err
}

// dialog returns the dialog on the screen, or nil.
func (m *model) dialog() *dialog {
	if len(m.dialogs) == 0 || !m.dialogs[0].presented {
		return nil
	}
	return m.dialogs[0]
}

// presentDialog sees to it that all of the first dialog can be read, also after a resize.
func (m *model) presentDialog() {
	if len(m.dialogs) > 0 && m.dialogs[0].answered == nil {
		m.dialogs = m.dialogs[1:]
	}
	if len(m.dialogs) == 0 {
		return
	}
	d := m.dialogs[0]
	if !d.presented && d.interrupts {
		if time.Since(m.lastEdit) < typingPause {
			return
		}
		m.ring()
	}
	if d.presented = true; d.body != nil && len(d.view(m.u.width(), m.height).lines)+2 > m.height {
		m.unprinted, d.body = slices.Concat(m.unprinted, []string{""}, paint.Indent(d.body(m.u.width()-2), "  ", "  ")), nil
	}
}

func (d *dialog) shown() []option {
	if d.field == filterField {
		return matching(d.options, d.editor.Text(), len(d.options))
	}
	return d.options
}

// typing reports whether the user has begun an answer in their own words.
func (d *dialog) typing() bool { return d.field != filterField && d.editor.Shown() != "" }

func (d *dialog) finish(a *answer) {
	d.answered <- a
	d.answered = nil
}

func (d *dialog) paste(text string) {
	if d.editor.Paste(strings.TrimSpace(text)); d.field == filterField {
		d.at = 0
	}
}

func (d *dialog) key(key tea.KeyPressMsg) {
	name, options := key.String(), d.shown()
	switch hot := slices.IndexFunc(options, func(o option) bool { return o.key == name }); {
	case name == "esc" || name == "ctrl+c":
		d.finish(nil)
	case name == "enter":
		d.confirm(options)
	case d.typing():
		d.editor.Key(key)
	case step(&d.at, len(options), name):
	case d.several && hot >= 0:
		d.at = hot
		d.tick()
	case d.several && name == "space":
		d.tick()
	case hot >= 0:
		d.at = hot
		d.confirm(options)
	case d.field != "" && d.editor.Key(key) && d.field == filterField:
		d.at = 0
	}
}

func (d *dialog) tick() {
	if value := d.options[d.at].value; slices.Contains(d.ticked, value) {
		d.ticked = without(d.ticked, value)
	} else {
		d.ticked = append(d.ticked, value)
	}
}

func (d *dialog) confirm(options []option) {
	switch {
	case d.typing() || len(d.ticked) > 0:
		d.finish(&answer{d.ticked, strings.TrimSpace(d.editor.Text())})
	case len(options) > 0:
		d.finish(&answer{values: []string{options[d.at].value}})
	case d.field != filterField:
		d.finish(&answer{})
	}
}

func (d *dialog) view(width, height int) (p panel) {
	width -= 2
	p.lines = paint.Wrap(paint.Bold.On(paint.Clean(d.title)), width)
	if d.body != nil {
		p.lines = slices.Concat(p.lines, []string{""}, d.body(width))
	}
	p.lines = append(p.lines, "")
	if d.field == filterField {
		d.drawField(&p, width)
	}
	options := d.shown()
	if d.several {
		options = slices.Clone(options)
		for i, o := range options {
			box := "[ ] "
			if slices.Contains(d.ticked, o.value) {
				box = "[x] "
			}
			options[i].label = box + o.label
		}
	}
	rows, row := drawOptions(options, d.at, min(10, height-8), width)
	if d.field == "" {
		p.row = len(p.lines) + row
	}
	if p.lines = append(p.lines, rows...); len(options) == 0 && d.field == filterField {
		p.lines = append(p.lines, paint.Dim.On("  Nothing found"))
	}
	if d.field != "" && d.field != filterField {
		d.drawField(&p, width)
	}
	bar := paint.Accent.On("┃ ")
	if d.interrupts {
		bar = paint.Yellow.On("┃ ")
	}
	p.lines, p.lead = append(paint.Indent(p.lines, bar, bar), paint.Dim.On("  "+d.keys())), bar+p.lead
	return p
}

func (d *dialog) drawField(p *panel, width int) {
	view := d.editor.View(width-2, 4)
	if d.editor.Shown() == "" {
		view.Rows[0] = paint.Dim.On(d.field)
	}
	p.row, p.lead = len(p.lines)+view.Row, "  "+view.Lead
	p.lines = append(p.lines, paint.Indent(view.Rows, "  ", "  ")...)
}

func (d *dialog) keys() string {
	keys := "enter confirms · esc "
	if d.several {
		keys = "space ticks · " + keys
	}
	if d.escape != "" {
		return keys + d.escape
	}
	return keys + "closes"
}
