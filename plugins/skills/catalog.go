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

const catalogKind = "skill-catalog"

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
			text, more := textfile.Clip(strings.Join(strings.Fields(s.Description+" "+s.WhenToUse), " "), l.DescriptionMaxLength)
			if more {
				text += "…"
			}
			entries = append(entries, entry{s.Name, text})
		}
	}
	return entries, err == nil && catalog.Complete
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
	entries, complete := l.entries(ctx, step.Agent)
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
		fmt.Fprintf(&text, "- %s: %s\n", e.Name, strings.ReplaceAll(e.Description, "<", "&lt;"))
	}
	text.WriteString("</available_skills>")
	source := llm.Source{Kind: catalogKind, Form: "catalog"}
	return []*llm.Message{briefing.Reminder(source, catalogDetails{entries, len(sent) > 0}, text.String())}
}
