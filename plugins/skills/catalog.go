package skills

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/textfile"
)

const (
	catalogKind = "skill-catalog"
	// shortestDescription is the fewest characters that still say what a skill is for.
	shortestDescription = 40
)

type entry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type catalogDetails struct {
	Entries []entry `json:"entries"`
	Update  bool    `json:"update,omitzero"`
}

// listedAt is the moment of a session's last look at the skills.
type listedAt struct {
	turn, rewrites int
	changes        int64
}

func (l *loader) entries(ctx context.Context, a agent.Agent) (entries []entry, complete bool) {
	catalog, err := l.skills.Snapshot(ctx, lookup(a))
	for _, s := range catalog.Skills {
		if s.Invocation.Model {
			entries = append(entries, entry{s.Name, strings.Join(strings.Fields(s.Description+" "+s.WhenToUse), " ")})
		}
	}
	return entries, err == nil && catalog.Complete
}

func (e entry) clipped(length int) entry {
	if text, more := textfile.Clip(e.Description, length); more {
		e.Description = text + "…"
	}
	return e
}

func (e entry) line() string {
	return "- " + e.Name + ": " + strings.ReplaceAll(e.Description, "<", "&lt;") + "\n"
}

// fit keeps the list within its limit: by shorter descriptions and, only if that is not enough, fewer skills.
func (l *loader) fit(all []entry) (listed []entry) {
	length := l.DescriptionMaxLength
	for ; ; length = max(length*3/4, shortestDescription) {
		listed = listed[:0]
		room := l.MaxBytes
		for _, e := range all {
			e = e.clipped(length)
			if room -= len(e.line()); room < 0 {
				break
			}
			listed = append(listed, e)
		}
		if len(listed) == len(all) || length <= shortestDescription {
			break
		}
	}
	if (length < l.DescriptionMaxLength || len(listed) < len(all)) && !l.warned.Swap(true) {
		l.c.Log().Warn(fmt.Sprintf("the list of %d skills is longer than %d bytes, so the model is shown %d, with descriptions cut to %d characters. "+
			"/name still loads any. Remove some, or raise catalogMaxBytes in the row tool-skill", len(all), l.MaxBytes, len(listed), length))
	}
	return listed
}

// catalog lists the skills if the list that the model sees is out of date. It
// looks once a turn, and again after a change or a compaction.
func (l *loader) catalog(ctx context.Context, step agent.Proposal) []*llm.Message {
	log := step.Agent.Session()
	last, now := l.listed.Of(log), listedAt{step.Turn, log.Rewrites(), l.changes.Load()}
	if *last == now {
		return nil
	}
	*last = now
	if tool.Service.Get(l.c).Get("skill", step.Agent) == nil {
		return nil
	}
	all, complete := l.entries(ctx, step.Agent)
	entries := l.fit(all)
	var known []entry
	sent := briefing.Visible[catalogDetails](log, catalogKind)
	if len(sent) > 0 {
		known = sent[len(sent)-1].Entries
	}
	if slices.Equal(known, entries) || !complete && len(known) > 0 {
		return nil
	}
	var text strings.Builder
	if len(sent) > 0 {
		text.WriteString("The skills have changed, and this is the whole list.\n")
	}
	text.WriteString("<available_skills>\n")
	for _, e := range entries {
		text.WriteString(e.line())
	}
	if left := len(all) - len(entries); left > 0 {
		fmt.Fprintf(&text, "(%d more do not fit here; they can be loaded by name.)\n", left)
	}
	text.WriteString("</available_skills>")
	source := llm.Source{Kind: catalogKind, Form: "catalog"}
	return []*llm.Message{briefing.Reminder(source, catalogDetails{entries, len(sent) > 0}, text.String())}
}
