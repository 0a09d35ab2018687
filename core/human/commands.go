package human

import (
	"context"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

var (
	// CommandService holds the slash commands that every interface shares.
	CommandService = kernel.Key[Commands]{Name: "commands"}
	// CommandsChanged fires when a command comes or goes.
	CommandsChanged = kernel.Event[kernel.Args]{Name: "commands/change"}
)

// Commands registers and runs slash commands. Their results are logged and
// shown to the user, never to the model.
type Commands interface {
	// Register adds a command in c's scope.
	Register(c *kernel.Context, command *Command) (kernel.Dispose, error)
	// RegisterSource adds commands that depend on the agent, such as those in its
	// project's files. It is asked only when someone looks for a command, and a
	// registered command of the same name wins.
	RegisterSource(c *kernel.Context, source func(agent.Agent) []*Command) (kernel.Dispose, error)
	// List describes an agent's commands, by name.
	List(a agent.Agent) []CommandInfo
	// Find returns an agent's command, or nil.
	Find(a agent.Agent, name string) *Command
	// Execute runs a line that the user typed. It returns nil if the line names no
	// command, and the interface then sends it to the agent as a prompt.
	Execute(ctx context.Context, a agent.Agent, line string, images []llm.Block) (*CommandRun, error)
}

// CommandInfo describes a command to the user.
type CommandInfo struct {
	// Name is lower-case letters, digits, _, - and :, without the slash.
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Input       *CommandInput `json:"input,omitzero"`
}

// CommandInput describes what may follow a command's name.
type CommandInput struct {
	Hint   string `json:"hint"`
	Images bool   `json:"images,omitzero"`
}

// Command is a slash command.
type Command struct {
	CommandInfo
	// RecordInput set to false keeps the arguments out of the log.
	RecordInput *bool `json:"recordInput,omitzero"`
	// Handler's error is shown like a result of kind error.
	Handler func(ctx context.Context, invocation Invocation) (CommandResult, error) `json:"handler"`
}

// Invocation is one use of a command.
type Invocation struct {
	CommandID string      `json:"commandId"`
	Agent     agent.Agent `json:"agent"`
	// RawInput is all after the name, the space included.
	RawInput    string      `json:"rawInput"`
	Attachments []llm.Block `json:"attachments"`
}

// CommandResult has the kind [CommandSucceeded] or [CommandFailed].
type CommandResult struct {
	Kind           string `json:"kind"`
	Text           string `json:"text,omitzero"`
	SourceEventSeq *int   `json:"sourceEventSeq,omitzero"`
}

// The kinds of result.
const (
	CommandSucceeded = "success"
	CommandFailed    = "error"
)

// Success is the result that shows text to the user.
func Success(text string) (CommandResult, error) {
	return CommandResult{Kind: CommandSucceeded, Text: text}, nil
}

// CommandRun is a command that has been run.
type CommandRun struct {
	CommandID string        `json:"commandId"`
	Result    CommandResult `json:"result"`
}

// ParseCommand splits "/name rest". A path such as /etc/hosts is no command.
func ParseCommand(line string) (name, rawInput string, ok bool) {
	rest, slashed := strings.CutPrefix(line, "/")
	end := strings.IndexFunc(rest, unicode.IsSpace)
	if end < 0 {
		end = len(rest)
	}
	return rest[:end], rest[end:], slashed && IsCommandName(rest[:end])
}

// IsCommandName reports whether a command may have this name.
func IsCommandName(name string) bool {
	return name != "" && strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz0123456789_-:") == ""
}

// The command events of the log.
const (
	CommandStarted session.Kind[CommandStart] = "command/run"
	CommandEnded   session.Kind[CommandEnd]   = "command/done"
)

// CommandStart records that the user ran a command.
type CommandStart struct {
	CommandID string         `json:"commandId"`
	Name      string         `json:"name"`
	Args      *string        `json:"args,omitzero"`
	Source    jsontext.Value `json:"source"`
}

// CommandEnd records its result.
type CommandEnd struct {
	CommandID string `json:"commandId"`
	CommandResult
}
