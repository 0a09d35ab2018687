package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
)

const (
	vetoCode = 2
	// maxText bounds what one hook adds to the conversation.
	maxText = 32 << 10
)

// verdict is what one hook, or all of an occasion's, decided.
type verdict struct {
	event    string
	decision string // "", tool.Ask or tool.Deny
	word     string // the decision as the log has it
	reason   string
	halt     string // why the agent is to stop altogether
	contexts []string
}

// add lets deny beat ask, and ask beat nothing.
func (v *verdict) add(other verdict) {
	strength := []string{"", tool.Ask, tool.Deny}
	if slices.Index(strength, other.decision) > slices.Index(strength, v.decision) {
		v.decision, v.reason = other.decision, other.reason
	} else if other.decision == v.decision {
		v.reason = strings.TrimSpace(v.reason + "\n" + other.reason)
	}
	v.halt, v.contexts = cmp.Or(v.halt, other.halt), append(v.contexts, other.contexts...)
}

func (v *verdict) decide(decision, word, reason string) {
	v.decision, v.word, v.reason = decision, word, cmp.Or(clipped(reason), "it gave no reason")
}

func (v *verdict) tell(text string) {
	if text = clipped(text); text != "" {
		v.contexts = append(v.contexts, text)
	}
}

func (v *verdict) messages() []*llm.Message {
	if len(v.contexts) == 0 {
		return nil
	}
	return []*llm.Message{notice(v.event, strings.Join(v.contexts, "\n\n"))}
}

func clipped(text string) string {
	if text = strings.TrimSpace(text); len(text) > maxText {
		return cut.Head(text, maxText) + "\n[cut short]"
	}
	return text
}

// reply is a hook's JSON output.
type reply struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		Event             string `json:"hookEventName"`
		Decision          string `json:"permissionDecision"`
		Reason            string `json:"permissionDecisionReason"`
		AdditionalContext string `json:"additionalContext"`
		UpdatedInput      fields `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

// judge reads how a hook ended. Its own failures are reported and block nothing,
// as its author expects; a guard that we could not start lets no call pass.
func (r *runner) judge(h *hook, input fields, result machine.ShellResult, err error) (v verdict) {
	switch {
	case result.Aborted || errors.Is(err, context.Canceled):
		return v
	case err != nil:
		if err = fmt.Errorf("could not be run: %w", err); h.event == preToolUse {
			v.decide(tool.Deny, tool.Deny, "it "+err.Error())
		}
	case result.TimedOut:
		err = fmt.Errorf("was ended after %g s", result.TimeoutMs/1000)
	case result.ExitCode == nil:
		err = errors.New("was ended by a signal")
	case *result.ExitCode == vetoCode:
		v.decide(tool.Deny, tool.Block, result.Stderr.Text)
	case *result.ExitCode != 0:
		err = fmt.Errorf("exited with code %d: %s", *result.ExitCode, r.summary(result))
	case result.Stdout.Truncated:
		err = fmt.Errorf("printed more than %d MiB, which is ignored", maxOutputBytes>>20)
	default:
		v, err = r.read(h, input, strings.TrimSpace(strings.TrimPrefix(result.Stdout.Text, "\ufeff")))
	}
	if result.Sandbox != nil && result.Sandbox.Denied {
		err = errors.Join(err, errors.New("was held back by the sandbox; allow the folder in sandbox.writable, or set sandbox: false on this row"))
	}
	if err != nil {
		r.report(fmt.Errorf("%s: the %s hook %q %w", h.path, h.event, cut.Head(h.Command, 80), err))
	}
	return v
}

func (r *runner) read(h *hook, input fields, output string) (v verdict, err error) {
	var said reply
	if !strings.HasPrefix(output, "{") {
		if h.event == sessionStart || h.event == userPromptSubmit {
			v.tell(output)
		}
		return v, nil
	}
	if err := jsonx.Unmarshal([]byte(output), &said); err != nil {
		return v, fmt.Errorf("printed JSON that cannot be read: %w", err)
	}
	if said.SystemMessage != "" {
		r.c.Log().Warn(clipped(said.SystemMessage))
	}
	if said.Continue != nil && !*said.Continue {
		v.word, v.halt = "stop", cmp.Or(clipped(said.StopReason), "it gave no reason")
	}
	specific := said.Specific
	if cmp.Or(specific.Event, h.event) != h.event {
		specific, err = reply{}.Specific, fmt.Errorf("answered for %s, which is passed over", specific.Event)
	}
	v.tell(specific.AdditionalContext)
	switch word, reason := cmp.Or(specific.Decision, said.Decision), cmp.Or(specific.Reason, said.Reason); {
	case word == tool.Deny || word == tool.Block:
		v.decide(tool.Deny, word, reason)
	case h.event == preToolUse && rewrites(input["tool_input"], specific.UpdatedInput):
		// The call is in the log and other policies judge it, so only the model can change it.
		v.decide(tool.Deny, tool.Deny, "repeat the call with "+string(jsonx.Must(specific.UpdatedInput)))
	case word == tool.Ask:
		v.decide(tool.Ask, word, reason)
	default:
		v.word = cmp.Or(v.word, word)
	}
	return v, err
}

func rewrites(input any, updated fields) bool {
	given, _ := input.(fields)
	for key, value := range updated {
		if !reflect.DeepEqual(given[key], value) {
			return true
		}
	}
	return false
}
