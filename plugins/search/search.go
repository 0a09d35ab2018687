// Package search provides the glob and grep tools.
//
// Both run in this process, give the same answer in the same order for the same
// files, and show nothing that the sandbox policy hides.
package search

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/grep"
	"github.com/dsh/dsh/internal/walk"
	"github.com/dsh/dsh/kernel"
)

var (
	//go:embed glob.md
	globDescription string
	//go:embed grep.md
	grepDescription string
	//go:embed glob_prompt.md
	globPrompt string
	//go:embed grep_prompt.md
	grepPrompt string
)

// Config is the row's config.
type Config struct {
	// SampleOverCapGlobResults draws a cut list from every top-level folder in turn.
	SampleOverCapGlobResults bool `json:"sampleOverCapGlobResults"`
	GlobMaxResults           int  `json:"globMaxResults"`
	GrepMaxMatches           int  `json:"grepMaxMatches"`
	GrepMaxLineBytes         int  `json:"grepMaxLineBytes"`
	SearchMetaMaxBytes       int  `json:"searchMetaMaxBytes"`
	RawOutputMaxBytes        int  `json:"rawOutputMaxBytes"`
	TimeoutMs                int  `json:"timeoutMs"`
	// IndexMaxBytes bounds the file summaries that speed up later searches.
	IndexMaxBytes int `json:"indexMaxBytes"`
	// GraceMs and StderrMaxBytes concern a ripgrep process, and so have no effect.
	GraceMs        int `json:"graceMs"`
	StderrMaxBytes int `json:"stderrMaxBytes"`
}

// Validate refuses limits that would let nothing through.
func (c *Config) Validate() error {
	positive := func(key string, value int) error {
		if value < 1 {
			return fmt.Errorf("%s must be a positive integer, not %d", key, value)
		}
		return nil
	}
	return errors.Join(
		positive("globMaxResults", c.GlobMaxResults), positive("grepMaxMatches", c.GrepMaxMatches),
		positive("grepMaxLineBytes", c.GrepMaxLineBytes), positive("searchMetaMaxBytes", c.SearchMetaMaxBytes),
		positive("rawOutputMaxBytes", c.RawOutputMaxBytes), positive("timeoutMs", c.TimeoutMs),
	)
}

// Plugin registers glob and grep.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:  "@deepseek-ai/dsh-tool-fs-search",
	Needs: []kernel.Dep{tool.Service, prompt.Service, machine.Sandbox},
	Defaults: Config{
		GlobMaxResults: 100, GrepMaxMatches: 250, GrepMaxLineBytes: 2000, SearchMetaMaxBytes: 64 << 10,
		RawOutputMaxBytes: 20_000_000, TimeoutMs: 30_000, IndexMaxBytes: 64 << 20,
	},
	Setup: setup,
})

func setup(c *kernel.Context, config Config) error {
	s := &searcher{Config: config, c: c, sandbox: machine.Sandbox.Get(c)}
	c.Defer("search caches", s.forget)
	for _, t := range []struct {
		definition *tool.Definition
		guidance   string
		order      float64
	}{{s.globTool(), globPrompt, 103}, {s.grepTool(), grepPrompt, 104}} {
		if _, err := tool.Service.Get(c).Register(c, t.definition); err != nil {
			return err
		}
		section := prompt.Section{Name: "tool:" + t.definition.Name, Order: t.order, Text: prompt.Static(strings.TrimSpace(t.guidance))}
		if _, err := prompt.Service.Get(c).Section(c, section); err != nil {
			return err
		}
	}
	return nil
}

// forgetAfter is how long a process that has stopped searching keeps its caches.
const forgetAfter = 15 * time.Minute

type searcher struct {
	Config
	c       *kernel.Context
	sandbox machine.SandboxPolicy

	mu     sync.Mutex
	memory *memory
}

// memory is what all sessions' searches share.
type memory struct {
	folders walk.Cache
	index   *grep.Index
	expiry  *time.Timer
}

func (s *searcher) remember() *memory {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory == nil {
		s.memory = &memory{expiry: time.AfterFunc(forgetAfter, s.forget)}
		if s.IndexMaxBytes > 0 {
			s.memory.index = grep.NewIndex(int64(s.IndexMaxBytes))
		}
	}
	s.memory.expiry.Reset(forgetAfter)
	return s.memory
}

func (s *searcher) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory != nil {
		s.memory.expiry.Stop()
		s.memory = nil
	}
}
