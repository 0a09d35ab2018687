package web_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/jsonx"
)

// driver is the one Node process, with its one Chromium, that all tests share.
var driver struct {
	start sync.Once
	mu    sync.Mutex
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	err   error
}

func TestMain(m *testing.M) {
	m.Run()
	if driver.cmd != nil && driver.err == nil {
		_ = driver.in.Close()
		_ = driver.cmd.Wait()
	}
}

func startDriver(chromium string) error {
	driver.cmd = exec.Command("node", "test/driver.js", chromium)
	driver.cmd.Stderr = os.Stderr
	in, inErr := driver.cmd.StdinPipe()
	out, outErr := driver.cmd.StdoutPipe()
	driver.in, driver.out = in, bufio.NewReader(out)
	return errors.Join(inErr, outErr, driver.cmd.Start())
}

// site is a running dsh web.
type site struct {
	*dshtest.Process
	url, port string
}

func serve(t testing.TB, w *dshtest.World, flags ...string) site {
	t.Helper()
	for _, patch := range w.Patches {
		flags = append(flags, "--patch", patch)
	}
	p := w.Start(append([]string{"web", "--no-open", "--port", "0"}, flags...)...)
	p.WaitOutput("token=")
	found := regexp.MustCompile(`http://127\.0\.0\.1:(\d+)/\S+`).FindStringSubmatch(p.Stdout())
	return site{p, found[0], found[1]}
}

// browser is a signed-in browser profile with one tab.
type browser struct {
	t    testing.TB
	name string
}

// open signs in. The options are those of Playwright's newContext.
func open(t testing.TB, s site, options ...dshtest.Args) *browser {
	t.Helper()
	dshtest.Require(t, "node")
	chromium := dshtest.Require(t, "chromium")
	if _, err := os.Stat("node_modules/playwright-core"); err != nil {
		dshtest.Skip(t, "the page's packages are missing: run npm ci in web")
	}
	driver.start.Do(func() { driver.err = startDriver(chromium) })
	b := &browser{t, t.Name()}
	t.Cleanup(func() { b.do("await close()") })
	b.do("await open(%s, ...%s)", jsonx.Must(s.url), jsonx.Must(options))
	return b
}

// do runs the body of an async function, with what test/driver.js puts in its
// scope, and returns its result as JSON. An error on the page fails the test too.
func (b *browser) do(script string, args ...any) string {
	b.t.Helper()
	if len(args) > 0 {
		script = fmt.Sprintf(script, args...)
	}
	driver.mu.Lock()
	defer driver.mu.Unlock()
	if driver.err != nil {
		b.t.Fatal(driver.err)
	}
	_, sent := fmt.Fprintf(driver.in, "%s\n", jsonx.Must([]string{b.name, script}))
	line, read := driver.out.ReadString('\n')
	value, ok := strings.CutPrefix(strings.TrimSpace(line), "ok ")
	if err := errors.Join(sent, read); err != nil || !ok {
		b.t.Fatalf("%v %s", err, strings.ReplaceAll(line, `\n`, "\n"))
	}
	return value
}
