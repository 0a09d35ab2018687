package e2e

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/dsh/dsh/dshtest"
)

func plain(t *testing.T) *dshtest.World {
	t.Parallel()
	return dshtest.New(t)
}

func TestTheTaskComesFromArgumentsAndInput(t *testing.T) {
	w := plain(t)
	for _, c := range []struct {
		args        []string
		input, want string
	}{
		{nil, "\ufefffrom input\r\n", "from input"},
		{nil, "\xff\xfeh\x00i\x00", "hi"},
		{[]string{"review", "this", "-"}, "a diff", "review this\n\na diff"},
		{[]string{"--", "--json"}, "", "--json"},
	} {
		run := w.Start(append([]string{"run"}, c.args...)...)
		run.Send(c.input)
		run.CloseInput()
		same(t, run.ExitCode(), 0)
		if got := run.Last().Messages; !containsMessage(got, c.want) {
			t.Errorf("no message is %q: %q", c.want, run.Last().Text("user"))
		}
	}
}

func containsMessage(messages []dshtest.Message, text string) bool {
	for _, m := range messages {
		if m.Text == text {
			return true
		}
	}
	return false
}

func TestInputThatStaysOpenDoesNotHoldTheRun(t *testing.T) {
	run := plain(t).Start("run", "hello").Wait()
	same(t, []string{run.Stdout(), run.Stderr()}, []string{dshtest.FinalText + "\n", ""})
}

func TestUsageErrorsSayWhatToChange(t *testing.T) {
	w := plain(t)
	for args, want := range map[string]string{
		"":                         "no task",
		"--jsno x":                 "--jsno",
		"--continue x":             "no session to continue",
		"--continue --resume id x": "not both",
		"--resume nothing x":       "nothing",
		"--max-steps 0 x":          "at least 1",
		"--permission root x":      "workspace-write",
	} {
		run := w.Run(append([]string{"run"}, strings.Fields(args)...)...)
		dshtest.Contains(t, run.Stderr(), want)
		same(t, []int{run.ExitCode(), len(run.Requests())}, []int{1, 0})
	}
	dshtest.Contains(t, w.Run("run", "--help").Stdout(), "--max-steps")
}

func TestMaxStepsStopsAndContinueGoesOn(t *testing.T) {
	w := plain(t)
	run := w.With("--max-steps", "2").Attempt(dshtest.Bash("echo 1"), dshtest.Bash("echo 2"), dshtest.Bash("echo 3"))
	dshtest.Contains(t, run.Stderr(), "MAX_STEPS")
	same(t, []int{run.ExitCode(), len(run.Requests())}, []int{1, 2})
	same(t, len(w.With("--continue").Task().Results()), 2)
}

func TestASessionKeepsItsModel(t *testing.T) {
	w := plain(t)
	same(t, w.With("--model", "deepseek-official/big", "--effort", "max").Task().Last().Model, "big")
	resumed := w.With("--continue").Task().Last()
	same(t, []any{resumed.Model, resumed.Fields["reasoning_effort"]}, []any{"big", "max"})
	same(t, w.With("--model", "vendor/other").Task().Last().Model, "vendor/other")
	same(t, w.Task().Last().Model, "deepseek-flash")
}

func TestPermissionFlag(t *testing.T) {
	w := plain(t)
	w.With("--permission", "read-only").Task(dshtest.Bash("touch made"))
	same(t, w.Exists("made"), false)
}

func TestASlashCommandIsRunAndAPathIsAPrompt(t *testing.T) {
	w := plain(t)
	help := w.Run("run", "/help")
	dshtest.Contains(t, help.Stdout(), "/help", "/trust")
	same(t, []int{help.ExitCode(), len(help.Requests())}, []int{0, 0})
	same(t, w.Run("run", "/trust nonsense").ExitCode(), 1)
	dshtest.Contains(t, w.Run("run", "/usr/bin is full").Last().Text("user"), "/usr/bin is full")
}

func TestATerminalGetsProgressAndNoEscapes(t *testing.T) {
	w := plain(t)
	w.Model.Script(dshtest.Call("read", dshtest.Args{"file_path": "gone\x1b[2J.txt"}), dshtest.Say("done\x1b]0;title\a"))
	cmd := w.Command("run", "go")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var screen bytes.Buffer
	_, _ = io.Copy(&screen, terminal) // ends with an error when the process has gone
	if err := cmd.Wait(); err != nil {
		t.Fatal(err, &screen)
	}
	dshtest.Contains(t, screen.String(), "• ", "gone", "✗", "done")
	dshtest.Lacks(t, screen.String(), "\x1b", "\a")
}
