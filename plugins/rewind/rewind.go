package rewind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/snapshot"
)

// rewind is a request with all that it takes.
type rewind struct {
	undo.Rewind
	session   *session.Session
	workspace *snapshot.Workspace
	point     undo.Point
	plan      snapshot.Plan
	// background is what the session that is left has going on.
	background []work
}

func (u *service) prepare(ctx context.Context, s *session.Session, request undo.Request) (_ *rewind, err error) {
	r := &rewind{Rewind: undo.Rewind{Request: request, From: s.ID(), To: s.ID()}, session: s, workspace: u.workspace(s.Header().Cwd)}
	r.Scope = cmp.Or(r.Scope, undo.Both)
	last, attempts := lastRewind(s)
	r.Attempts = attempts
	wanted := func(mention) bool { return r.Scope != undo.Conversation }
	switch {
	case r.Scope != undo.Both && r.Scope != undo.Conversation && r.Scope != undo.Files:
		return nil, fmt.Errorf("a rewind's scope is both, conversation or files, not %q", r.Scope)
	case r.Force && r.Keep:
		return nil, errors.New("a rewind cannot both overwrite your changes and keep them")
	case r.Redo:
		if last == nil {
			return nil, errors.New("this session has no rewind to undo")
		}
		r.To = last.From
		wanted = func(m mention) bool { return m.Record == last.Record || slices.Contains(last.Attempts, m.Record) }
	default:
		if r.point, err = pointAt(s, r.Turn); err != nil {
			return nil, err
		}
		if r.Scope != undo.Files {
			r.To = session.NewID()
		}
	}
	records, err := u.records(ctx, r.workspace, s, r.point.Seq, wanted)
	if err != nil {
		return nil, err
	}
	if !r.Redo && r.Scope != undo.Conversation {
		records = append(records, gaps(s.Log(), r.point.Seq, 0))
	}
	r.plan, err = r.workspace.Plan(ctx, records)
	return r, err
}

func (u *service) Preview(ctx context.Context, s *session.Session, request undo.Request) (undo.Diff, error) {
	r, err := u.prepare(ctx, s, request)
	if err != nil {
		return undo.Diff{}, err
	}
	diff, err := diffOf(ctx, r.workspace, r.plan.Changes)
	for i, file := range diff.Files {
		_, here := slices.BinarySearch(r.plan.Conflicts, file.Path)
		_, there := slices.BinarySearch(r.plan.Conflicts, file.OldPath)
		diff.Files[i].Conflict = here || there
	}
	return diff, err
}

func (u *service) Rewind(ctx context.Context, a agent.Agent, request undo.Request) (outcome undo.Outcome, err error) {
	if a == nil {
		return outcome, errors.New("a rewind needs an agent")
	}
	if u.familyAtWork(agent.Eldest(a).ID()) {
		return outcome, llm.Fail("AGENT_BUSY", "the agent or one of its subagents is still working; stop it before you rewind")
	}
	err = a.RunMaintenance(ctx, func(ctx context.Context) (err error) {
		outcome, err = u.rewind(ctx, a, request)
		return err
	})
	if err == nil && outcome.SessionID != a.ID() {
		undo.Moved.Emit(u.c, undo.Move{Subject: agent.Subject{Agent: a}, Outcome: outcome})
	}
	return outcome, err
}

// tidy finishes the record of a rewind that a kill cut short, which removes its drafts.
func (u *service) tidy(ctx context.Context, subject agent.Subject) error {
	s := subject.Agent.Session()
	last, ended := s.Latest(string(recorded)), s.Latest(string(undo.Rewound))
	if m, _ := recorded.Of(last); m.Rewind && (ended == nil || ended.Seq < last.Seq) {
		_, _ = u.read(ctx, u.workspace(s.Header().Cwd), s, last) // a rewind that needs the record reports its fault
	}
	return nil
}

func (u *service) familyAtWork(top string) bool {
	agents, ok := agent.Service.Lookup(u.c)
	return ok && slices.ContainsFunc(agents.List(), func(other agent.Agent) bool {
		return other.Status() == agent.Running && agent.Eldest(other).ID() == top
	})
}

