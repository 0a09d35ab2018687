package soak

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/dsh/dsh/dshtest"
)

const (
	// warmRounds fill what is made on first use, and leastRounds follow them.
	warmRounds, leastRounds = 2, 6
	// samples is how many are taken over -duration.
	samples = 12
	// collections is how many a heap gets to shrink once its sessions are gone, too few for a cache to expire.
	collections = 100
)

// holdings is what a dsh at rest holds. Sizes are in KiB, and heaps are measured after a collection.
type holdings struct {
	Heap, Goroutines, Sessions int
	HostHeap, HostPID          int

	descriptors, hostDescriptors, processes int
}

// within reports whether nothing has grown since first. A heap may keep a note of each session that a
// client has not closed, and Node compiles code as it grows hot; a session or a plugin weighs far more.
// Connections to the model come and go, with two goroutines each.
func (h holdings) within(first holdings, rounds int) bool {
	return h.Heap <= first.Heap+448+2*rounds && h.HostHeap <= first.HostHeap+3072+2*rounds && h.HostPID == first.HostPID &&
		h.Goroutines <= first.Goroutines+5 && h.processes <= first.processes &&
		h.descriptors <= first.descriptors+4 && h.hostDescriptors <= first.hostDescriptors+1
}

func descriptors(pid int) int {
	entries, _ := os.ReadDir(proc(pid, "fd")) // a process that has ended has none
	return len(entries)
}

// rest waits until every session that nobody uses has been collected, and until the rest is good.
func (s *subject) rest(good func(holdings) bool) (now holdings) {
	defer func() {
		if s.t.Failed() {
			s.t.Logf("it holds %+v\n%s", now, s.profile("goroutine?debug=1"))
		}
		s.keepProfiles()
	}()
	s.awaitAgents(s.shown)
	measure := func() {
		time.Sleep(100 * time.Millisecond) // collections are costly
		s.get("go-gauge", "/holdings", &now)
	}
	// Before the host's gauge is asked, as its collection would do the product's work.
	s.await("ended sessions to leave memory", func() bool { measure(); return now.Sessions == s.shown })
	for range collections {
		s.get("host-gauge", "", &now)
		measure()
		now.descriptors, now.hostDescriptors, now.processes = descriptors(s.pid), descriptors(now.HostPID), len(processes(s.w))
		if good(now) {
			return now
		}
	}
	s.t.Fatal("memory, goroutines, descriptors or processes have grown")
	return now
}

// profile returns one of Go's profiles.
func (s *subject) profile(name string) []byte {
	response, err := http.Get(s.w.Read("../go-gauge") + "/debug/pprof/" + name)
	if err != nil {
		return []byte(err.Error())
	}
	defer response.Body.Close()
	profile, _ := io.ReadAll(response.Body) // a part is of use too
	return profile
}

// keepProfiles saves both heaps if -profiles asks for it.
func (s *subject) keepProfiles() {
	if *profiles != "" {
		name := filepath.Join(*profiles, fmt.Sprint(filepath.Base(s.t.Name()), "-", s.round))
		s.w.Write(name+".pprof", string(s.profile("heap")))
		s.get("host-gauge", "?snapshot="+url.QueryEscape(name+".heapsnapshot"), new(holdings))
	}
}

// tidy deletes the sessions that have ended, as a user might, and returns the MiB that the world then takes.
func (s *subject) tidy() (size int64) {
	folders, err := filepath.Glob(filepath.Join(s.w.Home, "sessions", "*", "*"))
	check(s.t, err)
	live := s.activity().Agents
	for _, folder := range folders {
		if len(live) == 0 || filepath.Base(folder) != live[0] {
			check(s.t, os.RemoveAll(folder))
		}
	}
	_ = filepath.WalkDir(s.w.Root, func(_ string, entry fs.DirEntry, _ error) error { // it returns no error
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size >> 20
}

func TestLongUseLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	// All at once, whatever -parallel is, as they mostly wait.
	var all sync.WaitGroup
	for name, k := range kinds {
		all.Go(func() { t.Run(name, func(t *testing.T) { useLong(startSubject(t, k)) }) })
	}
	all.Wait()
}

func useLong(s *subject) {
	var text strings.Builder
	table, began := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight), time.Now()
	_, _ = fmt.Fprintln(table, "\ntime\tround\theap KiB\tgoroutines\tdescriptors\tNode KiB\tNode descriptors\tprocesses\tdisk MiB\t")
	note := func(h holdings) {
		_, _ = fmt.Fprintf(table, "%v\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t\n", time.Since(began).Round(time.Second), s.round,
			h.Heap, h.Goroutines, h.descriptors, h.HostHeap, h.hostDescriptors, h.processes, s.tidy())
	}
	defer func() { _ = table.Flush(); s.t.Log(text.String()) }()

	for range warmRounds {
		s.work()
	}
	first := s.rest(func(holdings) bool { return true })
	note(first)
	for sample := 1; sample <= samples; sample++ {
		from := s.round
		for s.round < warmRounds+leastRounds || time.Since(began) < *duration*time.Duration(sample)/samples {
			next := time.Now().Add(min(*pace, *duration/samples))
			s.work()
			time.Sleep(time.Until(next))
		}
		if s.round > from {
			note(s.rest(func(now holdings) bool { return now.within(first, s.round) }))
		}
	}
}
