package shellscan

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestWordsHaveAKnownStartAndEnd(t *testing.T) {
	for text, want := range map[string]Word{
		`a'b'"c"\*`:    {Text: "abc*", Known: true, Literal: true},
		`a[b`:          {Text: "a[b", Known: true, Literal: true},
		`a[b]`:         {Text: "a[b]", Known: true, Literal: true, Glob: true},
		`$HOME/x`:      {Text: "~/x", Known: true},
		`"a${x}b$y/"c`: {Text: "a", Suffix: "/c"},
	} {
		if commands, err := Scan("echo " + text); err != nil || commands[0].Words[1] != want {
			t.Errorf("%s: got %+v, %v", text, commands, err)
		}
	}
}

func TestMemoryGrowsWithTheScript(t *testing.T) {
	const parts = 20_000
	for start, part := range map[string]string{"eval": " word", "echo ": "a'b'", "echo $x": "a'b'", "sh": " -eu"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Scan(start + strings.Repeat(part, parts))
		runtime.ReadMemStats(&after)
		if each := (after.TotalAlloc - before.TotalAlloc) / parts; err != nil || each > 5000 {
			t.Errorf("%q and many of %q: %d bytes for each, %v", start, part, each, err)
		}
	}
}

func TestVariablesPastTheLimitAreUnknown(t *testing.T) {
	var script strings.Builder
	for i := range 2 * maxVariables {
		fmt.Fprintf(&script, "v%d=x\n", i)
	}
	commands, err := Scan(script.String() + fmt.Sprintf("echo $v0 $v%d", maxVariables))
	if err != nil {
		t.Fatal(err)
	}
	if words := commands[len(commands)-1].Words; words[1].Text != "x" || words[2].Known {
		t.Errorf("got %+v", words)
	}
}
