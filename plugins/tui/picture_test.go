//go:build unix

package tui_test

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/dsh/dsh/dshtest"
)

var picture = flag.String("picture", "", "save the screen of TestWorkingSession as this SVG `file`")

func TestWorkingSession(t *testing.T) {
	dshtest.Require(t, "python3")
	w := world(t)
	w.Workspace = w.UserHome + "/cache"
	w.Write("cache.py", "import time\n\n\ndef get(entries, key):\n    entry = entries.get(key)\n    if not entry or entry.created > entry.deadline:\n        return None\n    return entry.value\n")
	w.Write("test_cache.py", `import unittest, types, cache
class Cache(unittest.TestCase):
    def test_expiry(self):
        self.assertIsNone(cache.get({1: types.SimpleNamespace(created=0, deadline=1, value=2)}, 1))
`)
	step := func(call dshtest.ToolCall, parts ...dshtest.Reply) dshtest.Reply {
		usage := dshtest.Args{"prompt_tokens": 41_000, "prompt_cache_hit_tokens": 38_400, "completion_tokens": 180}
		return dshtest.Stream(append(parts, dshtest.Calling(call), dshtest.FinishWith("tool_calls", usage))...)
	}
	w.Model.Script(
		step(dshtest.ToolCall{Name: "read", Args: dshtest.Args{"file_path": "cache.py"}}, dshtest.Think("An entry outlives its deadline, so the check in get is the suspect.")),
		step(dshtest.ToolCall{Name: "edit", Args: dshtest.Args{"file_path": "cache.py", "old_string": "entry.created", "new_string": "time.time()"}},
			dshtest.Text("`get` compares the deadline with the **creation** time, not the clock.")),
		step(dshtest.ToolCall{Name: "bash", Args: dshtest.Args{"command": "python3 -m unittest -v 2>&1 | grep -e ok -e OK", "description": "Run the tests"}}),
		dshtest.Stream(dshtest.Text("Fixed, and the test passes. An entry now ends when:\n\n```python\ntime.time() > entry.deadline  # was entry.created\n```"), dshtest.Finish("stop")))
	term := open(t, w)
	term.resize(84, 31)
	term.ask("cache entries never expire; find out why and fix it", "# was entry.created")
	term.press("now add a test for @te")
	term.see("~/cache", "+     if not entry or time.time()", "    OK", "› test_cache.py")
	term.press("\t")
	term.see("@test_cache.py", "context ")
	if *picture != "" {
		check(t, os.WriteFile(*picture, []byte(term.svg()), 0o644))
	}
}

func (term *terminal) svg() string {
	const cell, line, margin = 9, 20, 18
	term.mu.Lock()
	defer term.mu.Unlock()
	e := term.emulator
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="Menlo,'DejaVu Sans Mono',Consolas,monospace" font-size="15">`+"\n",
		e.Width()*cell+2*margin, e.Height()*line+margin)
	out.WriteString(`<rect width="100%" height="100%" rx="8" fill="#16181d"/>` + "\n")
	for y := range e.Height() {
		for x := 0; x < e.Width(); x++ {
			first, text := x, e.CellAt(x, y).Content
			style := e.CellAt(x, y).Style
			for ; text != " " && x+1 < e.Width() && e.CellAt(x+1, y).Content != " " && e.CellAt(x+1, y).Style.Equal(&style); x++ {
				text += e.CellAt(x+1, y).Content
			}
			if text != " " {
				fmt.Fprintf(&out, `<text x="%d" y="%d"%s>%s</text>`, margin+first*cell, margin+y*line, svgStyle(style), html.EscapeString(text))
			}
		}
		out.WriteString("\n")
	}
	at := e.CursorPosition()
	fmt.Fprintf(&out, `<rect x="%d" y="%d" width="%d" height="18" fill="#d7dae0"/></svg>`+"\n", margin+at.X*cell, margin+at.Y*line-14, cell)
	return out.String()
}

func svgStyle(style uv.Style) string {
	colour, _ := style.Fg.(ansi.BasicColor)
	palette := map[ansi.BasicColor]string{1: "#f0717a", 2: "#8fcf7c", 3: "#e5c07b", 4: "#6cb2f5", 5: "#c98ae8", 6: "#56c2d0"}
	text := ` fill="` + cmp.Or(palette[colour], "#d7dae0") + `"`
	for i, attribute := range []string{` font-weight="bold"`, ` opacity=".6"`, ` font-style="italic"`} {
		if style.Attrs&[]uint8{uv.AttrBold, uv.AttrFaint, uv.AttrItalic}[i] != 0 {
			text += attribute
		}
	}
	return text
}
