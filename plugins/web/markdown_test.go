package web

import "testing"

func TestFormattingKeepsItsMeaning(t *testing.T) {
	for page, want := range map[string]string{
		`<p><B class=x>bold</B> <strong>too</strong><br><code>a &lt;b&gt; c</code>`: "**bold** **too**  \n`a <b> c`",
		`<a href=/1>one <a href=/2 title="<a b>">two</a>`:                           `[one](https://example.com/1) [two](https://example.com/2 "<a b>")`,
		`<pre><code class="language-go">if a < b {}</code></pre>`:                   "```go\nif a < b {}\n```",
	} {
		if got := markdown(page, "https://example.com/"); got != want {
			t.Errorf("%s gave %q", page, got)
		}
	}
}
