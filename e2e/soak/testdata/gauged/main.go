// A dsh with one more plugin, which tells over HTTP what the process holds.
package main

import (
	"encoding/json"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

type config struct {
	// AddressFile is where the address is written.
	AddressFile string `json:"addressFile"`
}

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[config]{Name: "gauge", Needs: []kernel.Dep{agent.Service}, Setup: setup})))
}

func setup(c *kernel.Context, config config) error {
	var sessions, commands atomic.Int64
	session.Created.On(c, func(s *session.Session) {
		sessions.Add(1)
		runtime.AddCleanup(s, func(n int64) { sessions.Add(n) }, -1)
	})
	session.Appended.On(c, func(added session.Appendix) {
		if added.Event.Type == string(human.CommandEnded) {
			commands.Add(1)
		}
	})
	http.HandleFunc("/activity", func(w http.ResponseWriter, _ *http.Request) {
		ids, running := []string{}, false
		for _, a := range agent.Service.Get(c).List() {
			ids, running = append(ids, a.ID()), running || a.Status() == agent.Running
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"agents": ids, "running": running, "commands": commands.Load()})
	})
	http.HandleFunc("/holdings", func(w http.ResponseWriter, _ *http.Request) {
		runtime.GC()
		runtime.GC() // a pool is emptied in two steps
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		_ = json.NewEncoder(w).Encode(map[string]any{"heap": memory.HeapAlloc >> 10, "goroutines": runtime.NumGoroutine(), "sessions": sessions.Load()})
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { _ = http.Serve(listener, nil) }()
	return os.WriteFile(config.AddressFile, []byte("http://"+listener.Addr().String()), 0o600)
}
