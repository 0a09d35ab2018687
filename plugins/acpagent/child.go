package acpagent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/rpc"
)

const (
	protocolVersion = 1
	maxAnswer       = 4 << 20
	// parting is how long a cancel may take to send, and a dying program to say why.
	parting = time.Second
)

// child is the client's side of one run.
type child struct {
	config  Config
	process machine.Process
	conn    *rpc.Conn

	mu     sync.Mutex
	answer strings.Builder
	// working is set from a tool call or a discarded reply until the next text, which begins a new answer.
	working bool
}

func (k *child) methods() rpc.Methods {
	return rpc.Methods{"session/update": rpc.Method(k.update), "session/request_permission": rpc.Method(k.permit)}
}

func (k *child) work(ctx context.Context, cwd string, prompt []llm.Block) subagent.Result {
	reason, err := k.converse(ctx, cwd, prompt)
	result := subagent.Result{StopReason: map[string]subagent.StopReason{
		"end_turn": subagent.Completed, "max_tokens": subagent.MaxTokens, "refusal": subagent.Refusal, "cancelled": subagent.Aborted,
	}[reason]}
	switch {
	case ctx.Err() != nil:
		result.StopReason = subagent.Aborted
	case errors.Is(err, rpc.ErrClosed):
		grace, stop := context.WithTimeout(ctx, parting)
		defer stop()
		k.process.WaitForExit(grace)
		said := strings.TrimSpace(k.process.Collected().Stderr.ReadFrom(0).Text)
		result.StopReason, result.Diagnostic = subagent.Failed, strings.TrimSuffix(k.config.Command+" ended before it had answered: "+said, ": ")
	case err != nil:
		result.StopReason, result.Diagnostic = subagent.Failed, k.config.Command+": "+err.Error()
	case result.StopReason == "":
		result.StopReason, result.Diagnostic = subagent.Failed, fmt.Sprintf("%s stopped with %q", k.config.Command, reason)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.answer.Len() > 0 {
		result.Output = []llm.Block{llm.Text(k.answer.String())}
	}
	return result
}

func (k *child) converse(ctx context.Context, cwd string, prompt []llm.Block) (stopReason string, err error) {
	var said struct {
		Version    int    `json:"protocolVersion"`
		SessionID  string `json:"sessionId"`
		StopReason string `json:"stopReason"`
	}
	if err := k.conn.Call(ctx, "initialize", rpc.Object{"protocolVersion": protocolVersion, "clientCapabilities": rpc.Object{}}, &said); err != nil {
		return "", err
	}
	if said.Version != protocolVersion {
		return "", fmt.Errorf("it speaks version %d of the protocol, not %d", said.Version, protocolVersion)
	}
	if err := k.conn.Call(ctx, "session/new", rpc.Object{"cwd": cwd, "mcpServers": []string{}}, &said); err != nil {
		return "", err
	}
	text := []llm.Block{llm.Text(llm.TextOf(prompt))}
	err = k.conn.Call(ctx, "session/prompt", rpc.Object{"sessionId": said.SessionID, "prompt": text}, &said)
	if ctx.Err() != nil {
		grace, stop := context.WithTimeout(context.Background(), parting)
		defer stop()
		_ = k.conn.Notify(grace, "session/cancel", rpc.Object{"sessionId": said.SessionID}) // it is ended anyway
	}
	return said.StopReason, err
}

type update struct {
	Update struct {
		Kind    string         `json:"sessionUpdate"`
		Content any            `json:"content"`
		Meta    map[string]any `json:"_meta"`
	} `json:"update"`
}

func (k *child) update(_ context.Context, _ *rpc.Request, p update) (any, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p.Update.Kind == "tool_call" || p.Update.Meta["dsh/discarded"] == true {
		k.working = true
		return nil, nil
	}
	content, _ := p.Update.Content.(map[string]any)
	if text, _ := content["text"].(string); text != "" && p.Update.Kind == "agent_message_chunk" {
		if k.working {
			k.working = false
			k.answer.Reset()
		}
		k.answer.WriteString(cut.Head(text, maxAnswer-k.answer.Len()))
	}
	return nil, nil
}

type permission struct {
	Options []struct {
		ID   string `json:"optionId"`
		Kind string `json:"kind"`
	} `json:"options"`
}

// permit gives the configured answer, for this once if it can.
func (k *child) permit(_ context.Context, _ *rpc.Request, p permission) (any, error) {
	for _, span := range []string{"_once", "_always"} {
		for _, option := range p.Options {
			if option.Kind == k.config.Permission+span {
				return rpc.Object{"outcome": rpc.Object{"outcome": "selected", "optionId": option.ID}}, nil
			}
		}
	}
	return rpc.Object{"outcome": rpc.Object{"outcome": "cancelled"}}, nil
}
