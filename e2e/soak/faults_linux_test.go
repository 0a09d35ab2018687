package soak

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

// smallDisk mounts 4 MiB of memory on the world's root, in a namespace in which its dsh then runs.
// It returns the path by which the test reaches that disk.
func smallDisk(t *testing.T, w *dshtest.World) string {
	t.Helper()
	dshtest.Require(t, "nsenter")
	holder := exec.Command(dshtest.Require(t, "unshare"), "-Urm", "sh", "-c", `mount -t tmpfs -o size=4m small "$0" && mkdir -p "$1" "$2" && echo && exec cat`, w.Root, w.Home, w.Workspace)
	in, err := holder.StdinPipe()
	check(t, err)
	out, err := holder.StdoutPipe()
	check(t, err)
	check(t, holder.Start())
	t.Cleanup(func() { _, _ = in.Close(), holder.Wait() })
	if _, err := out.Read(make([]byte, 1)); err != nil {
		dshtest.Skip(t, "this user cannot mount a file system")
	}
	wrap(t, w, fmt.Sprintf(`exec nsenter -t %d -U -m --preserve-credentials sh -c 'cd "$0" && exec "$dsh" "$@"' "$PWD" "$@"`, holder.Process.Pid))
	return proc(holder.Process.Pid, "root") + w.Root
}

// fill leaves that many blocks of a disk free, and returns the file that takes the rest.
func fill(t *testing.T, w *dshtest.World, disk string, free int) string {
	var space syscall.Statfs_t
	check(t, syscall.Statfs(disk, &space))
	return w.Write(disk+"/ballast", strings.Repeat("x", (int(space.Bavail)-free)*int(space.Bsize)))
}

func TestRewindAndCompactionOnAFullDisk(t *testing.T) {
	t.Parallel()
	for round := range max(2, *rounds/4) {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			w, command := dshtest.New(t), []string{"/rewind last --force", "/compact"}[round%2]
			disk := smallDisk(t, w)
			kept := w.Write(disk+"/workspace/kept.txt", version(0))
			asking(w, "the first task").Task(read("kept.txt"), dshtest.Say("first answer"))
			w.With("--continue").Task(write("kept.txt", version(1)))
			ballast := fill(t, w, disk, newRandom(round).IntN(12))
			if run := asking(w, command, "--continue").Attempt(); run.ExitCode() != 0 || round%2 == 0 && w.Read(kept) != version(0) {
				dshtest.Contains(t, run.Stdout()+run.Stderr(), "no space left")
			}
			if now, left := w.Read(kept), drafts(t, disk+"/"); now != version(0) && now != version(1) || len(left) > 0 {
				t.Errorf("%s left %d bytes of the file, and %v", command, len(now), left)
			}
			check(t, os.Remove(ballast))
			next := w.With("--continue").Task(dshtest.Say("there is room"))
			dshtest.Contains(t, next.Last().Text(), "the first task")
			dshtest.Lacks(t, next.Stderr(), "damaged")
		})
	}
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	w, random := dshtest.New(t), newRandom(0)
	disk := smallDisk(t, w)
	kept := disk + "/workspace/kept.txt"
	w.Write(kept, version(0))
	w.Task(dshtest.Say("answer 0."))
	answers := []string{"answer 0."}
	for round := 1; round <= *rounds; round++ {
		ballast := fill(t, w, disk, random.IntN(16))
		before, answer := w.Read(kept), fmt.Sprintf("answer %d.", round)
		run := w.With("--continue").Attempt(dshtest.Call("read", args{"file_path": "kept.txt", "limit": 1}), write("kept.txt", version(round)), dshtest.Say(answer))
		if run.ExitCode() == 0 {
			answers = append(answers, answer)
		} else if run.ExitCode() != 1 || !strings.Contains(run.Stderr(), "no space left") {
			t.Errorf("round %d does not name the cause: %s", round, run)
		}
		now := w.Read(kept)
		if now != before && now != version(round) {
			t.Fatalf("round %d left %d bytes of the file", round, len(now))
		}
		if run.ExitCode() == 0 && now == before {
			dshtest.Contains(t, run.Last().LastResult(), "no space left")
		}
		if left := drafts(t, disk+"/"); len(left) > 0 {
			t.Fatalf("round %d left %v", round, left)
		}
		check(t, os.Remove(ballast))
		next := w.With("--continue").Task(dshtest.Say("there is room"))
		dshtest.Lacks(t, next.Stderr(), "damaged")
	}
	// The log is asked, as a long run compacts what the model sees.
	dshtest.Contains(t, w.Run("sessions", "show", latest(t, w)).Stdout(), answers...)
}

