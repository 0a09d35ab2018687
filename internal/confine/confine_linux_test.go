package confine

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A world is a workspace beside a folder that must stay as it is.
type world struct {
	testing.TB
	runner  Runner
	root    string
	command Command
}

func newWorld(t testing.TB) *world {
	w := &world{TB: t, root: t.TempDir()}
	t.Cleanup(w.runner.Close)
	w.write("ws/.git/config", "config")
	w.write("ws/.git/hooks/sample", "")
	w.write("out/file", "kept")
	w.write("out/key", "dummy-secret")
	w.write("out/store/key", "dummy-secret")
	w.write("out/home/key", "dummy-secret")
	w.write("out/home/skills/a", "skill")
	w.command = Command{
		Path: "/bin/sh", Dir: w.path("ws"), Env: []string{"PATH=" + os.Getenv("PATH")},
		Box: &Box{Writable: []string{w.path("ws")}},
		Guards: Guards{
			Hidden:   []string{w.path("out/key"), w.path("out/store"), w.path("out/later")},
			ReadOnly: []string{w.path("ws/.git/config"), w.path("ws/.git/hooks")},
			Pinned:   []string{w.path("ws/.git"), w.path("ws/link")},
			Veiled:   []string{w.path("out/home")},
			Shown:    []string{w.path("out/home/skills")},
		},
	}
	if missing, err := w.runner.Gaps(w.command.Box); err != nil {
		t.Fatal(err)
	} else if len(missing) > 0 {
		t.Skip(GapError(missing))
	}
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// write replaces a file, as editors and git do.
func (w *world) write(name, text string) {
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name)+".new", []byte(text), 0o644))
	w.must(os.Rename(w.path(name)+".new", w.path(name)))
}

func (w *world) start(script string) (*Process, *os.File) {
	w.Helper()
	r, out, err := os.Pipe()
	w.must(err)
	defer out.Close()
	c := w.command
	c.Argv, c.Files = []string{"sh", "-c", script}, [3]*os.File{nil, out, out}
	p, err := w.runner.Start(c)
	w.must(err)
	return p, r
}

func (w *world) run(script string) (string, bool) {
	w.Helper()
	p, r := w.start(script)
	defer r.Close()
	text, _ := io.ReadAll(r)
	return string(text), p.Wait() == Exit{}
}

func (w *world) allowed(scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		if text, ok := w.run(script); !ok {
			w.Errorf("%s failed: %s", script, text)
		}
	}
}

func (w *world) denied(scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		if text, ok := w.run(script); ok || strings.Contains(text, "dummy-secret") {
			w.Errorf("%s was allowed: %s", script, text)
		}
	}
}

func TestWritesStayInside(t *testing.T) {
	w := newWorld(t)
	w.allowed("mkdir d && echo x >d/a && ln d/a b && ln -s ../out door", "echo x >/dev/null; echo x >/dev/stdout", "touch /dev/shm/x", "cat ../out/file")
	w.denied("echo x >../out/file", "echo x >door/file", "touch ../out/new", "rm ../out/file", "chmod 600 ../out/file", "ln ../out/file c", "touch /dev/x")
}

func TestSecretsAreHiddenAlsoWhenReplacedOrNew(t *testing.T) {
	w := newWorld(t)
	reads := []string{"cat ../out/key", "cat ../out/store/key", "cat ../out/home/key", "chmod 644 ../out/key"}
	w.denied(reads...)
	for _, name := range []string{"out/key", "out/later", "out/home/key"} {
		w.write(name, "dummy-secret")
	}
	w.denied(append(reads, "cat ../out/later", "touch ../out/home/new", "touch ../out/home/skills/new")...)
	w.allowed("grep skill ../out/home/skills/a")
}

