package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/opening"
	"github.com/dsh/dsh/plugins/tui/cards"
	"github.com/dsh/dsh/plugins/tui/paint"
	"github.com/dsh/dsh/plugins/tui/transcript"
)

const (
	// frame is the least time between two looks at the log.
	frame = 16 * time.Millisecond
	// replayedSteps is how much of a resumed session is drawn unasked.
	replayedSteps = 50
)

// conversation is the agent on the screen.
type conversation struct {
	agent.Handle
	drawn chan struct{} // closed when its whole log has been posted
}

func (u *ui) agent() agent.Agent { return u.current.Load().Agent }

// show puts an agent on the screen.
func (u *ui) show(handle agent.Handle) {
	shown := &conversation{handle, make(chan struct{})}
	u.current.Store(shown)
	a := handle.Agent
	t, log := u.transcript(a), a.Session().Log()
	from, skipped := lastOf(log, session.StepStart, replayedSteps)
	if skipped > 0 {
		u.note(fmt.Sprintf("%s before this; /transcript shows them", paint.Count(skipped, "step")))
	}
	t.Replay(log, from)
	u.publish(a, t)
	u.report(u.takeBack(u.ctx)) // what was queued at the last exit
	u.start("", func(ctx context.Context) error {
		defer close(shown.drawn)
		for cursor := a.Session().Follow(log.Len()); ; time.Sleep(frame) {
			events, err := cursor.Next(ctx)
			if err != nil {
				return nil // the session or the interface has closed
			}
			t.Width = u.width()
			t.Add(slices.Collect(events)...)
			u.publish(a, t)
		}
	})
}

// lastOf returns the seq of the nth last event of a kind and how many come
// before it, or zeros if none does.
func lastOf[T any](log session.Log, kind session.Kind[T], n int) (seq, earlier int) {
	events := slices.Collect(log.Since(0, string(kind)))
	if earlier = len(events) - n; earlier <= 0 {
		return 0, 0
	}
	return events[earlier].Seq, earlier
}

func (u *ui) transcript(a agent.Agent) *transcript.Transcript {
	return &transcript.Transcript{Pen: cards.Pen{Width: u.width(), Cwd: agent.Cwd(a)}, Cards: driver.CardsOf(u.c, a)}
}

func (u *ui) publish(a agent.Agent, t *transcript.Transcript) {
	u.describing.Lock()
	defer u.describing.Unlock()
	lines, live, state := t.Take(), t.Live(), u.describe(a)
	u.post(func(m *model) {
		if m.quitting {
			return
		}
		if m.live.Since != 0 && live.Since == 0 {
			m.ring()
		}
		m.unprinted, m.live, m.state = append(m.unprinted, lines...), live, state
	})
}

// refresh updates the status line after a change that no event of the log tells of.
func (u *ui) refresh() {
	u.describing.Lock()
	defer u.describing.Unlock()
	state := u.describe(u.agent())
	u.post(func(m *model) { m.state.facts = state.facts })
}

// likeNow opens a session, or for "" a new one, with the present model, preset and
// permission: a fresh start or a rewind must not widen what tools may do.
func (u *ui) likeNow(id string) opening.Choice {
	a := u.agent()
	model := a.Model()
	choice := opening.Choice{Resume: id, Model: model.Provider + "/" + model.Model, Effort: model.ReasoningEffort}
	if presets, ok := machine.Permissions.Lookup(u.c); ok && presets.Current(a.Session()) != machine.CustomPreset {
		choice.Permission = presets.Current(a.Session())
	}
	if presets, ok := preset.Service.Lookup(u.c); ok && id == "" {
		choice.Preset = presets.Current(a)
	}
	return choice
}

// switchTo replaces the conversation, unless the new one can't be opened.
func (u *ui) switchTo(ctx context.Context, choice opening.Choice, heading string) error {
	u.switching.Lock()
	defer u.switching.Unlock()
	handle, err := choice.Open(ctx, u.c, u.run.Cwd, nil)
	if err != nil {
		return err
	}
	old := u.current.Load()
	_, err = u.close(old)
	<-old.drawn
	u.print(paint.Fit(paint.Accent.On("── "+paint.OneLine(heading)+" ──"), u.width()))
	u.show(handle)
	return err
}

// unfold prints the last turn, or with whole the session, leaving nothing out.
func (u *ui) unfold(whole bool) {
	a := u.agent()
	t, log, from := u.transcript(a), a.Session().Log(), 0
	if !whole {
		from, _ = lastOf(log, session.TurnStart, 1)
	}
	t.Unfolded = true
	t.Replay(log, from)
	u.print(slices.Concat([]string{paint.Accent.On("── In full ──")}, t.Take(), []string{"", paint.Accent.On("── End ──")})...)
}

// close ends a conversation, and reports whether it is stored. One in which
// nothing was said is not kept, or --continue would find it.
func (u *ui) close(c *conversation) (stored bool, err error) {
	ctx, s := context.WithoutCancel(u.ctx), c.Agent.Session()
	driver.Stop(c.Agent)
	_, stored = session.Persistence.Lookup(u.c)
	if err = c.Dispose(ctx); err != nil || !stored {
		return false, err
	}
	if s.FirstLiveSeq() > 0 || s.Latest(string(agent.Spliced)) != nil {
		return true, nil
	}
	return false, driver.Remove(ctx, u.c, s.ID())
}

// leave closes the session, and says how to come back to it.
func (u *ui) leave() error {
	last := u.current.Load()
	stored, err := u.close(last)
	if stored {
		_, _ = fmt.Fprintf(u.out, "\nTo go on: dsh --resume %s\n", paint.OneLine(last.Agent.ID())) // the terminal may be gone
	}
	return err
}
