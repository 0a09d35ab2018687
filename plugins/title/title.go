// Package title provides sessionTitle, a provider that asks a model, and /rename.
//
// No turn and no exit waits for a title, and none replaces the user's own.
package title

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

// Config is the config of the row session-title.
type Config struct {
	FallbackMaxWords int `json:"fallbackMaxWords"`
	FallbackMaxBytes int `json:"fallbackMaxBytes"`
	MaxTitleBytes    int `json:"maxTitleBytes"`
}

// Validate checks the sizes.
func (c *Config) Validate() error {
	if c.FallbackMaxWords < 1 || c.FallbackMaxBytes < 1 || c.MaxTitleBytes < c.FallbackMaxBytes {
		return errors.New("fallbackMaxWords and fallbackMaxBytes must be positive, and maxTitleBytes at least fallbackMaxBytes")
	}
	return nil
}

// Plugin is the row session-title.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-session-title",
	Defaults: Config{FallbackMaxWords: 5, FallbackMaxBytes: 40, MaxTitleBytes: 80},
	Setup: func(c *kernel.Context, config Config) error {
		t := &titles{c: c, config: config, providers: kernel.NewTable[title.Provider](c, kernel.TableOptions{Kind: "title provider"})}
		agent.Request.On(c, t.beforeRequest)
		c.Mount(command, kernel.Options{})
		return title.Service.Provide(c, t)
	},
})

var command = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "session-title/command",
	Needs: []kernel.Dep{title.Service, human.CommandService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		info := human.CommandInfo{Name: "rename", Description: "Name this session, or have the model name it", Input: &human.CommandInput{Hint: "[title]"}}
		return human.Offer(c, info, func(ctx context.Context, in human.Invocation) (_ human.CommandResult, err error) {
			var named *title.Snapshot
			if strings.TrimSpace(in.RawInput) == "" {
				named, err = title.Service.Get(c).Refresh(ctx, in.Agent.Session())
			} else {
				named, err = title.Service.Get(c).Rename(in.Agent.Session(), in.RawInput)
			}
			if err != nil {
				return human.CommandResult{}, err
			}
			if named == nil {
				return human.CommandResult{}, errors.New("there is no prompt to make a title from yet; give one, as in /rename Fix the parser")
			}
			return human.Success("Title: " + named.Title.Title)
		})
	},
})

// providerSlot is the table's one name.
const providerSlot = "session-title"

type titles struct {
	c         *kernel.Context
	config    Config
	providers *kernel.Table[title.Provider]
	states    session.Local[state]
}

type state struct {
	sync.Mutex
	// read is where to look for new prompts.
	read int
	// round counts renames and requests to the provider. Only the latest may set the title.
	round int
}

func (t *titles) Register(c *kernel.Context, provider title.Provider) (kernel.Dispose, error) {
	if provider.ID == "" || provider.Generate == nil || provider.Automatic != title.FirstPrompt && provider.Automatic != title.AllPrompts {
		return nil, errors.New("a title provider needs an id, generate, and automatic: first-prompt or all-prompts")
	}
	return t.providers.Add(c.In(nil), providerSlot, provider)
}

func (t *titles) Get(s *session.Session) *title.Snapshot {
	e := s.Latest(string(title.Changed))
	if current, ok := title.Changed.Of(e); ok {
		return &title.Snapshot{Title: current, EventSeq: e.Seq, UpdatedAt: e.Time}
	}
	return nil
}

func (t *titles) Rename(s *session.Session, text string) (*title.Snapshot, error) {
	err := t.set(s, t.nextRound(s), title.Title{Title: text, Source: title.Source{Kind: title.FromUser}})
	return t.Get(s), err
}

func (t *titles) Refresh(ctx context.Context, s *session.Session) (*title.Snapshot, error) {
	request := title.Request{Session: s, Messages: prompts(s, 0), Explicit: true}
	if last := s.RequestContext(); last != nil {
		request.Route = &title.Route{Provider: last.Provider, Model: last.Model}
	}
	var err error
	switch provider := t.providers.Get(nil, providerSlot); {
	case len(request.Messages) == 0:
	case provider == nil:
		err = t.set(s, t.nextRound(s), t.fallback(request.Messages[0]))
	default:
		err = t.generate(ctx, provider, t.nextRound(s), request)
	}
	return t.Get(s), err
}

