package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// essential are the rows that leave no way to do a task, with what the user is told.
var essential = map[string]string{
	"agent-loop":          "agentLoop",
	"agent-default-model": "model",
	"llm-deepseek":        "deepseek-official",
}

func TestEachRowCanBeDisabled(t *testing.T) {
	dump := plain(t).Run("--profile", "headless", "--dump-config").Stdout()
	ids := regexp.MustCompile(`(?m)^- id: (\S+)`).FindAllStringSubmatch(dump, -1)
	if len(ids) < 50 {
		t.Fatalf("found only %d rows", len(ids))
	}
	waiting := regexp.MustCompile(`row (\S+).* waits for service.*?(?:\(likewise (.+?)(?:, \d+ more\)|\)| \(.*))?\n`)
	for _, match := range ids {
		id := match[1]
		if strings.HasPrefix(id, "headless-") {
			continue
		}
		t.Run(id, func(t *testing.T) {
			w := plain(t)
			// A row whose service is gone is named; with those off too, the task runs.
			off := []string{id}
			for {
				w.Disable(off...)
				run := w.Attempt(dshtest.Call("read", dshtest.Args{"file_path": "missing"}))
				off = nil
				for _, row := range waiting.FindAllStringSubmatch(run.Stderr(), -1) {
					off = append(append(off, row[1]), strings.Fields(strings.ReplaceAll(row[2], ",", ""))...)
				}
				reason, needed := essential[id]
				switch {
				case slices.Contains(off, "headless-runner"):
					return
				case len(off) > 0:
					continue
				case needed && run.ExitCode() == 1:
					dshtest.Contains(t, run.Stderr(), reason)
				case run.ExitCode() != 0 && !strings.Contains(run.Stderr(), "agentLoop"):
					t.Fatal(run)
				}
				return
			}
		})
	}
}

func TestTheFirstRequestIsSmallAndItsToolsAreDescribed(t *testing.T) {
	request := plain(t).Task().Last()
	if len(request.Body) > 16_000 {
		t.Errorf("the first request has %d bytes", len(request.Body))
	}
	for _, offered := range request.Tools {
		if offered.Description == "" {
			t.Errorf("%s has no description", offered.Name)
		}
	}
	t.Logf("%d bytes, %d tools", len(request.Body), len(request.Tools))
}

func TestTheFeatureMapNamesRealRowsAndEvents(t *testing.T) {
	w := plain(t)
	docs, err := filepath.Abs("../docs")
	if err != nil {
		t.Fatal(err)
	}
	dump, reference := w.Run("--profile", "headless", "--dump-config").Stdout(), w.Read(filepath.Join(docs, "reference.md"))
	name := regexp.MustCompile("[ ]`([^`]+)`") // an unmounted row's follows an asterisk
	for line := range strings.Lines(w.Read(filepath.Join(docs, "features.md"))) {
		if cells := strings.Split(line, "|"); len(cells) > 3 {
			for _, row := range name.FindAllStringSubmatch(cells[2], -1) {
				dshtest.Contains(t, dump, "- id: "+row[1]+"\n")
			}
			for _, event := range name.FindAllStringSubmatch(cells[3], -1) {
				dshtest.Contains(t, reference, event[1])
			}
		}
	}
}
