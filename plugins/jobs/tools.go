package jobs

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	//go:embed output.md
	outputDescription string
	//go:embed list.md
	listDescription string
	//go:embed kill.md
	killDescription string
)

// ToolConfig is the config of the row tool-jobs.
type ToolConfig struct {
	WaitTimeoutMs    float64 `json:"waitTimeoutMs"`
	MaxWaitTimeoutMs float64 `json:"maxWaitTimeoutMs"`
	// CompletionDelivery is wakeup, or quiet to leave an idle agent alone.
	CompletionDelivery  string `json:"completionDelivery"`
	MaxConsecutiveWakes int    `json:"maxConsecutiveWakes"`
}

// Validate checks the bounds and the kind of delivery.
func (c ToolConfig) Validate() error {
	switch {
	case c.WaitTimeoutMs <= 0 || c.MaxWaitTimeoutMs <= 0 || c.MaxConsecutiveWakes < 0:
		return errors.New("waitTimeoutMs, maxWaitTimeoutMs and maxConsecutiveWakes must be positive")
	case c.CompletionDelivery != "wakeup" && c.CompletionDelivery != "quiet":
		return fmt.Errorf("completionDelivery is wakeup or quiet, not %q", c.CompletionDelivery)
	}
	return nil
}

// Tools is the row tool-jobs.
var Tools = kernel.Define(kernel.Spec[ToolConfig]{
	Name:     "@deepseek-ai/dsh-tool-jobs",
	Needs:    []kernel.Dep{tool.Service, jobs.Service},
	Defaults: ToolConfig{WaitTimeoutMs: 30_000, MaxWaitTimeoutMs: 600_000, CompletionDelivery: "wakeup", MaxConsecutiveWakes: 3},
	Setup: func(c *kernel.Context, config ToolConfig) error {
		t := &controller{config: config, jobs: jobs.Service.Get(c)}
		for _, definition := range []*tool.Definition{t.outputTool(), t.listTool(), t.killTool()} {
			if _, err := tool.Service.Get(c).Register(c, definition); err != nil {
				return err
			}
		}
		_, err := t.jobs.AttachController(c, "tool-jobs")
		return errors.Join(err, t.listen(c))
	},
})

type outputArgs struct {
	ID        string  `json:"job_id"`
	Wait      bool    `json:"wait,omitzero" jsonschema:"Wait until it ends."`
	TimeoutMs float64 `json:"timeout_ms,omitzero" jsonschema:"Longest wait; default 30000."`
}

type outputValue struct {
	Text string       `json:"text"`
	Job  jobs.Summary `json:"job"`
}

func (t *controller) outputTool() *tool.Definition {
	return tool.Define(tool.Spec[outputArgs, outputValue]{
		Name: "job_output", Description: outputDescription, Effects: tool.NoEffects, Parallel: true,
		Run: t.output,
		Text: func(_ outputArgs, v outputValue) string {
			return strings.TrimSuffix(cmp.Or(v.Text, "(no new output)"), "\n") + "\n" + statusLine(v.Job)
		},
		CallCard: func(args outputArgs) *tool.Card { return card("Read job " + args.ID) },
	})
}

func (t *controller) output(ctx context.Context, call *tool.Call, args outputArgs) (outputValue, error) {
	if args.Wait {
		wait := min(cmp.Or(args.TimeoutMs, t.config.WaitTimeoutMs), t.config.MaxWaitTimeoutMs)
		if _, err := t.jobs.Wait(ctx, args.ID, wait, call.Agent); err != nil {
			return outputValue{}, err
		}
	}
	read, err := t.jobs.Read(args.ID, call.Agent)
	job := read.Snapshot
	if job.OutputLimitBytes > 0 {
		read.Text = shorten(read.Text, max(0, job.OutputLimitBytes-len(statusLine(job.Summary))-1))
	}
	if job.Status.Ended() {
		t.withdrawNotice(call.Agent, job.ID)
	}
	return outputValue{read.Text, job.Summary}, err
}

func (t *controller) listTool() *tool.Definition {
	return tool.Define(tool.Spec[struct{}, []jobs.Summary]{
		Name: "job_list", Description: listDescription, Effects: tool.NoEffects, Parallel: true,
		Run: func(_ context.Context, call *tool.Call, _ struct{}) ([]jobs.Summary, error) {
			return summaries(t.jobs.List(call.Agent)), nil
		},
		Text:     func(_ struct{}, list []jobs.Summary) string { return table(list) },
		CallCard: func(struct{}) *tool.Card { return card("List jobs") },
	})
}

type killArgs struct {
	ID     string `json:"job_id"`
	Reason string `json:"reason,omitzero"`
}

type killValue struct {
	Outcome string       `json:"outcome" enum:"cancellation-requested,already-finished"`
	Job     jobs.Summary `json:"job"`
}

func (t *controller) killTool() *tool.Definition {
	return tool.Define(tool.Spec[killArgs, killValue]{
		Name: "job_kill", Description: killDescription, Effects: tool.NoEffects,
		Run: func(_ context.Context, call *tool.Call, args killArgs) (killValue, error) {
			outcome, err := t.jobs.Kill(args.ID, call.Agent, args.Reason)
			if err != nil {
				return killValue{}, err
			}
			if outcome == jobs.Requested {
				outcome = "cancellation-requested"
			}
			t.withdrawNotice(call.Agent, args.ID)
			job, err := t.jobs.Get(args.ID, call.Agent)
			return killValue{outcome, job.Summary}, err
		},
		Text: func(_ killArgs, v killValue) string {
			if v.Outcome == jobs.AlreadyFinished {
				return "Job " + v.Job.ID + " had already finished. " + statusLine(v.Job)
			}
			return "Cancellation of job " + v.Job.ID + " was requested."
		},
		CallCard: func(args killArgs) *tool.Card { return card("Kill job " + args.ID) },
	})
}

func card(title string) *tool.Card { return &tool.Card{Card: tool.GenericCard, Title: title} }

func statusLine(job jobs.Summary) string {
	if job.Detail == "" {
		return fmt.Sprintf("[status: %s]", job.Status)
	}
	return fmt.Sprintf("[status: %s, %s]", job.Status, job.Detail)
}

func summaries(list []jobs.Snapshot) []jobs.Summary {
	out := make([]jobs.Summary, len(list))
	for i, job := range list {
		out[i] = job.Summary
	}
	return out
}

func table(list []jobs.Summary) string {
	lines := make([]string, len(list))
	for i, job := range list {
		lines[i] = job.ID + " " + statusLine(job) + " " + job.Label
	}
	return cmp.Or(strings.Join(lines, "\n"), "(no background jobs)")
}
