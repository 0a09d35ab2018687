package web

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/web"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

var (
	//go:embed search.md
	searchDescription string
	//go:embed fetch.md
	fetchDescription string
)

// ToolConfig is the config of the row tool-web.
type ToolConfig struct {
	Search              bool    `json:"search"`
	Fetch               bool    `json:"fetch"`
	SearchMaxResults    int     `json:"searchMaxResults"`
	SearchMaxQueries    int     `json:"searchMaxQueries"`
	SearchTimeoutMs     float64 `json:"searchTimeoutMs"`
	FetchTimeoutMs      float64 `json:"fetchTimeoutMs"`
	FetchMaxOutputChars int     `json:"fetchMaxOutputChars"`
}

// Validate refuses limits that are not positive.
func (c ToolConfig) Validate() error {
	if min(c.SearchMaxResults, c.SearchMaxQueries, c.FetchMaxOutputChars) <= 0 || min(c.SearchTimeoutMs, c.FetchTimeoutMs) <= 0 {
		return errors.New("the limits and timeouts must be positive")
	}
	return nil
}

// Tools is the row tool-web.
var Tools = kernel.Define(kernel.Spec[ToolConfig]{
	Name:  "@deepseek-ai/dsh-tool-web",
	Needs: []kernel.Dep{tool.Service, web.Service},
	Defaults: ToolConfig{
		Search: true, Fetch: true, SearchMaxResults: 8, SearchMaxQueries: 4,
		SearchTimeoutMs: 60_000, FetchTimeoutMs: 30_000, FetchMaxOutputChars: 200_000,
	},
	Setup: func(c *kernel.Context, config ToolConfig) (err error) {
		t := &tools{c, config, web.Service.Get(c)}
		register := func(c *kernel.Context, d *tool.Definition, works func() bool) {
			d.Offered = offeredOnce(works)
			_, failed := tool.Service.Get(c).Register(c, d)
			err = errors.Join(err, failed)
		}
		if config.Search {
			register(c, t.searchTool(), t.web.CanSearch)
		}
		if config.Fetch {
			// DeepSeek Harness has it off, so plugins bring their own.
			register(c.AsFallback(), t.fetchTool(), t.web.CanFetch)
		}
		return err
	},
})

type tools struct {
	c      *kernel.Context
	config ToolConfig
	web    web.Web
}

// offeredOnce asks once a turn whether a tool works, and keeps a yes for the session.
func offeredOnce(works func() bool) func(agent.Agent) bool {
	type answer struct {
		sync.Mutex
		turn *session.Event
		yes  bool
	}
	var answers session.Local[answer]
	return func(a agent.Agent) bool {
		if a == nil {
			return works()
		}
		last, turn := answers.Of(a.Session()), a.Session().Latest(string(session.TurnStart))
		last.Lock()
		yes, known := last.yes, last.yes || turn != nil && turn == last.turn
		last.Unlock()
		if !known {
			yes = works() // a provider may be in another language, so no lock is held
			last.Lock()
			last.turn, last.yes = turn, last.yes || yes
			last.Unlock()
		}
		return yes
	}
}

func (t *tools) checkOnline(ctx context.Context, call *tool.Call) error {
	sandbox, ok := machine.Sandbox.Lookup(t.c)
	if !ok {
		return nil
	}
	policy, err := sandbox.ForCall(ctx, call, machine.Escalation{})
	if err == nil && sandbox.Offline(policy) {
		return web.Errorf(codeBlocked, "the sandbox has the network cut (sandbox.network in settings.yaml)")
	}
	return err
}

func loggedCard[A any](_ A, shown tool.Shown) *tool.Card {
	var card *tool.Card
	_ = jsonx.Unmarshal(shown.Meta, &card) // a failed call has none
	if card != nil {
		card.Card = tool.WebCard
	}
	return card
}

type searchArguments struct {
	Queries []string `json:"queries"`
}

func (t *tools) searchTool() *tool.Definition {
	return tool.Define(tool.Spec[searchArguments, web.SearchResult]{
		Name: "web_search", Description: fmt.Sprintf("%s At most %d queries.", strings.TrimSpace(searchDescription), t.config.SearchMaxQueries),
		Run: t.search, Text: searchText, Parallel: true, Effects: tool.NoEffects, TimeoutMs: t.config.SearchTimeoutMs,
		CallCard: func(args searchArguments) *tool.Card {
			return &tool.Card{Card: tool.GenericCard, Kind: "search", Title: "Search the web: " + strings.Join(args.Queries, "; ")}
		},
		Meta: func(_ searchArguments, r web.SearchResult) any {
			return tool.Card{Card: tool.WebCard, Kind: "search", Sources: r.Sources, Answer: r.Content, Truncated: r.Truncated}
		},
		ResultCard: loggedCard[searchArguments],
	})
}

