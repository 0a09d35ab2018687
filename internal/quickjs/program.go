package quickjs

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"modernc.org/quickjs"

	"github.com/dsh/dsh/internal/cut"
)

//go:embed program.js
var driver string

const (
	// maxPendingCalls bounds the goroutines of a program that calls without waiting.
	maxPendingCalls = 10_000
	// stuckGrace is how long a stopped engine may stay in a built-in function before it is left behind.
	stuckGrace = 500 * time.Millisecond
)

// Program is an asynchronous script and all that it can reach.
type Program struct {
	// Prelude is a function (host, input) that sets up the globals. It can use
	// host.call(name, value), which gives a promise, and host.tell(name, value).
	Prelude string
	Input   jsontext.Value
	// Source is an expression for a function, whose awaited value is the result.
	Source string
	// Begin serves host.call, in the script's order, and must not wait. What it
	// returns is run on a goroutine of its own and must end when ctx does.
	Begin func(ctx context.Context, name string, value jsontext.Value) func() (jsontext.Value, error)
	// Tell serves host.tell. An error ends the program, which cannot catch it.
	Tell func(name string, value jsontext.Value) error

	MaxBytes int
	// Compute bounds the time spent in the script, and Burst that between two waits. Zero is no bound.
	Compute, Burst time.Duration
}

// Fault is a program's own failure. Kind is exception, timeout or invalid-output.
type Fault struct{ Kind, Message string }

func (f *Fault) Error() string { return f.Message }

// Run returns the program's result, nil for undefined. An error is a [Fault],
// Tell's error, or the context's cause. Calls that are still under way are
// cancelled and waited for.
func (p *Program) Run(ctx context.Context) (jsontext.Value, error) {
	r := &running{Program: p, answers: make(chan answer)}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	var failure error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if value := recover(); value != nil {
				failure = fmt.Errorf("the JavaScript engine failed: %v", value)
			}
		}()
		failure = r.drive()
	}()
	var err error
	select {
	case <-done:
		err = failure
	case <-r.ctx.Done():
		err = context.Cause(r.ctx)
		select {
		case <-done:
		case <-time.After(stuckGrace):
		}
	}
	r.gate.Lock()
	r.stop(errors.New("the program has ended"))
	r.gate.Unlock()
	r.calls.Wait()
	if err != nil {
		return nil, err
	}
	return r.value, nil
}

type running struct {
	*Program
	ctx     context.Context
	stop    context.CancelCauseFunc
	gate    sync.Mutex // held while the host is called, so that it is not after Run
	calls   sync.WaitGroup
	answers chan answer

	// The rest belongs to the engine's goroutine.
	*Machine
	spent                         time.Duration
	lastID, pending, pendingBytes int
	ended                         bool
	value                         jsontext.Value
	fault                         error
}

type answer struct {
	id, size int
	ok       bool
	text     string
}

func (r *running) drive() (err error) {
	if r.Machine, err = New(r.MaxBytes); err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it has only memory to free
	done := make(chan struct{})
	defer close(done)
	defer context.AfterFunc(r.ctx, func() { r.interrupt(done) })()
	err = errors.Join(r.serve("__begin", r.begin), r.serve("__tell", r.tell), r.serve("__end", r.end))
	if err == nil {
		err = r.burst(fmt.Sprintf("((source, input) => (%s)(%s, source, input))", expression(driver), expression(r.Prelude)), r.Source, string(r.Input))
	}
	for err == nil && !r.ended {
		if r.pending == 0 {
			return &Fault{"exception", "the program ran out of memory, or waits for a promise that nothing will settle"}
		}
		select {
		case a := <-r.answers:
			r.pending, r.pendingBytes = r.pending-1, r.pendingBytes-a.size
			err = r.burst("__settle", a.id, a.ok, a.text)
		case <-r.ctx.Done():
			err = context.Cause(r.ctx)
		}
	}
	if err != nil {
		return err
	}
	return r.fault
}

func expression(file string) string { return strings.TrimSuffix(strings.TrimSpace(file), ";") }

// burst calls a function and runs the script until it must wait.
func (r *running) burst(function string, args ...any) error {
	if r.Compute > 0 {
		defer r.limit(r.Compute-r.spent, fmt.Sprintf("the program computed for more than %v", r.Compute)).Stop()
	}
	if r.Burst > 0 {
		defer r.limit(r.Burst, fmt.Sprintf("the program ran for more than %v without waiting", r.Burst)).Stop()
	}
	start := time.Now()
	_, err := r.vm.Call(function, args...)
	for jobs := 1; err == nil && jobs > 0 && !r.ended && r.ctx.Err() == nil; {
		jobs, err = r.vm.ExecutePendingJobs()
	}
	r.spent += time.Since(start)
	switch {
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	case err != nil:
		return &Fault{"exception", err.Error()}
	}
	return nil
}

func (r *running) limit(left time.Duration, message string) *time.Timer {
	return time.AfterFunc(left, func() { r.stop(&Fault{"timeout", message}) })
}

// serve binds a function whose arguments are strings, and whose error ends the program.
func (r *running) serve(name string, fn func(args [3]string) (int, error)) error {
	return r.vm.RegisterHostFunc(name, quickjs.HostFunc(func(given []any) (any, error) {
		var args [3]string
		for i := range min(len(args), len(given)) {
			args[i], _ = given[i].(string)
		}
		r.gate.Lock()
		defer r.gate.Unlock()
		if r.ctx.Err() != nil {
			return nil, context.Cause(r.ctx)
		}
		result, err := fn(args)
		if err != nil {
			r.stop(err)
		}
		return result, err
	}))
}

func (r *running) begin(args [3]string) (id int, err error) {
	a := answer{id: r.lastID + 1, size: len(args[1])}
	r.lastID, r.pending, r.pendingBytes = a.id, r.pending+1, r.pendingBytes+a.size
	if r.pending > maxPendingCalls || r.pendingBytes > r.MaxBytes {
		return 0, &Fault{"exception", fmt.Sprintf("more than %d calls, or %d bytes of arguments, are waiting: await some first", maxPendingCalls, r.MaxBytes)}
	}
	finish := r.Begin(r.ctx, args[0], jsontext.Value(args[1]))
	r.calls.Go(func() {
		if value, err := finish(); err != nil {
			a.text = err.Error()
		} else {
			a.ok, a.text = true, value.String()
		}
		select {
		case r.answers <- a:
		case <-r.ctx.Done():
		}
	})
	return r.lastID, nil
}

func (r *running) tell(args [3]string) (int, error) {
	return 0, r.Tell(args[0], jsontext.Value(args[1]))
}

func (r *running) end(args [3]string) (int, error) {
	kind, text, stack := args[0], args[1], args[2]
	r.ended = true
	if kind != "" {
		r.fault = &Fault{kind, cut.Head(text, 10_000) + r.place(stack)}
	} else if text != "" {
		r.value = jsontext.Value(text)
	}
	return 0, nil
}

// place quotes the innermost line of the source in a stack.
func (r *running) place(stack string) string {
	_, rest, _ := strings.Cut(stack, "<input>:")
	digits, _, _ := strings.Cut(rest, ":")
	lines := strings.Split(r.Source, "\n")
	if n, err := strconv.Atoi(digits); err == nil && n >= 1 && n <= len(lines) {
		return "\n  at: " + cut.Head(strings.TrimSpace(lines[n-1]), 200)
	}
	return ""
}
