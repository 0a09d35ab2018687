package subprocess

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/kernel"
)

const (
	defaultGrace = 3 * time.Second
	// lateOutput is how long a process's children may add to its output after it
	// has ended, as the reader in `cmd > >(tee log)` does.
	lateOutput = 100 * time.Millisecond
)

type process struct {
	started *machine.Started
	grace   time.Duration

	stdin          io.WriteCloser
	stdout, stderr io.ReadCloser
	collected      machine.Collected
	collectors     []*collector
	ours, theirs   []*os.File // the ends of our pipes

	terminate sync.Once
	ended     chan struct{}
	exit      machine.Exit
}

func newProcess(spec machine.SpawnSpec) *process {
	p := &process{grace: defaultGrace, ended: make(chan struct{})}
	if spec.GraceMs > 0 {
		p.grace = time.Duration(spec.GraceMs * float64(time.Millisecond))
	}
	return p
}

// open makes the files that become the process's streams.
func (p *process) open(c *kernel.Context, spec machine.SpawnSpec) (files [3]*os.File, err error) {
	if spec.Terminal != nil {
		return [3]*os.File{spec.Terminal, spec.Terminal, spec.Terminal}, nil
	}
	if files[0], err = p.openInput(spec.Stdio.Stdin); err != nil {
		return files, err
	}
	if files[1], err = p.openOutput(c, "stdout", spec.Stdio.Stdout, &p.stdout, &p.collected.Stdout); err != nil {
		return files, err
	}
	files[2], err = p.openOutput(c, "stderr", spec.Stdio.Stderr, &p.stderr, &p.collected.Stderr)
	return files, err
}

func (p *process) openInput(stream machine.Stream) (*os.File, error) {
	if !stream.Pipe && stream.Data == "" {
		return stream.File, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ours, p.theirs = append(p.ours, w), append(p.theirs, r)
	if stream.Pipe {
		p.stdin = w
		return r, nil
	}
	go func() {
		_, _ = w.WriteString(stream.Data) // a process need not read its input
		w.Close()
	}()
	return r, nil
}

func (p *process) openOutput(c *kernel.Context, name string, stream machine.Stream, pipe *io.ReadCloser, collected *machine.OutputReader) (*os.File, error) {
	if !stream.Pipe && stream.MaxBytes <= 0 {
		return stream.File, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.ours, p.theirs = append(p.ours, r), append(p.theirs, w)
	if stream.Pipe {
		*pipe = r
		return w, nil
	}
	collector := newCollector(stream, func() (io.WriteCloser, string, error) {
		if store, ok := machine.Spill.Lookup(c); ok {
			return store.Create(name + ".log")
		}
		return nil, "", os.ErrNotExist
	})
	collector.pipe = r
	go collector.pump()
	*collected, p.collectors = collector, append(p.collectors, collector)
	return w, nil
}

func (p *process) closeChildEnds() { closeAll(p.theirs) }
func (p *process) closeOurEnds()   { closeAll(p.ours) }

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func (p *process) wait(review func() []string, release kernel.Dispose) {
	exit := p.started.Wait()
	deadline := time.Now().Add(lateOutput)
	if p.exit.SetAside = review(); exit.Signal != "" {
		p.exit.Signal = &exit.Signal
	} else {
		p.exit.ExitCode = &exit.Code
	}
	for _, collector := range p.collectors {
		collector.finish(deadline)
	}
	release()
	close(p.ended)
}

// abandon ends the process if it still runs when its owner unloads.
func (p *process) abandon() {
	select {
	case <-p.started.Done():
	default:
		p.Terminate()
	}
}

func (p *process) Pid() int                     { return p.started.Pid }
func (p *process) Stdin() io.WriteCloser        { return p.stdin }
func (p *process) Stdout() io.ReadCloser        { return p.stdout }
func (p *process) Stderr() io.ReadCloser        { return p.stderr }
func (p *process) Collected() machine.Collected { return p.collected }
func (p *process) Ended() <-chan struct{}       { return p.ended }
func (p *process) Terminate()                   { p.terminate.Do(func() { p.started.Terminate(p.grace) }) }

func (p *process) Done(ctx context.Context) (machine.Exit, error) {
	select {
	case <-p.ended:
		return p.exit, nil
	case <-ctx.Done():
		return machine.Exit{}, context.Cause(ctx)
	}
}

func (p *process) WaitForExit(ctx context.Context) bool {
	_, err := p.Done(ctx)
	return err == nil
}