func (t *tools) search(ctx context.Context, call *tool.Call, args searchArguments) (web.SearchResult, error) {
	blank := func(query string) bool { return strings.TrimSpace(query) == "" }
	if len(args.Queries) == 0 || len(args.Queries) > t.config.SearchMaxQueries || slices.ContainsFunc(args.Queries, blank) {
		return web.SearchResult{}, tool.InvalidArgs("give 1 to %d queries, none of them blank", t.config.SearchMaxQueries)
	}
	if err := t.checkOnline(ctx, call); err != nil {
		return web.SearchResult{}, err
	}
	results := make([]web.SearchResult, len(args.Queries))
	group, ctx := errgroup.WithContext(ctx)
	for i, query := range args.Queries {
		if slices.Index(args.Queries, query) == i {
			group.Go(func() (err error) {
				results[i], err = t.web.Search(ctx, web.SearchRequest{Query: query, MaxResults: t.config.SearchMaxResults})
				return err
			})
		}
	}
	err := group.Wait()
	return interleave(results, t.config.SearchMaxResults), err
}

// interleave takes each result's best source, then each one's second, and no URL twice.
func interleave(results []web.SearchResult, limit int) (all web.SearchResult) {
	for rank := range limit {
		for _, r := range results {
			if rank == 0 {
				all.Content, all.Truncated = strings.TrimSpace(all.Content+"\n\n"+r.Content), all.Truncated || r.Truncated
			}
			if rank < len(r.Sources) {
				all.Sources = appendNew(all.Sources, r.Sources[rank])
			}
		}
	}
	if len(all.Sources) > limit {
		all.Sources, all.Truncated = all.Sources[:limit], true
	}
	return all
}

func appendNew(sources []tool.WebSource, source tool.WebSource) []tool.WebSource {
	if slices.ContainsFunc(sources, func(s tool.WebSource) bool { return s.URL == source.URL }) {
		return sources
	}
	return append(sources, source)
}

func searchText(_ searchArguments, r web.SearchResult) string {
	lines := []string{r.Content}
	for _, s := range r.Sources {
		line := fmt.Sprintf("- [%s](%s) %s %s", cmp.Or(s.Title, s.URL), s.URL, s.PublishedAt, s.Snippet)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return cmp.Or(strings.TrimSpace(strings.Join(lines, "\n")), "Nothing was found.")
}

func (t *tools) fetchTool() *tool.Definition {
	return tool.Define(tool.Spec[web.FetchRequest, web.FetchResult]{
		Name: "web_fetch", Description: fetchDescription,
		Run: t.fetch, Text: t.fetchText, Parallel: true, Effects: tool.NoEffects, TimeoutMs: t.config.FetchTimeoutMs,
		CallCard: func(args web.FetchRequest) *tool.Card {
			return &tool.Card{Card: tool.GenericCard, Kind: "fetch", Title: "Fetch " + args.URL}
		},
		Meta: func(_ web.FetchRequest, r web.FetchResult) any {
			return tool.Card{Card: tool.WebCard, Kind: "fetch", URL: r.URL, StatusCode: r.StatusCode, Truncated: r.Truncated}
		},
		ResultCard: loggedCard[web.FetchRequest],
	})
}

func (t *tools) fetch(ctx context.Context, call *tool.Call, request web.FetchRequest) (web.FetchResult, error) {
	if err := t.checkOnline(ctx, call); err != nil {
		return web.FetchResult{}, err
	}
	return t.web.Fetch(ctx, request)
}

func (t *tools) fetchText(_ web.FetchRequest, r web.FetchResult) string {
	text := r.Body.Content
	if r.Body.Kind == web.HTML {
		text = markdown(text, r.URL)
	}
	text, clipped := textfile.Clip(text, t.config.FetchMaxOutputChars)
	if clipped || r.Truncated {
		text += "\n\n[the rest is cut off]"
	}
	return fmt.Sprintf("%s (HTTP %d)\n\n%s", r.URL, r.StatusCode, text)
}