func TestAReadOnlyHome(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	disk := smallDisk(t, w)
	remount := func(mode string) {
		const script = `mount --bind "$0" "$0" && mount -o "remount,bind,$1" "$0"`
		if out, err := exec.Command("nsenter", "-t", strings.Split(disk, "/")[2], "-U", "-m", "--preserve-credentials", "sh", "-c", script, w.UserHome, mode).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	refused := func(w *dshtest.World) {
		t.Helper()
		run := w.Attempt(write("made", "x"), dshtest.Say("done"))
		if run.ExitCode() != 1 || w.Exists(filepath.Join(disk, "workspace", "made")) {
			t.Errorf("a tool ran unrecorded, or the task succeeded: %s", run)
		}
		dshtest.Contains(t, run.Stderr(), "read-only file system", w.Home)
	}
	remount("ro")
	refused(w)
	remount("rw")
	w.Task(dshtest.Say("first answer"))
	remount("ro")
	refused(w.With("--continue"))
	dshtest.Contains(t, w.Run("sessions", "show", latest(t, w)).Stdout(), "first answer")
	remount("rw")
	dshtest.Contains(t, w.With("--continue").Task(dshtest.Say("ok")).Last().Text(), "first answer")
}

func TestAModelThatFailsOneRequestInThree(t *testing.T) {
	t.Parallel()
	w, random := dshtest.New(t), newRandom(0)
	w.WriteHome("settings.yaml", "llm-deepseek: {retryPolicy: {mode: normal, maxRetries: 30, backoff: {initialDelayMs: 1, maxDelayMs: 2}}}")
	discarded := dshtest.Calling(dshtest.ToolCall{Name: "bash", Args: args{"command": "echo DISCARDED >> steps", "description": "Count"}})
	failures := []dshtest.Reply{
		dshtest.Status(500, "broken"), dshtest.Status(429, "slow down"), dshtest.Respond(502, "<html>Bad gateway</html>"), dshtest.Cut(), dshtest.Say(""),
		dshtest.Stream(dshtest.Text("DISCARDED"), dshtest.Cut()), dshtest.Stream(discarded, dshtest.Cut()), dshtest.Text("DISCARDED"),
		dshtest.Stream(dshtest.Think("DISCARDED"), dshtest.Raw(`data: {"choices":[{"del`), dshtest.Cut()),
	}
	failed := 0
	for range *rounds {
		w.Write("steps", "")
		var replies []dshtest.Reply
		var want strings.Builder
		for step := 0; step < 12; {
			if random.IntN(3) == 0 {
				replies = append(replies, failures[failed%len(failures)])
				failed++
				continue
			}
			step++
			replies = append(replies, dshtest.Bash(fmt.Sprintf("echo %d >> steps", step)))
			fmt.Fprintln(&want, step)
		}
		run := w.Task(append(replies, dshtest.Say("all done"))...)
		if got := w.Read("steps"); got != want.String() {
			t.Errorf("steps were lost or repeated: %q", got)
		}
		dshtest.Lacks(t, string(run.Last().Body), "DISCARDED")
		dshtest.Contains(t, run.Stdout(), "all done")
	}
}

const hostedPlugin = `export const inject = ['tools']
export function apply(ctx) {
  ctx.tools.register({ name: 'host', description: 'd', parameters: { type: 'object' }, execute: () => 'host ' + process.pid })
  ctx.on('tools/pre-execute', (exec, next) => exec.name === 'write' ? { kind: 'deny' } : next())
}`

func TestAPluginHostKilledAtRandom(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w, random := dshtest.New(t), newRandom(0)
	w.Plugin("hosted", hostedPlugin)
	callHost := dshtest.Call("host", args{})
	for range *rounds {
		var killed sync.WaitGroup
		var hosts []int
		pause := within(random, 10*time.Millisecond)
		// The id comes from the host itself, which this test's dsh started.
		hostOf := func(r *dshtest.Request) (pid int) {
			_, _ = fmt.Sscanf(r.LastResult(), "host %d", &pid) // 0 is checked for below
			hosts = append(hosts, pid)
			return pid
		}
		replies := []dshtest.Reply{callHost, dshtest.From(func(r *dshtest.Request) dshtest.Reply {
			if pid := hostOf(r); processes(w)[pid] != "" {
				killed.Go(func() { time.Sleep(pause); _ = syscall.Kill(pid, syscall.SIGKILL) })
			}
			return callHost
		})}
		for range 8 {
			replies = append(replies, write("denied", "x"), callHost)
		}
		// Of two calls after the kill, only the first can still meet the dead host.
		replies = append(replies, func(x *dshtest.Exchange) { killed.Wait(); callHost(x) }, callHost)
		run := w.Task(append(replies, dshtest.Say("done"))...)
		if hostOf(run.Last()); hosts[0] == 0 || hosts[1] == 0 || hosts[0] == hosts[1] || w.Exists("denied") {
			t.Fatalf("no new host came, or a call passed the policy: hosts %v, results %q\n%s", hosts, run.Results(), run)
		}
		awaitNoProcess(t, w)
	}
}
