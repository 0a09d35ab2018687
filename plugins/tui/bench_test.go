//go:build unix

package tui_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

// Each figure is from outside the process, and includes the emulator's own work.

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	for unit, percent := range map[string]int{"median-ms": 50, "p95-ms": 95, "worst-ms": 100} {
		b.ReportMetric(times[(len(times)-1)*percent/100].Seconds()*1000, unit)
	}
}

func timeStart(b *testing.B, w *dshtest.World, shows string, args ...string) {
	dshtest.Binary(b)
	var times []time.Duration
	for b.Loop() {
		term := start(b, w, args...)
		term.see(shows, idle)
		times = append(times, time.Since(term.began))
		term.leave()
	}
	reportTimes(b, times)
}

// BenchmarkFirstFrame times from the start of the process to a screen with the editor and the status line.
func BenchmarkFirstFrame(b *testing.B) { timeStart(b, dshtest.New(b), "workspace-write") }

// BenchmarkResume times until the end of a session of 2,000 steps is on the screen.
func BenchmarkResume(b *testing.B) {
	w := dshtest.New(b)
	var replies []dshtest.Reply
	for i := range 2000 {
		name := fmt.Sprintf("files/%d.go", i)
		w.Write(name, strings.Repeat("// A line of a small file.\n", 8))
		replies = append(replies, dshtest.Stream(dshtest.Text("Reading `"+name+"` **next**."), dshtest.Call("read", dshtest.Args{"file_path": name})))
	}
	w.Task(append(replies, dshtest.Say("That was the last."))...)
	timeStart(b, w, "That was the last.", "--continue")
}

// BenchmarkTypingDuringAnswer times from a key to its echo while 50,000 fragments arrive.
func BenchmarkTypingDuringAnswer(b *testing.B) {
	const sample = "## Part\n\nSome **bold** words and `code` in a sentence that is long enough to wrap, 中文 too, at eighty columns.\n\n- one\n- two\n\n```go\nreturn f(1, \"a\")\n```\n\n"
	words := strings.SplitAfter(sample, " ")
	for name, pause := range map[string]time.Duration{"at once": 0, "10,000 a second": 10 * time.Millisecond} {
		b.Run(name, func(b *testing.B) {
			var parts []dshtest.Reply
			for i := range 50_000 {
				if parts = append(parts, dshtest.Text(words[i%len(words)])); i%100 == 0 {
					parts = append(parts, func(*dshtest.Exchange) { time.Sleep(pause) })
				}
			}
			var times []time.Duration
			for b.Loop() {
				w := dshtest.New(b)
				w.Model.Script(dshtest.Stream(append(parts, dshtest.Text("\n```\n\nFINIS"), dshtest.Finish("stop"))...))
				term := start(b, w, "write a lot")
				term.see("esc to stop")
				for i := 0; !strings.Contains(term.screen(), "FINIS"); i++ {
					// Each key types a character that nothing else does, so its echo is found in any frame.
					key, sent := string(rune(0x5000+i)), time.Now()
					term.press("\x7f", key)
					term.until("the echo", func() bool { return term.wrote(key) })
					times = append(times, time.Since(sent))
					time.Sleep(23 * time.Millisecond)
				}
				term.close()
			}
			reportTimes(b, times)
			b.ReportMetric(float64(len(times)), "keys")
		})
	}
}

// wrote looks at the latest output only.
func (term *terminal) wrote(text string) bool {
	term.mu.Lock()
	defer term.mu.Unlock()
	return bytes.Contains(term.raw[max(0, len(term.raw)-64<<10):], []byte(text))
}

// BenchmarkIdle gives the processor time that dsh takes each second, from five seconds after a turn.
func BenchmarkIdle(b *testing.B) {
	w := dshtest.New(b)
	w.Model.Script(dshtest.Bash("true"), dshtest.Say("Done."))
	term := open(b, w)
	term.ask("a task", "Done.")
	time.Sleep(5 * time.Second)
	before, began := processorTime(b, term.cmd.Process.Pid), time.Now()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64((processorTime(b, term.cmd.Process.Pid)-before).Microseconds())/time.Since(began).Seconds(), "cpu-µs/s")
}

func processorTime(b *testing.B, pid int) (total time.Duration) {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil {
		b.Skip("this needs Linux's /proc")
	}
	for _, thread := range threads {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
		if err != nil {
			b.Skip("this kernel keeps no schedstat")
		}
		nanoseconds, err := strconv.Atoi(strings.Fields(string(text))[0])
		check(b, err)
		total += time.Duration(nanoseconds)
	}
	return total
}
