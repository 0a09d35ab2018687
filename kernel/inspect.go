package kernel

import (
	"cmp"
	"slices"
	"strings"
)

// Info is a picture of a fiber at one moment.
type Info struct {
	ID       string   `json:"id"`
	Plugin   string   `json:"plugin,omitzero"`
	Required bool     `json:"required,omitzero"`
	State    State    `json:"state"`
	Error    string   `json:"error,omitzero"`
	Missing  []string `json:"missing,omitzero"` // the services that it waits for
	Effects  []string `json:"effects,omitzero"` // what it has registered, oldest first
	Children []Info   `json:"children,omitzero"`
}

// Fault completes the sentence "plugin X ..." for a fiber that is not active.
func (info Info) Fault() string {
	switch {
	case info.State == Failed:
		return "failed: " + info.Error
	case len(info.Missing) > 0:
		return "waits for service " + strings.Join(info.Missing, ", ")
	}
	return "is " + info.State.String()
}

// Inspect describes f and its descendants, in tree order.
func (f *Fiber) Inspect() Info {
	f.kernel.mu.Lock()
	defer f.kernel.mu.Unlock()
	return f.info()
}

// Children are the fibers that f has mounted.
func (f *Fiber) Children() []*Fiber {
	f.kernel.mu.Lock()
	defer f.kernel.mu.Unlock()
	return f.children()
}

func (f *Fiber) info() Info {
	info := Info{ID: f.id, Required: f.required, State: f.state}
	if f.plugin != nil {
		info.Plugin = f.plugin.Name
	}
	if f.state == Failed {
		info.Error = f.err.Error()
	}
	if f.state == Pending {
		info.Missing = f.missing()
	}
	if f.life == nil {
		return info
	}
	for element := f.life.effects.Front(); element != nil; element = element.Next() {
		if e := element.Value.(*effect); e.child == nil {
			info.Effects = append(info.Effects, strings.TrimSpace(e.label))
		}
	}
	children := f.children()
	slices.SortStableFunc(children, func(a, b *Fiber) int { return cmp.Compare(a.position, b.position) })
	for _, child := range children {
		info.Children = append(info.Children, child.info())
	}
	return info
}
