//go:build unix

package confine

import (
	"fmt"
	"sync"
	"syscall"
	"time"
)

const (
	idleLimit  = 5 * time.Minute // after which a helper without descendants is let go
	closeLimit = 2 * time.Second
)

// Runner starts processes. Its zero value is ready, and costs nothing until used.
type Runner struct {
	using sync.RWMutex // held for writing to let a helper go

	mu      sync.Mutex
	helpers map[string]*helper
	closed  bool
}

// Start starts a process. It returns a [GapError] if the process is to be
// confined, some protection is missing and the command does not accept that.
func (r *Runner) Start(c Command) (*Process, error) {
	r.using.RLock()
	defer r.using.RUnlock()
	h, err := r.helper(c.Box)
	if err != nil {
		return nil, err
	}
	if len(h.gaps) > 0 && !c.AcceptGaps {
		return nil, GapError(h.gaps)
	}
	return h.spawn(wrap(c, h.gaps))
}

// Gaps lists the protections of a box that this machine can't enforce.
func (r *Runner) Gaps(box *Box) ([]Gap, error) {
	h, err := r.helper(box)
	if err != nil {
		return nil, err
	}
	return h.gaps, nil
}

// Close kills every process that was started, with its descendants.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	var busy []*helper
	for _, h := range r.helpers {
		h.sendRevoked()
		// Tearing namespaces down takes the kernel a while; wait only where it matters.
		if h.busy() {
			busy = append(busy, h)
		}
		h.file.Close()
	}
	limit := time.After(closeLimit)
	for _, h := range busy {
		select {
		case <-h.gone:
		case <-limit:
			return
		}
	}
}

func (r *Runner) helper(box *Box) (*helper, error) {
	key := keyOf(box)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errClosed
	}
	if h := r.helpers[key]; h != nil && h.alive() {
		return h, nil
	}
	h, err := helperFor(box)
	if err != nil {
		return nil, fmt.Errorf("cannot start the process helper: %w", err)
	}
	if r.helpers == nil {
		r.helpers = map[string]*helper{}
	}
	r.helpers[key] = h
	go r.retire(key, h)
	return h, nil
}

// keyOf tells boxes apart. A folder that was made anew needs a new sandbox.
func keyOf(box *Box) string {
	if box == nil {
		return ""
	}
	key := fmt.Appendf(nil, "%q %q %t %t", box.Writable, box.Sockets, box.Offline, box.Apart)
	for _, root := range box.Writable {
		id, _ := LastChange(root)
		key = fmt.Append(key, " ", id)
	}
	return string(key)
}

// retire lets a helper go once it has been unused for a whole period.
func (r *Runner) retire(key string, h *helper) {
	for seen := h.requests(); h.alive(); seen = h.requests() {
		select {
		case <-h.gone:
		case <-time.After(idleLimit):
			r.using.Lock()
			if h.requests() == seen && !h.busy() {
				h.file.Close()
				<-h.gone
			}
			r.using.Unlock()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.helpers[key] == h {
		delete(r.helpers, key)
	}
}

func (h *helper) requests() uint32 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lastID
}

func (h *helper) busy() bool {
	n, _ := h.call(message{op: opBusy}, nil)
	return n != 0
}

func plainHelper() (*helper, error) { return startHelper(&syscall.SysProcAttr{}, 0, &Box{}) }
