package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

// killsInAWorld keeps a conversation short enough for a summary to quote all its prompts.
const killsInAWorld = 40

func TestKillsAtRandomMoments(t *testing.T) {
	t.Parallel()
	for first := 0; first < *kills; first += killsInAWorld {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			t.Parallel()
			v := &victim{t: t, w: dshtest.New(t), random: newRandom(first), spans: map[string]time.Duration{}, hits: map[string]int{}}
			v.w.Env["DSH_TOOLS_MODE"] = "both"
			v.w.Write("kept.txt", version(0))
			v.w.Task(dshtest.Say("begun"))
			for actions := []func(){v.stream, v.files, v.program, v.delegate, v.command, v.compact, v.rewind}; v.killed < min(killsInAWorld, *kills-first); v.round++ {
				actions[v.round%len(actions)]()
				if v.verify(); t.Failed() {
					t.Fatalf("in round %d with -seed %d", v.round, *seed)
				}
			}
			t.Logf("kills: %v", v.hits)
		})
	}
}

// victim is a conversation whose runs are killed.
type victim struct {
	t      *testing.T
	w      *dshtest.World
	random *rand.Rand
	spans  map[string]time.Duration // about how long each kind of run takes here
	hits   map[string]int

	round, killed    int
	prompts, answers []string // of the turns that were reported as ended
}

// version is a content in which a mixture or a missing end shows.
func version(n int) string { return strings.Repeat(fmt.Sprintf("version %06d\n", n), 2000) + "end\n" }

func (v *victim) stream() { v.turn("stream") }

func (v *victim) files() { v.turn("files", v.changes()...) }

func (v *victim) changes() []dshtest.Reply {
	made := fmt.Sprintf("made-%d.txt", v.round)
	return []dshtest.Reply{
		dshtest.Call("read", args{"file_path": "kept.txt", "limit": 1}), write("kept.txt", version(v.round)), write(made, version(0)),
		dshtest.Call("edit", args{"file_path": made, "old_string": "000000", "new_string": "111111", "replace_all": true}),
	}
}

func (v *victim) program() { v.turn("program", rewriting(3)) }

// rewriting is a program that writes kept.txt again and again.
func rewriting(times int) dshtest.Reply {
	const code = `await tools.read({file_path: "kept.txt", limit: 1})
for (let n = 0; n < %d; n++) await tools.write({file_path: "kept.txt", content: ("version " + String(n).padStart(6, "0") + "\n").repeat(2000) + "end\n"})`
	return dshtest.Call("run_code", args{"description": "d", "code": fmt.Sprintf(code, times)})
}

// The child's replies follow this one, as its parent waits.
var delegating = dshtest.Call("subagent", args{"description": "d", "prompt": "help", "run_in_background": false})

func (v *victim) delegate() {
	v.turn("subagent", slices.Concat([]dshtest.Reply{delegating}, v.changes(), []dshtest.Reply{dshtest.Say("helped")})...)
}

func (v *victim) command() {
	job := dshtest.Call("bash", args{"command": "sleep 300", "description": "Wait", "run_in_background": true})
	v.turn("command", job, dshtest.Bash("setsid sleep 300 >/dev/null 2>&1 & sleep 0.01"))
}

func (v *victim) compact() { v.kill("compact", "/compact") }

// rewind takes back a turn of its own, so that every other has to stay.
func (v *victim) rewind() {
	asking(v.w, "a turn to take back", "--continue").Task(v.changes()...)
	v.kill("rewind", "/rewind last --force")
}

func (v *victim) turn(kind string, calls ...dshtest.Reply) {
	prompt, answer := fmt.Sprintf("task %d.", v.round), fmt.Sprintf("answer %d.", v.round)
	if run := v.kill(kind, prompt, append(calls, streamed(answer))...); len(run.Events("turn/end")) > 0 && strings.Contains(run.Stdout(), answer) {
		v.prompts, v.answers = append(v.prompts, prompt), append(v.answers, answer)
	}
}