func TestGuardsSurviveReplacement(t *testing.T) {
	w := newWorld(t)
	w.must(os.Symlink(".git", w.path("ws/link")))
	changes := []string{"echo x >>.git/config", "touch .git/hooks/x", "mv .git old", "rm .git/config", "mv .git/hooks .git/h", "ln .git/config c", "rm link"}
	w.denied(changes...)
	w.write("ws/.git/config", "new")
	w.denied(changes...)
	w.must(os.Rename(w.path("ws/.git"), w.path("ws/moved")))
	w.write("ws/.git/config", "newer")
	w.write("ws/.git/hooks/sample", "")
	w.denied(changes...)
	w.allowed("touch .git/index && ln .git/index linked", "grep newer link/config")
}

func TestMountsDoNotPileUp(t *testing.T) {
	w := newWorld(t)
	w.command.Guards.ReadOnly = append(w.command.Guards.ReadOnly, w.path("out/key"), w.path("out"))
	first, _ := w.run("wc -l </proc/self/mountinfo")
	w.allowed("true", "true")
	if last, _ := w.run("wc -l </proc/self/mountinfo"); last != first {
		t.Errorf("%s mounts became %s", first, last)
	}
}

func TestNoCapabilitiesAndNoWayIntoTheHelper(t *testing.T) {
	w := newWorld(t)
	w.allowed("test $(grep -c '^Cap.*0000000000000000$' /proc/self/status) = 5", "test $PPID = 1", "test -z \"$(find /dev -type b 2>/dev/null)\"")
	w.denied("cat /proc/1/environ", "ls /proc/1/root/", "readlink /proc/1/fd/3", "test -e /proc/self/fd/4")
	w.run("kill 1")
	w.allowed("true")
}

func TestOfflineHasOnlyItsOwnLoopback(t *testing.T) {
	w := newWorld(t)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	defer server.Close()
	connect := "bash -c ': </dev/tcp/" + strings.Replace(server.Addr().String(), ":", "/", 1) + "'"
	w.allowed(connect)
	w.command.Box.Offline = true
	if text, _ := w.run(connect); !strings.Contains(text, "refused") {
		t.Errorf("got %q", text)
	}
}

func TestTerminalIsTheControllingOne(t *testing.T) {
	w := newWorld(t)
	master, slave, err := pty.Open()
	w.must(err)
	defer master.Close()
	c := w.command
	c.Argv, c.Files, c.Terminal = []string{"sh", "-c", "printf a >/dev/tty; printf b >/dev/stdout"}, [3]*os.File{slave, slave, slave}, true
	_, err = w.runner.Start(c)
	w.must(errors.Join(err, slave.Close()))
	if text, _ := io.ReadAll(master); string(text) != "ab" {
		t.Errorf("got %q", text)
	}
}

// The pipe reaches its end only when every process that holds it is dead.
func TestDetachedDescendantsEnd(t *testing.T) {
	for _, how := range []string{"terminate", "close"} {
		for _, confined := range []bool{true, false} {
			w := newWorld(t)
			if !confined {
				w.command.Box = nil
			}
			p, r := w.start("trap '' TERM; setsid sh -c 'echo; exec sleep 600' & wait")
			_, err := r.Read(make([]byte, 1))
			w.must(err)
			if how == "close" {
				w.runner.Close()
			} else {
				p.Terminate(time.Millisecond)
			}
			w.must(r.SetReadDeadline(time.Now().Add(time.Minute)))
			if _, err := io.ReadAll(r); err != nil || p.Wait().Signal != "SIGKILL" {
				t.Errorf("%s, confined %t: %v, %v", how, confined, err, p.Wait())
			}
		}
	}
}

func TestAWorkspaceMadeAnewIsWritable(t *testing.T) {
	w := newWorld(t)
	w.must(os.Rename(w.path("ws"), w.path("old")))
	w.write("ws/a", "")
	w.allowed("touch b")
}

func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests did that")
	}
	cmd := exec.Command("/proc/self/exe", "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if !strings.Contains(string(text), "--- PASS: TestWritesStayInside") {
		t.Skipf("%s", text)
	}
}

func BenchmarkCommand(b *testing.B) {
	w := newWorld(b)
	for b.Loop() {
		w.allowed(":")
	}
}
