// Package jobs is work that goes on after the call that started it. A producer
// owns the work; the registry owns its id, status and output. A job is private
// to its agent and ends with it.
package jobs

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// Service keeps the background jobs.
var Service = kernel.Key[Jobs]{Name: "jobs"}

// Jobs is the registry. A caller sees its own jobs and those without an owner.
type Jobs interface {
	// Start runs a job and returns its id, "<kind>-<n>". After a refusal nothing has run.
	Start(spec Start) (string, error)
	// List gives the caller's jobs, oldest first.
	List(caller agent.Agent) []Snapshot
	// Get describes a job.
	Get(id string, caller agent.Agent) (Snapshot, error)
	// Read returns the output that no earlier Read has. The final output of a
	// job that streams none is returned each time.
	Read(id string, caller agent.Agent) (Read, error)
	// Kill asks a job to stop, and answers [Requested] or [AlreadyFinished]. Its end is not announced.
	Kill(id string, caller agent.Agent, reason string) (string, error)
	// Wait returns when the job has ended or the time is up.
	Wait(ctx context.Context, id string, timeoutMs float64, caller agent.Agent) (Snapshot, error)

	// All gives every agent's jobs. Like Peek and Stop, it is for user interfaces.
	All() []Snapshot
	// Peek returns what is kept of a job's output from a byte offset on, and leaves it for Read.
	Peek(id string, offset int) (Excerpt, error)
	// Stop is Kill on the user's behalf: the owner is told.
	Stop(id string) (string, error)

	// OnJobDone hears once of the end of each job whose owner is in c's scope.
	OnJobDone(c *kernel.Context, listener func(job Snapshot, owner agent.Agent)) (kernel.Dispose, error)
	// OnJobsChanged hears when an owner's list changes. A nil owner stands for everyone.
	OnJobsChanged(c *kernel.Context, listener func(owner agent.Agent)) (kernel.Dispose, error)
	// AttachController says that agents in c's scope can read and stop jobs. Others can't start any.
	AttachController(c *kernel.Context, name string) (kernel.Dispose, error)
	// Serves reports whether a controller is attached for an agent.
	Serves(owner agent.Agent) bool
}

// The answers to a kill.
const (
	Requested       = "requested"
	AlreadyFinished = "already-finished"
)

// Status is how far a job has come.
type Status string

// The statuses. The last three are final.
const (
	Running   Status = "running"
	Stopping  Status = "stopping"
	Completed Status = "completed"
	Killed    Status = "killed"
	Failed    Status = "failed"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s == Completed || s == Killed || s == Failed }

// Start describes a job.
type Start struct {
	// Kind begins the job's id.
	Kind  string      `json:"kind"`
	Label string      `json:"label"`
	Owner agent.Agent `json:"owner,omitzero"`
	// OutputLimitBytes bounds each text that the model gets about the job.
	OutputLimitBytes int `json:"outputLimitBytes,omitzero"`
	// Awaited makes an unattended run wait for the job. Leave it off for work that may never end.
	Awaited bool `json:"awaited,omitzero"`
	// Run starts the work and returns at once. [Go] makes one from a function.
	Run func() (Hooks, error) `json:"run"`
}

// Hooks is the registry's hold on running work.
type Hooks struct {
	// Cancel asks the work to stop, without waiting. It may be called again.
	Cancel func(reason string) error `json:"cancel"`
	// Done returns when the work has let go of its resources. An error is a failure.
	//
	//dsh:property
	Done func(ctx context.Context) (Outcome, error) `json:"done"`
	// ReadOutput, if set, returns the output since its last call.
	ReadOutput func() string `json:"readOutput,omitzero"`
}

// Outcome is how a job ended.
type Outcome struct {
	// Status is Completed, Killed or Failed.
	Status Status `json:"status"`
	Detail string `json:"detail,omitzero"`
	// Output is the whole result. It replaces streamed output that has not been read.
	Output string `json:"output,omitzero"`
	// Closing, if set, ends the stream for an owner that has begun to read it, in place of Output.
	Closing *string `json:"closing,omitzero"`
}

// Summary is what the model is told of a job. Times are milliseconds since 1970.
type Summary struct {
	ID         string `json:"id"`
	Kind       string `json:"kind"`
	Label      string `json:"label"`
	Status     Status `json:"status"`
	Detail     string `json:"detail,omitzero"`
	StartedAt  int64  `json:"startedAt"`
	FinishedAt int64  `json:"finishedAt,omitzero"`
}

// Snapshot is a job at one moment.
type Snapshot struct {
	Summary
	OutputLimitBytes int    `json:"outputLimitBytes,omitzero"`
	OwnerSession     string `json:"ownerSession,omitzero"`
	Awaited          bool   `json:"awaited,omitzero"`
	// Reported means that the owner needs no notice of the job's end.
	Reported bool `json:"reported"`
}

// Read is new output, with the job's state after it.
type Read struct {
	Text     string   `json:"text"`
	Snapshot Snapshot `json:"snapshot"`
}

// Excerpt is a stretch of output. Lossy means that its start is no longer kept.
type Excerpt struct {
	Text       string `json:"text"`
	NextOffset int    `json:"nextOffset"`
	Lossy      bool   `json:"lossy"`
}

// Started is the value of a tool call that has become a job. Kind is "background".
type Started struct {
	Kind  string `json:"kind"`
	JobID string `json:"jobId"`
}

// Text tells the model that the job has started.
func (s Started) Text() string {
	return "Started background job " + s.JobID + ". If your answer depends on it, wait for it with job_output."
}

// Go makes a [Start.Run] from a function, whose context ends when the job is killed.
func Go(work func(ctx context.Context) (Outcome, error)) func() (Hooks, error) {
	return func() (Hooks, error) {
		ctx, cancel := context.WithCancelCause(context.Background())
		return Hooks{
			Cancel: func(reason string) error { cancel(errors.New(reason)); return nil },
			Done: func(context.Context) (Outcome, error) {
				defer cancel(nil)
				return work(ctx)
			},
		}, nil
	}
}
