package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

const reloadedPlugin = `export const inject = ['tools']
export function apply(ctx, config) {
  ctx.tools.register({ name: 'mine', description: 'd', parameters: { type: 'object' }, execute: () => 'saved %[1]d.' })
  ctx.on('tools/pre-execute', (exec, next) => next())
  ctx.on('session/event', () => {})
  console.log('up %[1]d with ' + config.n + '.')
}`

// server is one "dsh web", and the means to keep it busy.
type server struct {
	*dshtest.Process
	t      *testing.T
	w      *dshtest.World
	client *http.Client
	origin string
	round  int
}

func serve(t *testing.T) *server {
	jar, _ := cookiejar.New(nil) // it fails for no options
	s := &server{t: t, w: dshtest.New(t), client: &http.Client{Jar: jar}}
	s.w.Env["GODEBUG"] = "gctrace=1"
	s.savePlugin()
	s.savePatch()
	s.Process = s.w.Start("web", "--no-open", "--port", "0")
	s.WaitOutput("token=")
	address := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\S+`).FindStringSubmatch(s.Stdout())
	response, err := s.client.Get(address[0])
	check(t, err)
	check(t, response.Body.Close())
	s.origin = address[1]
	return s
}

func (s *server) savePlugin() { s.w.WriteHome("mine.ts", fmt.Sprintf(reloadedPlugin, s.round)) }

func (s *server) savePatch() {
	const patch = "- {id: api-gateway, config: {idleMs: 100}}\n- insert: [{id: mine, name: ./mine.ts, config: {n: %d}}]\n"
	s.w.WriteHome("cordis.patch.yml", fmt.Sprintf(patch, s.round))
}

func (s *server) call(method string, payload args) string {
	body, err := json.Marshal(args{"type": "client-request", "rpcId": "1", "method": method, "payload": payload})
	check(s.t, err)
	response, err := s.client.Post(s.origin+"/api/"+method, "application/json", bytes.NewReader(body))
	check(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(s.t, err)
	return string(answer)
}

// reload changes a plugin, and then the patch.
func (s *server) reload() {
	s.round++
	s.savePlugin()
	s.WaitOutput(fmt.Sprintf("up %d with %d.", s.round, s.round-1))
	s.savePatch()
	s.WaitOutput(fmt.Sprintf("up %d with %[1]d.", s.round))
}

// work reloads, and has a new session use tools, compact, and leave.
func (s *server) work() {
	s.reload()
	id, results := fmt.Sprint("session", s.round), make(chan []string, 1)
	s.w.Write("kept.txt", version(0))
	s.w.Model.Script(
		read("kept.txt"), write("kept.txt", version(s.round)), dshtest.Bash("head -1 kept.txt"),
		dshtest.Call("grep", args{"pattern": "^end"}), dshtest.Call("mine", args{}),
		// Large, so that a session that stays in memory shows.
		dshtest.From(func(r *dshtest.Request) dshtest.Reply {
			results <- r.Results()
			return streamed(strings.Repeat("word ", 100_000))
		}),
	)
	s.WaitFor("an accepted prompt", func() bool { // an unused session may leave before it
		s.call("session.create", args{"sessionId": id})
		return strings.Contains(s.call("session.prompt", args{"sessionId": id, "messageId": id, "content": []args{{"type": "text", "text": "work"}}}), "accepted")
	})
	s.WaitFor("the last request", func() bool { return len(results) > 0 })
	dshtest.Contains(s.t, strings.Join((<-results)[2:], "\n"), fmt.Sprintf("version %06d", s.round), "kept.txt", fmt.Sprintf("saved %d.", s.round))
	s.awaitRest()
	dshtest.Contains(s.t, s.call("session.command", args{"sessionId": id, "line": "/compact"}), `"success"`)
	s.awaitRest()
	// The model would keep an hour's requests.
	for _, request := range slices.Concat(s.w.Model.Requests(), s.w.Model.SideRequests()) {
		*request = dshtest.Request{}
	}
}

func (s *server) descriptors() (targets []string) {
	entries, err := os.ReadDir(proc(s.PID(), "fd"))
	check(s.t, err)
	for _, entry := range entries {
		target, _ := os.Readlink(proc(s.PID(), "fd/"+entry.Name())) // it may just have been closed
		targets = append(targets, target)
	}
	return targets
}

func (s *server) awaitRest() {
	s.WaitFor("the idle session to leave", func() bool { return !strings.Contains(strings.Join(s.descriptors(), "\n"), "/sessions/") })
}

// usage is what a process holds.
type usage struct{ heapMB, descriptors int }

// measure has the server make garbage until it has collected twice, and reads the live heap from Go's trace.
func (s *server) measure() (u usage) {
	from, live := len(s.Stderr()), regexp.MustCompile(`->(\d+) MB`)
	s.WaitFor("two collections", func() bool {
		s.call("host.describe", args{"padding": strings.Repeat("x", 256<<10)})
		found := live.FindAllStringSubmatch(s.Stderr()[from:], -1)
		if len(found) >= 2 {
			u.heapMB, _ = strconv.Atoi(found[len(found)-1][1]) // digits
		}
		return len(found) >= 2
	})
	u.descriptors = len(s.descriptors())
	return u
}

// awaitReturn waits until the server holds about as much as it did at first.
func (s *server) awaitReturn(first usage) {
	var now usage
	defer func() {
		var resident []string
		for pid := range processes(s.w) {
			status, _ := os.ReadFile(proc(pid, "status")) // it may just have ended
			resident = append(resident, regexp.MustCompile(`(?m)^(Name|RssAnon):.*`).FindAllString(string(status), -1)...)
		}
		s.t.Logf("round %d: from %+v to %+v, %v", s.round, first, now, strings.Fields(strings.Join(resident, " ")))
	}()
	dshtest.Eventually(s.t, "memory and descriptors to be let go", func() bool {
		// One collection in the plugin host can miss the last few sessions, and a reload brings another.
		s.reload()
		now = s.measure()
		return now.heapMB <= first.heapMB+4 && now.descriptors <= first.descriptors+4
	})
}

// goroutines ends the process, as Go lists them only then.
func (s *server) goroutines() int {
	s.Signal(syscall.SIGQUIT)
	// The runtime's own grow with the number of cores in use.
	return len(regexp.MustCompile(`(?m)^created by [^r]|^created by r[^u]`).FindAllString(s.Wait().Stderr(), -1))
}

func TestLongUseLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	young := serve(t)
	young.work()
	atFirst := young.goroutines()

	s, began := serve(t), time.Now()
	s.work()
	first := s.measure()
	for n := 1; n < 8 || time.Since(began) < *duration; n++ {
		if s.work(); n%100 == 0 {
			s.awaitReturn(first)
		}
	}
	s.awaitReturn(first)
	atLast := s.goroutines()
	t.Logf("goroutines: %d, then %d", atFirst, atLast)
	if atFirst == 0 || atLast > atFirst+8 {
		t.Errorf("goroutines grew from %d to %d:\n%s", atFirst, atLast, s.Stderr()[strings.Index(s.Stderr(), "SIGQUIT"):])
	}
}
