// Package examples holds small plugins, each of which a test here runs through the binary.
package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func with(t *testing.T, example string) *dshtest.World {
	t.Parallel()
	dshtest.Require(t, "node")
	patch, err := filepath.Abs(filepath.Join(example, "patch.yml"))
	if err != nil {
		t.Fatal(err)
	}
	w := dshtest.New(t)
	w.Patches = append(w.Patches, patch)
	return w
}

func printed(run *dshtest.Process) string { return run.Stdout() + run.Stderr() }

func TestHello(t *testing.T) {
	dshtest.Contains(t, printed(with(t, "hello").Task()), "hello from a plugin", "goodbye from a plugin")
}

func TestTool(t *testing.T) {
	results := with(t, "tool").Task(dshtest.Call("count_words", args{"text": " one two\nthree"}), dshtest.Call("count_words", args{})).Results()
	dshtest.Contains(t, results[0], "3 words")
	dshtest.Contains(t, results[1], "Error", "text")
}

func TestConfig(t *testing.T) {
	w := with(t, "config")
	dshtest.Contains(t, w.Task().Last().System(), "Answer in French, in at most 5 sentences.")
	w.Configure("style", args{"maxSentences": 0})
	dshtest.Contains(t, w.Attempt().Stderr(), "maxSentences")
}

func TestResource(t *testing.T) {
	w := with(t, "resource")
	w.Task(dshtest.Call("journal", args{"line": "began"}))
	dshtest.Contains(t, w.Read("journal.txt"), "began\nclosed\n")
}

func TestService(t *testing.T) {
	dshtest.Contains(t, printed(with(t, "service").Task(dshtest.Bash("true"), dshtest.Bash("pwd"))), "bash: call 2")
}

func TestGate(t *testing.T) {
	w := with(t, "gate")
	run := w.Task(dshtest.Call("write", args{"file_path": "yarn.lock", "content": "x"}), dshtest.Call("write", args{"file_path": "a.txt", "content": "x"}))
	if dshtest.Contains(t, run.Results()[0], "Lock files are generated"); w.Exists("yarn.lock") || !w.Exists("a.txt") {
		t.Error("the gate did not decide")
	}
}

func TestObserver(t *testing.T) {
	dshtest.Contains(t, printed(with(t, "observer").Task(dshtest.Call("read", args{"file_path": "absent"}))), "read failed: ")
}

func TestExplorer(t *testing.T) {
	w := with(t, "explorer")
	w.Write("src/deep/a.go", "")
	w.Write("node_modules/b.js", "")
	if got := w.Task(dshtest.Call("outline", args{})).Results()[0]; got != "src/\n  deep/" {
		t.Errorf("got %q", got)
	}
}

func TestAdapter(t *testing.T) {
	dshtest.Contains(t, with(t, "adapter").With("--model", "mirror/any").Task().Stdout(), "task. the Do")
}

func TestFileSystem(t *testing.T) {
	w := with(t, "filesystem")
	run := w.Task(dshtest.Call("write", args{"file_path": "a.txt", "content": "heron"}), dshtest.Call("read", args{"file_path": "a.txt"}))
	if dshtest.Contains(t, run.Results()[1], "heron"); w.Exists("a.txt") {
		t.Error("the file reached the disk")
	}
}

func TestLoop(t *testing.T) {
	w := with(t, "loop")
	w.Model.ScriptSide(dshtest.Say("Just chatting.")) // it offers no tools
	dshtest.Contains(t, w.Task().Stdout(), "Just chatting.")
}

func TestInterface(t *testing.T) {
	w := with(t, "interface")
	w.Model.Script(dshtest.Bash("true"), dshtest.Say("All done."))
	run := w.Start(w.Profile("headless")...)
	run.Send("Go on.\n")
	run.CloseInput()
	if dshtest.Contains(t, run.Wait().Stdout(), "[bash]\nAll done.\n"); run.ExitCode() != 0 {
		t.Error(run)
	}
}

func TestDriver(t *testing.T) {
	w := with(t, "driver")
	w.Model.Script(dshtest.Say("First."), dshtest.Hang())
	run := w.Start(w.Profile("headless")...)
	idle := func(n int) {
		run.WaitFor("idleness", func() bool { return strings.Count(run.Stdout(), `"idle"`) == n })
	}
	run.Send("nonsense\n" + `{"prompt": "One."}` + "\n")
	idle(1)
	run.Send(`{"prompt": "Two."}` + "\n")
	run.WaitRequests(2)
	run.Send(`{"cancel": true}` + "\n")
	idle(2)
	run.CloseInput()
	if dshtest.Contains(t, run.Wait().Stdout(), `{"error":`, `{"queued":`, "First."); run.ExitCode() != 0 {
		t.Error(run)
	}
}

func TestBinaryBuildsInAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	root, _ := filepath.Abs("..")
	// A workspace stands for the go get that a user would run.
	w.Write("go.mod", "module example.com/mine\n\ngo 1.26.0\n")
	w.Write("go.work", "go "+strings.TrimPrefix(runtime.Version(), "go")+"\n\nuse .\nuse \""+filepath.ToSlash(root)+"\"\n")
	w.Write("main.go", read(t, "binary/main.go"))
	w.Binary = w.Path("mine.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", w.Binary)
	build.Dir = w.Workspace
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w.Configure("shout", args{"ending": "?"})
	dshtest.Contains(t, w.Task(dshtest.Call("shout", args{"text": "hey"})).Results()[0], "HEY?")
}

func TestTheTutorialListsTheseFiles(t *testing.T) {
	tutorial := read(t, "../docs/tutorial.md")
	listings := regexp.MustCompile("(?s)\\]\\(([^)]+)\\):\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(tutorial, -1)
	for _, listing := range listings {
		if read(t, filepath.Join("../docs", listing[1])) != listing[2] {
			t.Errorf("the listing of %s differs from the file", listing[1])
		}
	}
	if blocks := len(regexp.MustCompile("```(ts|go|yaml)\n").FindAllString(tutorial, -1)); blocks == 0 || blocks != len(listings) {
		t.Errorf("%d of %d listings name their file", len(listings), blocks)
	}
}
