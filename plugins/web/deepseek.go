package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/web"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/keyuse"
	"github.com/dsh/dsh/kernel"
)

const (
	deepSeekHost   = "api.deepseek.com"
	maxSearchBytes = 16 << 20
)

// DeepSeekConfig is the config of the row web-search-deepseek, and its section of the settings.
type DeepSeekConfig struct {
	keyuse.Use
	Model      string `json:"model"`
	APIVersion string `json:"apiVersion"`
	MaxTokens  int    `json:"maxTokens"`
	MaxUses    int    `json:"maxUses"`
}

// Validate refuses limits that are not positive.
func (c DeepSeekConfig) Validate() error {
	if min(c.MaxTokens, c.MaxUses) <= 0 {
		return errors.New("maxTokens and maxUses must be positive")
	}
	return nil
}

// DeepSeekSearch is the row web-search-deepseek.
var DeepSeekSearch = kernel.Define(kernel.Spec[DeepSeekConfig]{
	Name:  "@deepseek-ai/dsh-web-search-deepseek",
	Needs: []kernel.Dep{web.Service},
	Defaults: DeepSeekConfig{
		Use: keyuse.Use{APIKeyEnv: keyuse.DeepSeekKey}, Model: "deepseek-flash", APIVersion: "2023-06-01", MaxTokens: 4096, MaxUses: 5,
	},
	Setup: func(c *kernel.Context, row DeepSeekConfig) error {
		config, err := settings.Bind(c, "web-search-deepseek", row)
		if err == nil {
			_, err = web.Service.Get(c).RegisterSearchProvider(c, &deepSeek{c, config})
		}
		return err
	},
})

func (*service) DeepSeekSearch(c *kernel.Context, given jsontext.Value) (web.SearchProvider, error) {
	config, err := kernel.DecodeConfig(DeepSeekSearch.Defaults.(DeepSeekConfig), given)
	if err != nil {
		return nil, err
	}
	return &deepSeek{c, func() *DeepSeekConfig { return &config }}, nil
}

type deepSeek struct {
	c      *kernel.Context
	config func() *DeepSeekConfig
}

func (*deepSeek) ID() string { return "deepseek-official" }
func (*deepSeek) isShipped() {}

func (d *deepSeek) Available() bool {
	_, key := d.route(d.c.Lifetime())
	return key != ""
}

// route gives no key if it would go to DeepSeek although the user's chat sends it to a relay.
func (d *deepSeek) route(ctx context.Context) (base, key string) {
	config := d.config()
	key = config.Key(ctx, d.c)
	if base = cmp.Or(config.BaseURL, os.Getenv("DEEPSEEK_SEARCH_BASE_URL")); base != "" {
		return strings.TrimRight(strings.TrimSpace(base), "/"), key
	}
	for _, chat := range keyuse.Chat(d.c) {
		if isRelay(chat.BaseURL) && key != "" && chat.Key(ctx, d.c) == key {
			return "", ""
		}
	}
	return "https://" + deepSeekHost + "/anthropic/v1", key
}

func isRelay(address string) bool {
	u, err := url.Parse(strings.TrimSpace(address))
	return address != "" && (err != nil || !strings.EqualFold(u.Hostname(), deepSeekHost))
}

func (d *deepSeek) Search(ctx context.Context, query web.SearchRequest) (web.SearchResult, error) {
	base, key := d.route(ctx)
	if key == "" {
		return web.SearchResult{}, web.Errorf("WEB_PROVIDER_CREDENTIAL_MISSING", "there is no key for DeepSeek's search")
	}
	data, err := d.post(ctx, base+"/messages", key, query.Query)
	if err != nil {
		return web.SearchResult{}, cmp.Or(context.Cause(ctx), web.Errorf(codeProvider, "the search failed: %s", cut.Head(strings.ReplaceAll(err.Error(), key, "..."), 500)))
	}
	return readSearch(data)
}

func (d *deepSeek) post(ctx context.Context, address, key, query string) ([]byte, error) {
	type object = map[string]any
	config := d.config()
	body := jsonx.Must(object{
		"model": config.Model, "max_tokens": config.MaxTokens,
		"messages": []object{{"role": "user", "content": []object{{"type": "text", "text": "Search the web for: " + query}}}},
		"tools":    []object{{"type": "web_search_20250305", "name": "web_search", "max_uses": config.MaxUses}},
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Anthropic-Version": {config.APIVersion},
		"X-Api-Key": {key}, "Authorization": {"Bearer " + key},
	}
	// A redirect would carry x-api-key to any host.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := bounded.All(response.Body, maxSearchBytes)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status + " " + string(data))
	}
	return data, err
}

// searchBlock is a block of a reply in the Messages format.
type searchBlock struct {
	Type string `json:"type"`
	// Content is a list of hits, or an error.
	Content   jsontext.Value `json:"content"`
	Citations []hit          `json:"citations"`
}

type hit struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Age   string `json:"page_age"`
	Cited string `json:"cited_text"`
}

func readSearch(data []byte) (result web.SearchResult, _ error) {
	var reply struct {
		Content []searchBlock `json:"content"`
	}
	if err := jsonx.Unmarshal(data, &reply); err != nil {
		return result, web.Errorf(codeProvider, "the search's reply cannot be read: %v", err)
	}
	snippets, searched, fault := map[string]string{}, false, "the model answered without searching"
	for _, block := range reply.Content {
		for _, citation := range block.Citations {
			snippets[citation.URL] = cmp.Or(snippets[citation.URL], citation.Cited)
		}
		if block.Type != "web_search_tool_result" {
			continue
		}
		var hits []hit
		if jsonx.Unmarshal(block.Content, &hits) != nil {
			fault = cut.Head(string(block.Content), 300)
			continue
		}
		searched = true
		for _, h := range hits {
			if h.URL != "" {
				result.Sources = appendNew(result.Sources, tool.WebSource{URL: h.URL, Title: h.Title, PublishedAt: h.Age})
			}
		}
	}
	if !searched {
		return result, web.Errorf(codeProvider, "the search failed: %s", fault)
	}
	for i, source := range result.Sources {
		result.Sources[i].Snippet = snippets[source.URL]
	}
	return result, nil
}
