package rules

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/yamlfile"
	"github.com/dsh/dsh/kernel"
)

const projectFile = ".dsh/permissions.yaml"

// Where a rule comes from.
const (
	fromSettings = "settings"
	fromProject  = "project"
	fromAlways   = "always"
	fromSession  = "session"
)

type service struct {
	c      *kernel.Context
	config func() *Config
	states session.Local[state]
	spelt  sync.Map     // the tools' names in rules that have been checked
	trust  atomic.Int64 // counts the changes of trust
}

// state is a session's rules, other than its approvals, as last read.
type state struct {
	sync.Mutex
	root    string
	current bool  // the project's file has been read in this turn
	trust   int64 // the service's count when it was
	config  *Config
	stored  []rule
	project []rule
	fault   string
	warned  bool
}

func (l Lists) parse(source string) ([]rule, error) {
	return parseAll(map[string][]string{allow: l.Allow, ask: l.Ask, deny: l.Deny}, source)
}

func parseAll(byEffect map[string][]string, source string) (rules []rule, err error) {
	for _, effect := range slices.Sorted(maps.Keys(byEffect)) {
		for _, text := range byEffect[effect] {
			r, failed := parse(human.Rule{Effect: effect, Text: text, Source: source})
			if failed != nil {
				return nil, failed
			}
			rules = append(rules, r)
		}
	}
	return rules, nil
}

// followProject has the project's file read again in each turn that calls a tool, and when trust changes.
func (s *service) followProject() {
	s.c.Mount(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name: projectFile, Needs: []kernel.Dep{human.Trust},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			_, err := human.Trust.Get(c).Cover(c, projectFile)
			return err
		},
	}), kernel.Options{})
	human.TrustChanged.On(s.c, func(string) { s.trust.Add(1) })
	agent.Claimed.On(s.c, func(mail agent.Mail) {
		st := s.states.Of(mail.Agent.Session())
		st.Lock()
		defer st.Unlock()
		st.current = false
	})
}

func (s *service) bench(a agent.Agent) bench {
	st, config := new(state), s.config()
	if a != nil {
		st = s.states.Of(a.Session())
	}
	st.Lock()
	if st.root == "" {
		st.root = rootOf(a)
	}
	if trust := s.trust.Load(); !st.current || st.trust != trust {
		known := st.fault
		st.current, st.trust, st.fault = true, trust, ""
		if err := s.readProject(st); err != nil {
			st.fault = fmt.Sprintf("the project's permission rules can't be read: %v", err)
		}
		if st.fault != "" && st.fault != known {
			s.c.Log().Warn(st.fault + "; every call asks until that is mended")
		}
	}
	if st.config != config {
		// The settings have been validated.
		listed, _ := config.parse(fromSettings)
		always, _ := parseAll(config.Always[st.root], fromAlways)
		st.config, st.stored = config, append(listed, always...)
	}
	b := bench{rules: slices.Concat(st.stored, st.project), root: st.root, fault: st.fault}
	st.Unlock()
	for member := range agent.Lineage(a) {
		b.rules = append(b.rules, sessionApprovals.Of(member.Session())...)
	}
	b.cautious = config.AskBeforeHazards && !s.unrestrained(a)
	return b
}

func rootOf(a agent.Agent) string {
	cwd, _ := os.Getwd()
	if a != nil && a.Session().Header().Cwd != "" {
		cwd = a.Session().Header().Cwd
	}
	if resolved, err := realfile.Resolve(cwd); err == nil {
		cwd = resolved
	}
	return project.Root(cwd)
}

// unrestrained reports whether the user has asked for no sandbox and no questions.
func (s *service) unrestrained(a agent.Agent) bool {
	sandbox, confined := machine.Sandbox.Lookup(s.c)
	approvals, asks := human.Approval.Lookup(s.c)
	return confined && sandbox.Standing(a).Mode == machine.FullAccess && (!asks || approvals.Policy(a) == human.Never)
}

// readProject keeps every restriction that the session has seen, as an agent outside the sandbox can edit the file.
func (s *service) readProject(st *state) error {
	st.project = slices.DeleteFunc(st.project, func(r rule) bool { return !r.restricts() })
	file, err := s.projectRules(st.root)
	if file == nil || err != nil {
		return err
	}
	document, err := yamlfile.Parse(projectFile, file.Content)
	if err != nil {
		return err
	}
	text, err := yamlfile.JSON(projectFile, document)
	if err != nil {
		return err
	}
	lists, err := kernel.DecodeConfig(Lists{}, text)
	if !file.Trusted && len(lists.Allow) > 0 {
		if !st.warned {
			s.c.Log().Warn("the allow list of " + file.Refusal())
		}
		lists.Allow, st.warned = nil, true
	}
	rules, failed := lists.parse(fromProject)
	known := map[human.Rule]bool{}
	st.project = slices.DeleteFunc(append(st.project, rules...), func(r rule) bool {
		repeated := known[r.Rule]
		known[r.Rule] = true
		return repeated
	})
	if err = errors.Join(err, failed); err != nil {
		return fmt.Errorf("%s: %w", projectFile, err)
	}
	return nil
}

func (s *service) projectRules(root string) (*human.ProjectFile, error) {
	if trust, ok := human.Trust.Lookup(s.c); ok {
		return trust.Read(root, projectFile)
	}
	if _, err := os.Lstat(realfile.Join(root, projectFile)); err == nil {
		return nil, errors.New("no plugin provides the service projectTrust")
	}
	return nil, nil
}

var sessionApprovals = session.Fold[[]rule]{
	Kinds: []string{string(human.Remembered)},
	// A forked subagent's copy of its parent's log would hold approvals that have been withdrawn since.
	From: func(s *session.Session) int {
		if s.Header().Origin == session.FromSubagent {
			return s.Header().SeedLength
		}
		return 0
	},
	Apply: func(rules *[]rule, e *session.Event) {
		change, _ := human.Remembered.Of(e)
		kept := slices.DeleteFunc(slices.Clone(*rules), func(r rule) bool { return r.Effect == change.Effect && slices.Contains(change.Rules, r.Text) })
		if !change.Forgotten {
			added, _ := parseAll(map[string][]string{change.Effect: change.Rules}, fromSession)
			kept = append(kept, added...)
		}
		*rules = kept
	},
}
