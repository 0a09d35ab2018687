package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func fetch(address string) dshtest.Reply { return dshtest.Call("web_fetch", args{"url": address}) }

func TestPagesBecomeText(t *testing.T) {
	t.Parallel()
	pages := []struct{ kind, body, want string }{
		{"text/html", `<script>UNSEEN</script><h1>Title</h1><a href="b">link</a><img src="data:UNSEEN">`, "# Title\n\n[link](SITE/b)"},
		{"text/html", `<table><tr><th>a<th>b<tr><td>1<td>2</table>`, "| 1 | 2 |"},
		{"text/html; charset=gbk", "<p>\xc4\xe3\xba\xc3", "你好"},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"application/json", strings.Repeat(" ", 2000) + `"<b>é</b>"`, `"<b>é</b>"`},
		{"text/html", "<script>" + strings.Repeat("UNSEEN", 50_000) + "</script><p>late", "late"},
		{"text/html", strings.Repeat("<div>", 2000) + "deep", "deep"},
		{"image/png", "\x89PNG\r\n\x1a\n\x00", "is image/png, not text"},
	}
	mux := http.NewServeMux()
	site := serve(t, mux.ServeHTTP)
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, "more and more\n")
		}
	})
	var calls []dshtest.Reply
	var wants []string
	for i, page := range pages {
		mux.HandleFunc(fmt.Sprint("/", i), func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", page.kind)
			_, _ = io.WriteString(w, page.body)
		})
		calls, wants = append(calls, fetch(fmt.Sprint(site.URL, "/", i))), append(wants, strings.ReplaceAll(page.want, "SITE", site.URL))
	}
	calls = append(calls, fetch(site.URL+"/none"), fetch(site.URL+"/loop"), fetch(site.URL+"/endless"), fetch("file:///x"))
	wants = append(wants, "(HTTP 404)", "more than 5 times", "cut off", "does not start with")

	w := dshtest.New(t)
	w.Insert("mine", "@deepseek-ai/dsh-web-fetch-http", args{"config": args{"allow": []string{"127.0.0.0/8"}}})
	for i, result := range w.Task(calls...).Results() {
		dshtest.Contains(t, result, wants[i])
		dshtest.Lacks(t, result, "UNSEEN")
	}
}

func TestLocalAddressesAreRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	private := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	allowed := serve(t, http.RedirectHandler(private.URL, http.StatusFound).ServeHTTP)
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "web-fetch-http: {allow: ['"+allowed.Listener.Addr().String()+"']}")
	as := func(host string) dshtest.Reply { return fetch(strings.Replace(private.URL, "127.0.0.1", host, 1)) }
	for _, result := range w.Task(as("127.0.0.1"), as("localhost"), as("[::ffff:127.0.0.1]"), fetch(allowed.URL)).Results() {
		dshtest.Contains(t, result, "is a loopback, private or link-local address")
	}
	w.WriteHome("settings.yaml", "web-fetch-http: {allow: [127.0.0.1]}\nsandbox: {network: false}")
	dshtest.Contains(t, w.Task(fetch(private.URL)).Results()[0], "the network cut")
	if reached.Load() {
		t.Error("the server was reached")
	}
}

func TestAStalledPageTimesOut(t *testing.T) {
	t.Parallel()
	site := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	w := dshtest.New(t)
	w.Configure("web-fetch-http", args{"allow": []string{"127.0.0.1"}, "timeoutMs": 50})
	dshtest.Contains(t, w.Task(fetch(site.URL)).Results()[0], "within 50ms")
}

func TestSearchIsOfferedOnlyWithAKeyMeantForIt(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	if last := w.Task().Last(); last.Tool("web_search") != nil || last.Tool("web_fetch") == nil {
		t.Errorf("with a relay's key the tools are %v", last.ToolNames())
	}
	w.WriteHome("settings.yaml", "web-search-deepseek: {apiKey: a-key-of-its-own}")
	if w.Task().Last().Tool("web_search") == nil {
		t.Error("with its own key, web_search is missing")
	}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	engine := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, query, _ := strings.Cut(string(body), "for: ")
		switch {
		case r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != dshtest.APIKey || !strings.Contains(string(body), `"web_search_20250305"`):
			t.Errorf("unexpected request for %s: %s", r.URL, body)
		case query[0] == 'r':
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case query[0] == 'k':
			http.Error(w, "bad key "+dshtest.APIKey, http.StatusUnauthorized)
		default:
			_, _ = fmt.Fprintf(w, `{"content": [
				{"type": "web_search_tool_result", "content": [{"url": "%c1", "title": "T", "page_age": null}, {"url": "both"}]},
				{"type": "text", "citations": [{"url": "both", "cited_text": "quoted"}]}]}`, query[0])
		}
	})
	w := dshtest.New(t)
	w.Env["DEEPSEEK_SEARCH_BASE_URL"] = engine.URL + "/v1/"
	search := func(queries ...string) dshtest.Reply { return dshtest.Call("web_search", args{"queries": queries}) }
	results := w.Task(search("a", "b"), search("r"), search("a", "k"), search(" ")).Results()
	for i, want := range []string{"- [T](a1)\n- [T](b1)\n- [both](both) quoted", "307", "401 Unauthorized bad key ...", "1 to 4 queries"} {
		dshtest.Contains(t, results[i], want)
	}
}

func TestASmallPageStaysSmall(t *testing.T) {
	for _, page := range []string{
		"<table><tr><td colspan=999999999 rowspan=999999999>x",
		"<table><tr>" + strings.Repeat("<td>x", 3000) + strings.Repeat("<tr><td>x", 3000),
		strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>x", 3000),
		strings.Repeat("<ul><li>", 200) + strings.Repeat("<p>x", 3000),
	} {
		if text := markdown(page, "https://example.com/"); len(text) > 20*len(page) || !strings.Contains(text, "x") {
			t.Errorf("%.40s: %d bytes became %d", page, len(page), len(text))
		}
	}
}

func BenchmarkMarkdown(b *testing.B) {
	for name, part := range map[string]string{
		"prose": `<h2>Head</h2><p>Some <b>bold</b> text and <a href="/x">a link</a>.</p><ul><li>one<li>two</ul>`,
		"table": `<tr><td>cell<td>another`,
	} {
		for _, size := range []int{100_000, 5_000_000} {
			page := map[string]string{"table": "<table>"}[name] + strings.Repeat(part, size/len(part))
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				for b.Loop() {
					markdown(page, "https://example.com/")
				}
			})
		}
	}
}
