package walk

import (
	"runtime"
	"sync"
)

// maxWorkers is where the kernel's locks start to cost more than another core gives.
const maxWorkers = 12

// queue hands out the newest task first, so few folders are open at a time.
type queue struct {
	mu      sync.Mutex
	changed sync.Cond
	tasks   []task
	running int
}

func (q *queue) push(tasks []task) {
	q.mu.Lock()
	q.tasks = append(q.tasks, tasks...)
	q.mu.Unlock()
	q.changed.Broadcast()
}

// drain runs every task, and those that they push, on several goroutines.
func (q *queue) drain(run func(task)) {
	q.changed.L = &q.mu
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() { q.work(run) })
	}
	workers.Wait()
}

func (q *queue) work(run func(task)) {
	q.mu.Lock()
	for len(q.tasks) > 0 || q.running > 0 {
		last := len(q.tasks) - 1
		if last < 0 {
			q.changed.Wait()
			continue
		}
		t := q.tasks[last]
		q.tasks = q.tasks[:last]
		q.running++
		q.mu.Unlock()
		run(t)
		q.mu.Lock()
		q.running--
	}
	q.mu.Unlock()
	q.changed.Broadcast()
}
