package driver

import (
	"bytes"
	"slices"
	"time"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
)

// Fork is [session.Log.Fork] with the user's [PresentRights].
func Fork(log session.Log, parent session.Header, boundary *int, id string) (*session.History, error) {
	fork, err := log.Fork(parent, boundary, id)
	if err != nil {
		return nil, err
	}
	return fork, Extend(fork, PresentRights(log, fork.Log()))
}

// Extend adds events, of which only the type and data count, to a history.
func Extend(h *session.History, events []*session.Event) error {
	log, placed := h.Log(), make([]*session.Event, len(events))
	for i, e := range events {
		placed[i] = &session.Event{Type: e.Type, Data: e.Data, Seq: log.Len() + i, Time: time.Now().UnixMilli()}
	}
	return h.Seed(placed)
}

// PresentRights returns the events that an earlier log needs so that going back
// to it allows the agent no more than the present one does.
func PresentRights(present, earlier session.Log) (events []*session.Event) {
	for _, kind := range []string{string(machine.PresetSet), string(machine.ModeSet), string(human.PolicySet)} {
		if now, then := last(present, kind), last(earlier, kind); now != nil && (then == nil || !bytes.Equal(now.Data, then.Data)) {
			events = append(events, now)
		}
	}
	standing := approvals(present)
	for _, rule := range approvals(earlier) {
		if !slices.Contains(standing, rule) {
			withdrawal := human.ApprovalChange{Effect: rule.Effect, Rules: []string{rule.Text}, Forgotten: true}
			events = append(events, &session.Event{Type: string(human.Remembered), Data: jsonx.Must(withdrawal)})
		}
	}
	return events
}

func last(log session.Log, kind string) (found *session.Event) {
	for e := range log.Since(0, kind) {
		found = e
	}
	return found
}

func approvals(log session.Log) (rules []human.Rule) {
	for e := range log.Since(0, string(human.Remembered)) {
		change, _ := human.Remembered.Of(e)
		for _, text := range change.Rules {
			rule := human.Rule{Effect: change.Effect, Text: text}
			if rules = slices.DeleteFunc(rules, func(r human.Rule) bool { return r == rule }); !change.Forgotten {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}
