package instructions

import (
	"maps"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/internal/realfile"
)

// state is what one session has been told, and where to look next.
type state struct {
	sync.Mutex
	root, realRoot string
	folders        map[string]bool   // those whose files apply
	due            map[string]bool   // those to look at before the next step
	told           map[string]string // a digest for each path
	rewrites       int
}

// lock returns an agent's state, locked.
func (r *reader) lock(a agent.Agent) *state {
	s := r.sessions.Of(a.Session())
	s.Lock()
	if s.folders == nil {
		cwd := agent.Cwd(a)
		s.root, s.folders, s.due = project.Root(cwd, r.RootMarkers...), map[string]bool{homeFolder: true}, map[string]bool{}
		s.noteUnder(s.root, cwd)
	}
	return s
}

// note adds a folder and those above it.
func (s *state) note(folder string) {
	for ; !s.folders[folder]; folder = path.Dir(folder) {
		s.folders[folder], s.due[folder] = true, true
	}
}

// noteUnder notes dir if it lies in root, and returns its name from there.
func (s *state) noteUnder(root, dir string) (string, bool) {
	rel, inside := realfile.Below(root, dir)
	if !inside {
		return "", false
	}
	s.note(filepath.ToSlash(rel))
	return filepath.ToSlash(rel), true
}

// recall reads what the model has been told from its history, and has every folder looked at.
func (s *state) recall(log *session.Session) {
	s.told = map[string]string{}
	for _, sent := range briefing.Visible[details](log, sourceKind) {
		s.apply(sent.Changes)
	}
	for file := range s.told {
		s.note(path.Dir(file))
	}
	maps.Copy(s.due, s.folders)
}

func (s *state) apply(changes []change) {
	for _, c := range changes {
		// DeepSeek Harness names the default home this way.
		if file := strings.Replace(c.Path, "~/.dsh/", homeFolder+"/", 1); c.Action == "remove" {
			delete(s.told, file)
		} else if filepath.IsLocal(file) {
			s.told[file] = c.Digest
		}
	}
}