func (t *titles) beforeRequest(ctx context.Context, step agent.Step, next kernel.Next[llm.CallConfig]) (llm.CallConfig, error) {
	call, err := next(ctx)
	s, provider := step.Agent.Session(), t.providers.Get(nil, providerSlot)
	untitled := s.Latest(string(title.Changed)) == nil
	if err != nil || !untitled && (provider == nil || provider.Value.Automatic != title.AllPrompts) || !t.hasNewPrompt(s) {
		return call, err
	}
	if !untitled && t.isUsers(s) {
		return call, nil
	}
	round, request := t.nextRound(s), title.Request{Session: s, Messages: prompts(s, 0), Route: &title.Route{Provider: call.Provider, Model: call.Model}}
	if untitled {
		_ = t.set(s, round, t.fallback(request.Messages[0])) // a log that can't be written fails the step anyway
	}
	if provider != nil {
		provider.Owner.Go(func(ctx context.Context) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(step.Agent.Ctx().Lifetime(), cancel)()
			if err := t.generate(ctx, provider, round, request); err != nil {
				t.c.Log().Info("the session keeps its title", "error", err)
			}
		})
	}
	return call, nil
}

func (t *titles) isUsers(s *session.Session) bool {
	current := t.Get(s)
	return current != nil && current.Source.Kind == title.FromUser
}

func (t *titles) hasNewPrompt(s *session.Session) bool {
	own := t.states.Of(s)
	own.Lock()
	defer own.Unlock()
	from := own.read
	own.read = s.Seq()
	return len(prompts(s, from)) > 0
}

func (t *titles) nextRound(s *session.Session) int {
	own := t.states.Of(s)
	own.Lock()
	defer own.Unlock()
	own.round++
	return own.round
}

func (t *titles) generate(ctx context.Context, provider *kernel.Entry[title.Provider], round int, request title.Request) error {
	var result *title.Result
	err := provider.Owner.Call(func() (err error) {
		result, err = provider.Value.Generate(ctx, request)
		return err
	})
	if err != nil || result == nil {
		return err
	}
	strange := func(seq int) bool {
		return !slices.ContainsFunc(request.Messages, func(p title.Prompt) bool { return p.Seq == seq })
	}
	if len(result.MessageSeqs) == 0 || slices.ContainsFunc(result.MessageSeqs, strange) {
		return fmt.Errorf("title provider %s must cite the prompts that it used in messageSeqs", provider.Value.ID)
	}
	source := title.Source{Kind: title.FromProvider, Provider: provider.Value.ID, Model: result.Model}
	return t.set(request.Session, round, title.Title{Title: result.Title, MessageSeqs: result.MessageSeqs, Source: source})
}

// set logs a title unless a later round has begun.
func (t *titles) set(s *session.Session, round int, named title.Title) error {
	if named.Title = clean(named.Title, t.config.MaxTitleBytes, t.config.MaxTitleBytes); named.Title == "" {
		return errors.New("a title needs a visible character")
	}
	own := t.states.Of(s)
	defer s.Hush()()
	own.Lock()
	defer own.Unlock()
	if round != own.round {
		return nil
	}
	_, err := title.Changed.Append(s, named)
	return err
}

func (t *titles) fallback(first title.Prompt) title.Title {
	text := clean(first.Text, t.config.FallbackMaxWords, t.config.FallbackMaxBytes)
	return title.Title{Title: text, MessageSeqs: []int{first.Seq}, Source: title.Source{Kind: title.FromFallback}}
}

func prompts(s *session.Session, from int) (found []title.Prompt) {
	for e := range s.Since(from, string(session.UserMessage)) {
		if m, ok := session.UserMessage.Of(e); ok && m != nil && m.Source.Kind == llm.FromUser {
			if text := llm.TextOf(m.Content); clean(text, 1, 4) != "" {
				found = append(found, title.Prompt{Seq: e.Seq, Text: text})
			}
		}
	}
	return found
}

// clean gives the first words of text on one line, without what could steer a terminal or turn the line around.
func clean(text string, maxWords, maxBytes int) string {
	var line string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\ufeff' || r == '\u200b'
	}) {
		if maxWords--; maxWords < 0 || len(line) > maxBytes {
			break
		}
		line += cut.Head(word, maxBytes) + " "
	}
	return strings.TrimSpace(cut.Head(line, maxBytes))
}