func (u *service) rewind(ctx context.Context, a agent.Agent, request undo.Request) (undo.Outcome, error) {
	f := u.followers.Of(a.Session())
	f.mu.Lock()
	u.close(f)
	f.mu.Unlock()
	r, err := u.prepare(ctx, a.Session(), request)
	if err != nil {
		return undo.Outcome{}, err
	}
	if r.To != r.From && u.familyAtWork(r.To) {
		return undo.Outcome{}, llm.Fail("AGENT_BUSY", "the session that this would return to, %s, is working; stop it first", r.To)
	}
	outcome := undo.Outcome{SessionID: r.To, Restored: []string{}, Notes: append([]string{}, r.plan.Notes...)}
	if outcome.Kept, err = u.settleConflicts(ctx, a, r); err != nil {
		return undo.Outcome{}, err
	}
	// Before any file changes, so that a session that cannot be had stops it all.
	target, err := u.destination(ctx, r)
	if err != nil {
		return undo.Outcome{}, err
	}
	defer target.release()
	switch err := u.restore(ctx, r, &outcome); {
	case errors.Is(err, snapshot.ErrUnfinished):
		return undo.Outcome{}, errors.Join(r.unfinished(outcome), tellOfFiles(a, outcome.Restored))
	case err != nil:
		return undo.Outcome{}, fmt.Errorf("cannot rewind the files: %w", err)
	}
	if r.To != r.From {
		outcome.Prompt, r.background = r.point.Prompt, u.background(ctx, a)
	}
	outcome.Text = r.report(outcome)
	return outcome, r.log(a, target, outcome)
}

// restore carries out the plan, and adds to outcome what came of it.
func (u *service) restore(ctx context.Context, r *rewind, outcome *undo.Outcome) error {
	if len(r.plan.After) == 0 {
		return nil
	}
	var paths []string
	for path := range r.plan.After {
		paths = append(paths, filepath.Join(r.workspace.Root, path))
	}
	u.tellOthers(u.followers.Of(r.session), paths...)
	done, err := r.workspace.Restore(ctx, r.plan, func(id snapshot.ID) error {
		r.Record = id.String()
		return announce(r.session, mention{Record: r.Record, Rewind: true, Redo: r.Redo}, session.Synced)
	})
	outcome.Restored, outcome.Notes = changedFiles(done), append(outcome.Notes, done.Notes...)
	return err
}

// The answers to a conflict.
const (
	keepMine  = "Keep my changes"
	overwrite = "Overwrite them"
	cancel    = "Cancel"
)

// settleConflicts takes out of the plan the paths that are to be kept, and returns them.
func (u *service) settleConflicts(ctx context.Context, a agent.Agent, r *rewind) (kept []string, err error) {
	conflicts := r.plan.Conflicts
	if len(conflicts) == 0 || r.Force {
		return []string{}, nil
	}
	if !r.Keep {
		switch answer, err := u.ask(ctx, a, conflicts); {
		case err != nil:
			return nil, err
		case answer == overwrite:
			return []string{}, nil
		case answer != keepMine:
			return nil, llm.Fail(llm.CodeAborted, "nothing was rewound")
		}
	}
	r.plan.Keep()
	return conflicts, nil
}

func (u *service) ask(ctx context.Context, a agent.Agent, conflicts []string) (string, error) {
	problem := "would overwrite what may not be the agent's work, or is too large to bring back: " + snapshot.Some(conflicts)
	questions, ok := human.QuestionService.Lookup(u.c)
	if !ok || !questions.CanAsk(a) {
		return "", llm.Fail(undo.CodeConflict, "nothing was rewound, as it %s. Add --keep to leave these files, or --force to overwrite them", problem)
	}
	answers, err := questions.Ask(ctx, human.QuestionRequest{Agent: a, Questions: []human.Question{{
		ID: "rewind-conflict", Header: "Rewind", Question: "This rewind " + problem + ". What should happen?",
		Options: []human.Choice{
			{Label: keepMine, Description: "Rewind only the other files."},
			{Label: overwrite, Description: "Can be undone, except for files too large to keep."},
			{Label: cancel, Description: "Rewind nothing."},
		},
	}}})
	if err != nil || len(answers.Answers) != 1 || len(answers.Answers[0].Selected) != 1 {
		return "", err
	}
	return answers.Answers[0].Selected[0], nil
}
