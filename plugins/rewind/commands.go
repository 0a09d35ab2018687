package rewind

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

const (
	rewindHint = "[TURN | last | undo] [files | conversation] [--keep | --force] [--preview]"
	diffHint   = "[TURN | last | session | git]"
	// maxTextBytes bounds a command's diff, as its result is logged.
	maxTextBytes = 256 << 10
)

func (u *service) offerCommands(c *kernel.Context) error {
	return errors.Join(
		human.Offer(c, human.CommandInfo{
			Name: "rewind", Description: "Return the conversation and the files to before a turn", Input: &human.CommandInput{Hint: rewindHint},
		}, u.rewindCommand),
		human.Offer(c, human.CommandInfo{
			Name: "diff", Description: "Show what this session or a turn changed", Input: &human.CommandInput{Hint: diffHint},
		}, u.diffCommand),
	)
}

// turnNamed returns the number that a word stands for.
func turnNamed(s *session.Session, word string) (int, bool) {
	if word == "last" {
		start, _ := session.TurnStart.Latest(s)
		return max(start.Turn, 1), true
	}
	turn, err := strconv.Atoi(word)
	return turn, err == nil && turn > 0
}

func (u *service) rewindCommand(ctx context.Context, invocation human.Invocation) (human.CommandResult, error) {
	s, words := invocation.Agent.Session(), strings.Fields(invocation.RawInput)
	if len(words) == 0 {
		return u.listPoints(ctx, s)
	}
	var request undo.Request
	var preview bool
	flags := map[string]*bool{"undo": &request.Redo, "--force": &request.Force, "--keep": &request.Keep, "--preview": &preview}
	for _, word := range words {
		turn, isTurn := turnNamed(s, word)
		switch scope := undo.Scope(strings.TrimPrefix(word, "--")); {
		case flags[word] != nil:
			*flags[word] = true
		case isTurn && request.Turn == 0:
			request.Turn = turn
		case (scope == undo.Files || scope == undo.Conversation || scope == undo.Both) && request.Scope == "":
			request.Scope = scope
		default:
			return human.CommandResult{}, fmt.Errorf("%q has no place in /rewind %s", word, rewindHint)
		}
	}
	if request.Redo == (request.Turn != 0) || request.Redo && request.Scope != "" {
		return human.CommandResult{}, errors.New("/rewind takes either a turn and what to return, or undo; /rewind alone lists the turns")
	}
	if preview {
		return show(u.Preview(ctx, s, request))
	}
	outcome, err := u.Rewind(ctx, invocation.Agent, request)
	if err != nil {
		return human.CommandResult{}, err
	}
	return human.Success(outcome.Text)
}

func (u *service) listPoints(ctx context.Context, s *session.Session) (human.CommandResult, error) {
	all, err := u.Points(ctx, s)
	if err != nil {
		return human.CommandResult{}, err
	} else if len(all) == 0 {
		return human.Success("This session has no turns yet.")
	}
	var text strings.Builder
	for i, point := range all {
		if fmt.Fprintf(&text, "%3d  %s", point.Turn, titleOf(s, i)); point.Files > 0 {
			fmt.Fprintf(&text, "  (%s)", countFiles(point.Files))
		}
		text.WriteByte('\n')
	}
	return human.Success(text.String() + "To go back to before a turn: /rewind " + rewindHint)
}

func oneLine(text string) string { return strings.Join(strings.Fields(cut.Head(text, 72)), " ") }

func countFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return strconv.Itoa(n) + " files"
}

func (u *service) diffCommand(ctx context.Context, invocation human.Invocation) (human.CommandResult, error) {
	s, word := invocation.Agent.Session(), strings.TrimSpace(invocation.RawInput)
	switch turn, isTurn := turnNamed(s, word); {
	case word == "git":
		return show(u.Uncommitted(ctx, s.Header().Cwd))
	case word == "" || word == "session":
		return show(u.Changes(ctx, s, 0))
	case isTurn:
		return show(u.Changes(ctx, s, turn))
	}
	return human.CommandResult{}, fmt.Errorf("%q has no place in /diff %s", word, diffHint)
}

func show(diff undo.Diff, err error) (human.CommandResult, error) {
	if err != nil {
		return human.CommandResult{}, err
	}
	lines, added, removed := []string{"No changes."}, 0, 0
	for _, file := range diff.Files {
		if added, removed = added+file.Added, removed+file.Removed; file.Conflict {
			lines = append(lines, "Changed by someone else too: "+file.Path)
		}
	}
	lines = append(lines, diff.Notes...)
	if len(diff.Files) > 0 {
		lines[0] = fmt.Sprintf("%s, +%d -%d", countFiles(len(diff.Files)), added, removed)
		text := strings.TrimSuffix(diff.Unified(), "\n")
		if len(text) > maxTextBytes {
			end := max(strings.LastIndexByte(text[:maxTextBytes], '\n'), 0)
			text = fmt.Sprintf("%s\n(%d more lines)", text[:end], strings.Count(text[end:], "\n"))
		}
		lines = append(lines, "", text)
	}
	return human.Success(strings.Join(lines, "\n"))
}
