package usage

import (
	"slices"
	"time"

	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/usage"
)

const (
	hourMs = int64(time.Hour / time.Millisecond)
	// A reply that arrived faster than this says nothing of the model's speed.
	shortestTimedMs = 100
)

// replied reads a reply without its content.
const replied = session.Kind[struct {
	Message struct {
		Source usage.Source `json:"source"`
	} `json:"message"`
	Usage       *llm.Usage `json:"usage"`
	Interrupted bool       `json:"interrupted"`
}](session.AssistantMessage)

// tally adds up a log by model, purpose and hour, as prices change with the hour.
type tally struct {
	next    int
	buckets []bucket
	speed   float64
}

type bucket struct {
	usage.Part
	hour int64
}

// snapshot reads what is new from seq on, and returns a copy to be priced without the lock.
func (t *liveTally) snapshot(log session.Log, seq int) tally {
	t.Lock()
	defer t.Unlock()
	for e := range log.Since(max(t.next, seq), string(replied), string(usage.Spent), string(compaction.Summarized)) {
		spend, ok := spendOf(e)
		if !ok {
			continue
		}
		t.count(spend, e.Time/hourMs)
		if spend.Usage != nil && len(e.Sources) > 0 {
			if ms := e.Time - log.At(e.Sources[0]).Time; ms >= shortestTimedMs {
				t.speed = 1000 * float64(spend.Usage.OutputTokens) / float64(ms)
			}
		}
	}
	t.next = max(t.next, log.Len())
	return tally{buckets: slices.Clone(t.buckets), speed: t.speed}
}

func spendOf(e *session.Event) (usage.Spend, bool) {
	if reply, ok := replied.Of(e); ok {
		// Providers report at the end, so a cancelled reply has nothing to count.
		counts := !e.Op.Replace && (reply.Usage != nil || !reply.Interrupted)
		return usage.Spend{Source: reply.Message.Source, Usage: reply.Usage}, counts
	}
	if summary, ok := compaction.Summarized.Of(e); ok {
		source := usage.Source{Provider: summary.Provider, Model: summary.Model, Purpose: "compaction"}
		return usage.Spend{Source: source, Usage: summary.Usage}, summary.Usage != nil
	}
	return usage.Spent.Of(e)
}

func (t *tally) count(spend usage.Spend, hour int64) {
	one := usage.Totals{Requests: 1, Unreported: 1}
	if spend.Usage != nil {
		one.Usage, one.Unreported = *spend.Usage, 0
	}
	if spend.Purpose == "" || spend.Purpose == usage.ForSubagent {
		one.Steps = 1
	}
	for i := len(t.buckets) - 1; i >= 0 && t.buckets[i].hour == hour; i-- {
		if t.buckets[i].Source == spend.Source {
			add(&t.buckets[i].Totals, one)
			return
		}
	}
	t.buckets = append(t.buckets, bucket{usage.Part{Source: spend.Source, Totals: one}, hour})
}

func (l *ledger) report(t tally) usage.Report {
	report := usage.Report{Totals: usage.Totals{Cost: new(0.0)}, TokensPerSecond: t.speed}
	for _, b := range t.buckets {
		if price := l.Price(b.Provider, b.Model, b.hour*hourMs); price == nil {
			b.Unpriced = []string{b.Provider + "/" + b.Model}
		} else if b.Unreported == 0 || *price == (usage.Price{}) {
			b.Cost = new(cost(price, b.Usage))
		}
		add(&report.Totals, b.Totals)
		if i := slices.IndexFunc(report.Parts, func(p usage.Part) bool { return p.Source == b.Source }); i >= 0 {
			add(&report.Parts[i].Totals, b.Totals)
		} else {
			report.Parts = append(report.Parts, b.Part)
		}
	}
	return report
}

func add(sum *usage.Totals, more usage.Totals) {
	sum.InputTokens += more.InputTokens
	sum.OutputTokens += more.OutputTokens
	sum.CacheReadTokens += more.CacheReadTokens
	sum.CacheWriteTokens += more.CacheWriteTokens
	sum.ReasoningTokens += more.ReasoningTokens
	sum.Requests += more.Requests
	sum.Steps += more.Steps
	sum.Unreported += more.Unreported
	if sum.Cost != nil && more.Cost != nil {
		sum.Cost = new(*sum.Cost + *more.Cost)
	} else {
		sum.Cost = nil
	}
	for _, name := range more.Unpriced {
		if !slices.Contains(sum.Unpriced, name) {
			sum.Unpriced = append(sum.Unpriced, name)
		}
	}
}
