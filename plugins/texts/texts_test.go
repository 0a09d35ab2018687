package texts_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/sessiontext"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/jsonx"
)

func search(t *testing.T, w *dshtest.World, args ...string) (results sessiontext.Results) {
	t.Helper()
	run := w.Run(append([]string{"sessions", "search", "--json"}, args...)...)
	if err := jsonx.Unmarshal([]byte(run.Stdout()), &results); err != nil {
		t.Fatal(err, run)
	}
	return results
}

func TestSearch(t *testing.T) {
	t.Parallel()
	for _, compression := range []string{"zstd", "none"} {
		w := dshtest.New(t)
		w.Configure("session-persistence-jsonl", dshtest.Args{"compression": compression})
		w.WriteHome("cordis.patch.yml", "- id: session-persistence-jsonl\n  config: {compression: "+compression+"}\n")
		w.Write("notes.txt", "a Heron in the 芦苇\n")
		w.Prompt = "Look at İİ Ärger"
		long := strings.Repeat("a long reply ", 60_000)
		w.Task(dshtest.Call("read", `{"file_path":"notes.txt","why":"\u9e6d"}`), dshtest.Bash(`echo "a\b" >/dev/null`), dshtest.Say(long+"\nits end"))
		w.Prompt = "Second"
		w.Task(dshtest.Say("another heron \x1b[31m"))

		for text, want := range map[string]string{
			"äRGER": "user Ärger", "芦苇": "tool 芦苇", "鹭": "tool 鹭", `"a\b" >`: `tool "a\b" >`, "its end": "assistant its end",
		} {
			found := search(t, w, text).Sessions
			if len(found) != 1 || found[0].Matches[0].Role+" "+found[0].Matches[0].Text != want {
				t.Errorf("%s: %q found %+v", compression, text, found)
			}
		}
		if all := search(t, w, "HERON"); len(all.Sessions) != 2 || all.More || all.Sessions[0].Title != "Second" {
			t.Errorf("found %+v", all)
		}
		if first := search(t, w, "heron", "--limit", "1"); len(first.Sessions) != 1 || !first.More {
			t.Errorf("found %+v", first)
		}
		out := w.Run("sessions", "search", "heron").Stdout()
		dshtest.Contains(t, out, "another heron", "a Heron in the")
		dshtest.Lacks(t, out, "\x1b")
		if run := w.Run("sessions", "search", "toolCallId"); run.ExitCode() != 1 {
			t.Error("the log's own keys were searched", run)
		}
	}
}

func TestExport(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Prompt = "</title><b>bold</b>"
	w.Write("page.txt", "```\n</pre><script>alert(1)</script>\n")
	w.Task(dshtest.Call("read", dshtest.Args{"file_path": "page.txt"}), dshtest.Say("<img src=x> \x1b[2J\n```go\nopen"))
	id := search(t, w, "bold").Sessions[0].ID

	w.Run("sessions", "export", id, "-o", "out.html")
	dshtest.Contains(t, w.Read("out.html"), "default-src 'none'", "&lt;script&gt;alert(1)", "&lt;img src=x&gt;", "file_path: page.txt")
	dshtest.Lacks(t, w.Read("out.html"), "<script", "<img", "<b>bold", "\x1b")
	dshtest.Contains(t, w.Run("sessions", "export", id).Stdout(), "## Turn 1", "\n````\n", "```go\nopen\n```\n")

	if run := w.Run("sessions", "export", id, "-o", "page.txt"); run.ExitCode() == 0 || !strings.HasPrefix(w.Read("page.txt"), "```") {
		t.Error("a file was overwritten", run)
	}
	dshtest.Contains(t, w.Run("sessions", "export", id, "--format", "pdf").Stderr(), "markdown and html")
	dshtest.Contains(t, w.Run("run", "--continue", "/export html").Stdout(), id+".html")
	dshtest.Contains(t, w.Read(id+".html"), "<h2>Turn 1</h2>")
}

func TestExportedRepliesAreRendered(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Task(dshtest.Call("todo_write", `{"todos":[{"content":"\u9e6d","status":"completed"}]}`), dshtest.Say(
		"# Plan\n\n**注意：**用 `a<b` <i>x</i> &#27; [go](javascript:x) ![p](http://a.test/p)\n\n3. one\n\n|a|b|\n|-|-:|\n|*c*|<hr>|\n\n```\n</pre>\n```"))
	w.Run("run", "--continue", "/export out.html")
	dshtest.Contains(t, w.Read("out.html"), "鹭", "<h3>Plan</h3>", "<strong>注意：</strong>用 <code>a&lt;b</code> &lt;i&gt;", `<ol start="3"><li>`,
		`<td><em>c</em></td><td class="right">&lt;hr&gt;</td>`, "<pre>\n&lt;/pre&gt;</pre>")
	dshtest.Lacks(t, w.Read("out.html"), "href", "src=", "\x1b")
}

func TestExportExpandsTheHome(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Task(dshtest.Say("A heron."))
	w.Run("run", "--continue", "/export ~/talk.md")
	dshtest.Contains(t, w.Read(filepath.Join(w.UserHome, "talk.md")), "A heron.")
}
