package compact

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/tokens"
)

//go:embed summary.md
var instructions string

// mostParts bounds the requests for one summary, and so its time and cost.
const mostParts = 32

// summarizer reads a record in parts that fit the window, carrying its notes from one to the next.
type summarizer struct {
	job    *job
	model  llm.Selection
	window int
	// refused is set once the provider has made window smaller.
	refused bool
}

func (j *job) summarizer(ctx context.Context) *summarizer {
	w := &summarizer{job: j, model: llm.Selection{Provider: j.model.Provider, Model: j.model.Model}, window: cmp.Or(j.window, j.room())}
	if j.rules.provider != "" {
		w.model.Provider, w.model.Model = j.rules.provider, j.rules.model
	}
	info, _ := j.models.ResolveModelInfo(ctx, w.model.Provider, w.model.Model) // the request will fail with the same error
	if j.rules.provider != "" {
		w.window = cmp.Or(windowOf(info), assumedWindow)
	}
	// Thinking would use up the output limit that the notes need.
	if info.Reasoning != nil && slices.ContainsFunc(info.Reasoning.Efforts, func(e llm.Effort) bool { return e.ID == "off" }) {
		w.model.ReasoningEffort = "off"
	}
	return w
}

func (w *summarizer) summarize(ctx context.Context, record string) (notes string, err error) {
	for parts := 0; record != ""; {
		output := min(w.job.rules.maxTokens, w.window/8, w.job.summaryRoom())
		lead := w.lead(tokens.Clip(notes, w.window/6))
		// A quarter of the window is kept for the estimate's error.
		room := w.window*3/4 - output - tokens.Text(instructions) - tokens.Text(lead) - 8*tokens.Overhead
		if room < w.window/10 || room < 1 {
			return "", errors.Join(fmt.Errorf("a window of %d tokens is too small to write a summary in", w.window), err)
		}
		part := tokens.Head(record, room)
		if parts == mostParts-1 {
			part = tokens.Clip(record, room)
		}
		var written string
		if written, err = w.ask(ctx, lead+part+"\n</record>", output); err != nil {
			if !w.narrow(llm.FailureOf(err), tokens.Text(lead)+tokens.Text(part)+tokens.Text(instructions)+output) {
				return "", err
			}
			continue
		}
		if notes, parts = written, parts+1; parts == mostParts {
			break
		}
		// What is too long for the remaining parts loses its oldest end, as the newest matters most.
		rest := record[len(part):]
		if record = tokens.Tail(rest, room*(mostParts-parts)); len(record) < len(rest) {
			record = "[… a stretch of the conversation is left out …]\n" + record
		}
	}
	if notes == "" {
		return "", errors.New("there is nothing to summarize")
	}
	return notes, nil
}

// narrow lowers the window after a request of this size was refused for its length.
func (w *summarizer) narrow(failure *llm.Failure, size int) bool {
	if failure.Code != llm.CodeContextExceeded {
		return false
	}
	if named := namedWindow(failure.Message); named > 0 && named < w.window {
		w.window = named
	} else {
		w.window = min(w.window, size) * 2 / 3
	}
	w.refused = true
	return true
}

func (w *summarizer) lead(notes string) string {
	var lead strings.Builder
	if w.job.focus != "" {
		fmt.Fprintf(&lead, "The user wants the notes to dwell on: %s\n\n", tokens.Clip(w.job.focus, w.window/20))
	}
	if notes != "" {
		fmt.Fprintf(&lead, "<notes-so-far>\n%s\n</notes-so-far>\n\n", notes)
	}
	return lead.String() + "<record>\n"
}

// ask makes one request, and a second if the fault may pass by itself.
func (w *summarizer) ask(ctx context.Context, text string, output int) (string, error) {
	request := &llm.Request{
		CallConfig: llm.CallConfig{Selection: w.model, MaxTokens: output}, System: instructions,
		Messages: []*llm.Message{llm.UserText(text)}, SessionID: w.job.s.ID(), Purpose: "compaction",
	}
	passing := []string{llm.CodeServer, llm.CodeTransport, llm.CodeStreamClosed, llm.CodeEmptyResponse}
	for again := true; ; again = false {
		reply := llm.Collect(w.job.models.Stream(ctx, request))
		usage.Count(w.job.c, w.job.s, request, reply)
		notes, failure := strings.TrimSpace(llm.TextOf(reply.Blocks())), reply.Reason().Failure
		switch {
		case failure == nil && notes != "":
			return notes, nil
		case failure == nil:
			return "", llm.Fail(llm.CodeEmptyResponse, "the model wrote no summary")
		case !again || failure.RetryAfterMs > 0 || !slices.Contains(passing, failure.Code):
			return "", failure
		}
	}
}
