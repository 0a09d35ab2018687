package goal

import (
	"context"
	_ "embed" // for the Markdown beside this file
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/goal"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// ToolConfig is the config of the row tool-goal.
type ToolConfig struct {
	// BlockedAfter is the first round in which the model may give up on its own.
	BlockedAfter int `json:"blockedAfterConsecutiveRounds"`
}

var (
	//go:embed create.md
	createDescription string
	//go:embed update.md
	updateDescription string
)

// Tools is the row tool-goal.
var Tools = kernel.Define(kernel.Spec[ToolConfig]{
	Name:     "@deepseek-ai/dsh-tool-goal",
	Needs:    []kernel.Dep{goal.Service, tool.Service},
	Defaults: ToolConfig{BlockedAfter: 3},
	Setup: func(c *kernel.Context, config ToolConfig) error {
		t := toolset{config, goal.Service.Get(c)}
		for _, definition := range []*tool.Definition{
			tool.New("get_goal", "Read the session's goal.", t.get),
			tool.New("create_goal", strings.TrimSpace(createDescription), t.create),
			tool.New("update_goal", strings.TrimSpace(updateDescription), t.update),
		} {
			definition.Effects, definition.Offered = tool.NoEffects, agent.TopLevel
			if _, err := tool.Service.Get(c).Register(c, definition); err != nil {
				return err
			}
		}
		return nil
	},
})

type toolset struct {
	ToolConfig
	goals goal.Goals
}

type createArgs struct {
	Objective string `json:"objective"`
	MaxRounds int    `json:"max_goal_rounds,omitzero"`
}

type updateArgs struct {
	ID        string `json:"goal_id"`
	Revision  int    `json:"revision"`
	Action    string `json:"action" enum:"edit,pause,resume,complete,blocked"`
	Objective string `json:"objective,omitzero"`
	MaxRounds int    `json:"max_goal_rounds,omitzero"`
	Reason    string `json:"blocked_reason,omitzero"`
}

type report struct {
	Goal       *reported `json:"goal"`
	Activation string    `json:"activation,omitzero"`
}

type reported struct {
	goal.Snapshot
	RoundsStarted int `json:"roundsStarted"`
}

func reportOf(view *goal.View, err error) (report, error) {
	if view == nil {
		return report{}, err
	}
	return report{&reported{view.Snapshot, view.RoundsStarted}, view.Activation}, err
}

// authority is on whose word a turn runs.
type authority struct {
	user  bool
	round round
}

var turnAuthority = session.Fold[authority]{
	Kinds: []string{string(session.TurnStart), string(session.UserMessage)},
	Apply: func(by *authority, e *session.Event) {
		message, ok := session.UserMessage.Of(e)
		if !ok || message == nil {
			*by = authority{}
		} else if r, ok := roundOf(message); ok {
			by.round = r
		} else if message.Source.Kind == llm.FromUser {
			by.user = true
		}
	},
}

func authorityOf(call *tool.Call) authority {
	if call.Agent == nil || !agent.TopLevel(call.Agent) {
		return authority{}
	}
	return turnAuthority.Of(call.Agent.Session())
}

func refusal(format string, args ...any) (report, error) {
	return report{}, failure("TOOL_AUTHORITY_REQUIRED", format, args...)
}

func (t toolset) get(_ context.Context, call *tool.Call, _ struct{}) (report, error) {
	return reportOf(t.goals.Get(call.Agent), nil)
}

func (t toolset) create(_ context.Context, call *tool.Call, args createArgs) (report, error) {
	if !authorityOf(call).user {
		return refusal("a goal can be set only in a turn in which the user spoke")
	}
	return reportOf(t.goals.Create(call.Agent, goal.Request(args)))
}

func (t toolset) update(_ context.Context, call *tool.Call, args updateArgs) (report, error) {
	a, ref := call.Agent, goal.Ref{ID: args.ID, Revision: args.Revision}
	switch by := authorityOf(call); {
	case by.user:
	case by.round.Round == 0 || args.Action != "complete" && args.Action != "blocked":
		return refusal("%s needs a turn in which the user spoke", args.Action)
	case args.Action == "blocked" && by.round.Round < t.BlockedAfter:
		return refusal("try other ways first: the goal can be blocked from round %d on", t.BlockedAfter)
	}
	switch args.Action {
	case "edit":
		return reportOf(t.goals.Edit(a, ref, goal.Request{Objective: args.Objective, MaxRounds: args.MaxRounds}))
	case "pause":
		return reportOf(t.goals.Pause(a, ref))
	case "resume":
		return reportOf(t.goals.Resume(a, ref))
	case "complete":
		return reportOf(t.goals.Complete(a, ref))
	}
	return reportOf(t.goals.Block(a, ref, goal.Reason{Code: "model-reported", Message: args.Reason}))
}
