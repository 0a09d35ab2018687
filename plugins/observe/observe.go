// Package observe keeps a session from overwriting what it has not seen.
//
// It notes the version of each file that a session's tools read or wrote, and
// makes every later change expect that version. The notes are in the log, so
// they hold for a resumed or forked session, whose model has seen the same text.
package observe

import (
	"context"
	"sync"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row fs-observation-policy.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-fs-observation-policy",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		machine.Observed.On(c, record)
		machine.WriteIntent.On(c, writeIntent)
		machine.EditIntent.On(c, editIntent)
		return nil
	},
})

// seen is logged for each observation.
const seen session.Kind[note] = "fs/seen"

// A note without a version says that the file was absent.
type note struct {
	Target  string `json:"target"`
	Version string `json:"version,omitzero"`
}

// memory folds the notes, and only when a change asks: a session that just reads keeps nothing.
type memory struct {
	mu       sync.Mutex
	cursor   int
	versions map[string]string
}

var memories session.Local[memory]

func record(sighting machine.Sighting) {
	if s := sessionOf(sighting.Actor); s != nil {
		// A note that is lost only means reading the file again.
		_, _ = seen.Append(s, note{sighting.Target.Key, sighting.Observation.Version})
	}
}

func sessionOf(actor *tool.Call) *session.Session {
	if actor == nil || actor.Agent == nil {
		return nil
	}
	return actor.Agent.Session()
}

// lastSeen returns "" for a file that was absent or never seen.
func lastSeen(access machine.FileAccess) string {
	s := sessionOf(access.Actor)
	if s == nil {
		return ""
	}
	m := memories.Of(s)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.versions == nil {
		m.versions = map[string]string{}
	}
	end := s.Seq()
	for event := range s.Since(m.cursor, string(seen)) {
		if n, ok := seen.Of(event); ok {
			m.versions[n.Target] = n.Version
		}
	}
	m.cursor = end
	return m.versions[access.Target.Key]
}

func writeIntent(_ context.Context, access machine.FileAccess, _ kernel.Next[*machine.Intent]) (*machine.Intent, error) {
	if version := lastSeen(access); version != "" {
		return &machine.Intent{Kind: machine.ReplaceIfVersion, Version: version}, nil
	}
	return &machine.Intent{Kind: machine.CreateIfAbsent}, nil
}

func editIntent(_ context.Context, access machine.FileAccess, _ kernel.Next[*machine.Intent]) (*machine.Intent, error) {
	if version := lastSeen(access); version != "" {
		return &machine.Intent{Version: version}, nil
	}
	return nil, machine.FileErrorf(machine.CodeNotObserved,
		"cannot edit %q: it has not been read in this session; read it first", access.Target.DisplayPath)
}
