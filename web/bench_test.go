package web_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/session/storetest"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/jsonx"
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// report runs a script that returns figures by their units, and reports their means.
func report(b *testing.B, page *browser, script string) {
	sums := map[string]float64{}
	for b.Loop() {
		var figures map[string]float64
		check(b, jsonx.Unmarshal([]byte(page.do(script)), &figures))
		for unit, figure := range figures {
			sums[unit] += figure
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, sum := range sums {
		b.ReportMetric(sum/float64(b.N), unit)
	}
}

// store gives the world some sessions, each of one turn with so many steps.
func store(b *testing.B, w *dshtest.World, sessions, length int) {
	script := storetest.Script{T: b, Session: session.New(storetest.Context(b), session.Header{ID: "s"})}
	_, err := title.Changed.Append(script.Session, title.Title{Title: "Read everything", Source: title.Source{Kind: title.FromUser}})
	check(b, err)
	script.Ask("Read everything")
	for i := range length {
		script.Use(strings.Repeat(fmt.Sprint("a line of file ", i, "\n"), 40))
	}
	script.Reply("all read")
	check(b, script.EndTurn(session.Ending{Kind: session.Completed}))
	encoder, _ := zstd.NewWriter(nil)
	events := encoder.EncodeAll([]byte(storetest.Lines(script.Log())), nil)
	for i := range sessions {
		header := fmt.Appendf(nil, `{"type":"session","version":0,"id":"s%d","createdAt":1,"cwd":"/app","delegationDepth":0}`+"\n", i)
		w.WriteHome(fmt.Sprintf("sessions/--app--/s%d/session.jsonl.zstd", i), string(encoder.EncodeAll(header, nil))+string(events))
	}
}

// BenchmarkListen times the start up to the printed address, when every row is ready.
func BenchmarkListen(b *testing.B) {
	w, binary := dshtest.New(b), dshtest.Binary(b)
	for b.Loop() {
		cmd := exec.Command(binary, "web", "--no-open", "--port", "0")
		cmd.Dir, cmd.Env = w.Workspace, []string{"HOME=" + w.UserHome}
		out, err := cmd.StdoutPipe()
		check(b, err)
		check(b, cmd.Start())
		_, err = bufio.NewReader(out).ReadString('\n')
		b.StopTimer()
		check(b, err)
		check(b, cmd.Process.Kill())
		_ = cmd.Wait()
		b.StartTimer()
	}
}

// BenchmarkFirstPage loads the page with an empty cache, and then measures the idle server.
func BenchmarkFirstPage(b *testing.B) {
	s := serve(b, dshtest.New(b))
	report(b, open(b, s), `const tools = await page.context().newCDPSession(page); await tools.send('Network.clearBrowserCache')
		await page.reload({waitUntil: 'networkidle'}); await page.locator('.composer').waitFor()
		return page.evaluate(() => ({'KB': performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0) / 1000}))`)
	if status, err := os.ReadFile(fmt.Sprint("/proc/", s.PID(), "/status")); err == nil {
		kilobytes, _ := strconv.Atoi(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]))
		b.ReportMetric(float64(kilobytes)/1000, "MB-resident")
	}
}

// BenchmarkOpen2000Steps times a click on a stored session up to the frame that shows its end.
func BenchmarkOpen2000Steps(b *testing.B) {
	w := dshtest.New(b)
	store(b, w, 1, 2000)
	report(b, open(b, serve(b, w)), `await page.goto(new URL('/', page.url()).href); await page.locator('.hero').waitFor()
		return page.locator('.session-row[data-current] > .plain').evaluate(async (row) => {
			const began = performance.now()
			row.click()
			while (!document.querySelector('.turn-tail')) await new Promise(requestAnimationFrame)
			await new Promise(requestAnimationFrame)
			return {'ms': performance.now() - began}
		})`)
}

// BenchmarkStream50000Fragments measures the frames of a page that gets a long answer at 10,000 fragments a second.
func BenchmarkStream50000Fragments(b *testing.B) {
	for name, ending := range map[string]string{"paragraphs": ".\n\n", "one-paragraph": " "} {
		b.Run(name, func(b *testing.B) {
			var parts []dshtest.Reply
			for range 1000 {
				parts = append(append(parts, fragments(49, "word ")...), dshtest.Text("**end**"+ending), func(*dshtest.Exchange) { time.Sleep(5 * time.Millisecond) })
			}
			w := dshtest.New(b)
			for range 20 {
				w.Model.Script(dshtest.Stream(append(parts, dshtest.Finish("stop"))...))
			}
			report(b, open(b, serve(b, w)), `await page.goto(new URL('/', page.url()).href); await page.locator('.hero').waitFor(); await send('talk')
				return page.evaluate(async () => {
					const gaps = []
					for (let last = performance.now(); !document.querySelector('.turn-tail'); last += gaps.at(-1)) {
						await new Promise(requestAnimationFrame)
						gaps.push(performance.now() - last)
					}
					gaps.sort((a, b) => a - b)
					const total = gaps.reduce((a, b) => a + b)
					return {'frames/s': 1000 * gaps.length / total, 'ms-p95-frame': gaps[Math.floor(gaps.length * 0.95)], 'ms-worst-frame': gaps.at(-1)}
				})`)
		})
	}
}

func BenchmarkList5000Sessions(b *testing.B) {
	w := dshtest.New(b)
	store(b, w, 5000, 1)
	c := signIn(b, serve(b, w))
	for b.Loop() {
		if n := strings.Count(c.call("session.list", nil), `"title"`); n != 5000 {
			b.Fatalf("%d sessions have titles", n)
		}
	}
}