// kill runs a prompt, and kills dsh at a moment drawn from the time that such a run takes.
func (v *victim) kill(kind, prompt string, replies ...dshtest.Reply) *dshtest.Process {
	w := withOwnModel(v.t, asking(v.w, prompt, "--continue", "--json"))
	began := time.Now()
	run := w.StartTask(replies...)
	if span, known := v.spans[kind]; known {
		process, err := os.FindProcess(run.PID())
		check(v.t, err)
		defer time.AfterFunc(within(v.random, span), func() { _ = process.Kill() }).Stop()
	}
	switch run.ExitCode() {
	case -1:
		v.killed++
		v.hits[kind]++
		v.spans[kind] += v.spans[kind] / 16
	case 0:
		v.spans[kind] = time.Since(began)
	default:
		v.t.Errorf("the run failed by itself: %s", run)
	}
	return run
}

func (v *victim) verify() {
	awaitNoProcess(v.t, v.w)
	resumed := asking(v.w, "go on", "--continue").Task(dshtest.Say("resumed"))
	dshtest.Contains(v.t, resumed.Last().Text("user"), v.prompts...)
	dshtest.Contains(v.t, v.w.Run("sessions", "show", latest(v.t, v.w)).Stdout(), v.answers...)
	entries, err := os.ReadDir(v.w.Workspace)
	check(v.t, err)
	for _, entry := range entries {
		var n int
		content := v.w.Read(entry.Name())
		if _, err := fmt.Sscanf(content, "version %d", &n); err != nil || content != version(n) {
			v.t.Errorf("%s is half-written, at %d bytes", entry.Name(), len(content))
		}
	}
	if left := drafts(v.t, v.w.Root); len(left) > 0 || !v.w.Exists("kept.txt") {
		v.t.Errorf("kept.txt is gone, or files are left over: %v", left)
	}
}

// Random kills seldom meet a draft, so these wait for one.
func TestTheNextRunRemovesADraft(t *testing.T) {
	t.Parallel()
	writes := []dshtest.Reply{read("kept.txt")}
	for n := range 20 {
		writes = append(writes, write("kept.txt", version(n)))
	}
	for name, start := range map[string]func(*dshtest.World) *dshtest.Process{
		"write":                    func(w *dshtest.World) *dshtest.Process { return w.StartTask(writes...) },
		"write with its list lost": func(w *dshtest.World) *dshtest.Process { return w.StartTask(writes...) },
		"program":                  func(w *dshtest.World) *dshtest.Process { return w.StartTask(rewriting(20)) },
		"subagent": func(w *dshtest.World) *dshtest.Process {
			return w.StartTask(append([]dshtest.Reply{delegating}, writes...)...)
		},
		"rewind": func(w *dshtest.World) *dshtest.Process {
			w.Task(dshtest.Bash("for n in $(seq 50); do echo $$ $RANDOM > $n; done"))
			w.With("--continue").Task(dshtest.Bash("for n in $(seq 50); do echo new > $n; done"))
			return asking(w, "/rewind last --force", "--continue").StartTask()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := dshtest.New(t)
			w.Env["DSH_TOOLS_MODE"] = "both"
			w.Write("kept.txt", version(0))
			dshtest.Eventually(t, "a kill that meets a draft", func() bool {
				run := start(withOwnModel(t, w))
				process, err := os.FindProcess(run.PID())
				check(t, err)
				for !run.Exited() && len(drafts(t, w.Workspace)) == 0 {
					runtime.Gosched()
				}
				_ = process.Kill() // it may have ended
				run.Wait()
				return len(drafts(t, w.Workspace)) > 0
			})
			other := w.Write(".dsh-0123456789abcdef.tmp", "of another write")
			if name == "write with its list lost" {
				check(t, os.RemoveAll(filepath.Join(w.Home, "drafts")))
				w = w.With("--continue")
			}
			w.Task(dshtest.Say("next"))
			if left := drafts(t, w.Workspace); len(left) != 1 || left[0] != other {
				t.Errorf("only another write's draft should be left: %v", left)
			}
		})
	}
}

// withOwnModel keeps a request that was sent just before a kill from taking the next run's reply.
func withOwnModel(t *testing.T, w *dshtest.World) *dshtest.World {
	w = w.With()
	w.Model = dshtest.NewModel(t)
	w.Env["DEEPSEEK_BASE_URL"] = w.Model.URL
	return w
}
