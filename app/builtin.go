package app

import (
	"slices"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/acp"
	"github.com/dsh/dsh/plugins/acpagent"
	"github.com/dsh/dsh/plugins/agents"
	"github.com/dsh/dsh/plugins/approval"
	"github.com/dsh/dsh/plugins/attachments"
	"github.com/dsh/dsh/plugins/budget"
	"github.com/dsh/dsh/plugins/checkpoint"
	"github.com/dsh/dsh/plugins/clock"
	"github.com/dsh/dsh/plugins/codemode"
	"github.com/dsh/dsh/plugins/commands"
	"github.com/dsh/dsh/plugins/compact"
	"github.com/dsh/dsh/plugins/completion"
	"github.com/dsh/dsh/plugins/connection"
	"github.com/dsh/dsh/plugins/creator"
	"github.com/dsh/dsh/plugins/credentials"
	"github.com/dsh/dsh/plugins/defaultmodel"
	"github.com/dsh/dsh/plugins/doctor"
	"github.com/dsh/dsh/plugins/feedback"
	"github.com/dsh/dsh/plugins/files"
	"github.com/dsh/dsh/plugins/goal"
	"github.com/dsh/dsh/plugins/halves"
	"github.com/dsh/dsh/plugins/headless"
	"github.com/dsh/dsh/plugins/hooks"
	"github.com/dsh/dsh/plugins/instructions"
	"github.com/dsh/dsh/plugins/jobs"
	"github.com/dsh/dsh/plugins/localfs"
	"github.com/dsh/dsh/plugins/loop"
	"github.com/dsh/dsh/plugins/loopcmd"
	"github.com/dsh/dsh/plugins/lsp"
	"github.com/dsh/dsh/plugins/mcp"
	"github.com/dsh/dsh/plugins/meter"
	"github.com/dsh/dsh/plugins/models"
	"github.com/dsh/dsh/plugins/modelscli"
	"github.com/dsh/dsh/plugins/observe"
	"github.com/dsh/dsh/plugins/packages"
	"github.com/dsh/dsh/plugins/permission"
	"github.com/dsh/dsh/plugins/plan"
	"github.com/dsh/dsh/plugins/presets"
	"github.com/dsh/dsh/plugins/prompt"
	"github.com/dsh/dsh/plugins/providers"
	"github.com/dsh/dsh/plugins/questions"
	"github.com/dsh/dsh/plugins/repeat"
	"github.com/dsh/dsh/plugins/replay"
	"github.com/dsh/dsh/plugins/retry"
	"github.com/dsh/dsh/plugins/rewind"
	"github.com/dsh/dsh/plugins/rules"
	"github.com/dsh/dsh/plugins/sandbox"
	"github.com/dsh/dsh/plugins/schedule"
	"github.com/dsh/dsh/plugins/schemacli"
	"github.com/dsh/dsh/plugins/script"
	"github.com/dsh/dsh/plugins/sdkserver"
	"github.com/dsh/dsh/plugins/search"
	"github.com/dsh/dsh/plugins/sessioncli"
	"github.com/dsh/dsh/plugins/sessions"
	"github.com/dsh/dsh/plugins/settings"
	"github.com/dsh/dsh/plugins/shell"
	"github.com/dsh/dsh/plugins/skills"
	"github.com/dsh/dsh/plugins/spill"
	"github.com/dsh/dsh/plugins/spine"
	"github.com/dsh/dsh/plugins/store"
	"github.com/dsh/dsh/plugins/subagents"
	"github.com/dsh/dsh/plugins/subprocess"
	"github.com/dsh/dsh/plugins/summary"
	"github.com/dsh/dsh/plugins/switches"
	"github.com/dsh/dsh/plugins/templates"
	"github.com/dsh/dsh/plugins/terminal"
	"github.com/dsh/dsh/plugins/texts"
	"github.com/dsh/dsh/plugins/timeout"
	"github.com/dsh/dsh/plugins/title"
	"github.com/dsh/dsh/plugins/tmux"
	"github.com/dsh/dsh/plugins/todo"
	"github.com/dsh/dsh/plugins/toolcli"
	"github.com/dsh/dsh/plugins/tools"
	"github.com/dsh/dsh/plugins/trust"
	"github.com/dsh/dsh/plugins/tui"
	"github.com/dsh/dsh/plugins/usage"
	"github.com/dsh/dsh/plugins/web"
	"github.com/dsh/dsh/plugins/webapi"
	"github.com/dsh/dsh/plugins/webapp"
	"github.com/dsh/dsh/plugins/webpages"
	"github.com/dsh/dsh/plugins/webserver"
	"github.com/dsh/dsh/plugins/workflow"
	"github.com/dsh/dsh/plugins/workspace"
	"github.com/dsh/dsh/plugins/workspaces"
)

// builtInPlugins lists what a row can name without Node. The bundles say which run.
func builtInPlugins() []*kernel.Plugin {
	plugins := slices.Concat([]*kernel.Plugin{
		// Settings, sessions and the agent
		settings.Plugin, credentials.Plugin, defaultmodel.Plugin,
		sessions.Plugin, store.Plugin, checkpoint.Plugin,
		agents.Plugin, approval.Plugin, prompt.Plugin, tools.Plugin, loop.Plugin, timeout.Plugin, repeat.Plugin,
		spill.Store, spill.Policy, headless.Startup, headless.Runner, commands.Plugin, questions.Service, questions.Tool,
		trust.Plugin,

		// Models
		models.Plugin, retry.Plugin, providers.DeepSeek, providers.Custom,
		providers.Setup, attachments.Plugin,

		// The machine, and what guards it
		subprocess.Plugin, sandbox.Confiner, sandbox.Policy, permission.Plugin, shell.BashSandbox, shell.PwshSandbox,
		shell.BashLocal, shell.PwshLocal, shell.Env, shell.BashTool, shell.PwshTool,
		rules.Plugin,
		localfs.Confined, localfs.Unconfined, observe.Plugin, files.Plugin, files.Editor,
		search.Plugin,
		jobs.Registry, jobs.Tools, terminal.Registry, terminal.Bash, terminal.Tools, terminal.PersistentBash, terminal.PersistentPwsh,
		lsp.Registry, lsp.Stdio, lsp.Tool,
		rewind.Plugin, texts.Plugin,

		// Context and plans
		instructions.Plugin, skills.Registry, skills.Folders, skills.Tool, templates.Plugin, summary.Plugin, clock.Plugin,
		tmux.Plugin, feedback.Plugin,
		meter.Plugin, compact.Pruner, compact.Plugin, compact.Command, title.Plugin, title.Model, usage.Plugin,
		budget.Plugin, switches.Model, switches.Permission,
		plan.Plugin, todo.Plugin, goal.Service, goal.Driver, goal.Command, goal.Tools, loopcmd.Plugin, schedule.Plugin,
		presets.Plugin, presets.Persona, creator.Plugin,

		// Delegation and outside services
		subagents.Plugin, subagents.Spawn, subagents.Fork, subagents.Tool, subagents.Control, subagents.List,
		subagents.Report,
		codemode.Runtime, codemode.Tool, codemode.Presentation, workflow.Engine, workflow.Tool, workflow.Ralph,
		mcp.Plugin, mcp.Client,
		hooks.Project, hooks.ClaudeCode, hooks.Codex,
		web.Plugin, web.DeepSeekSearch, web.HTTPFetch, web.Tools,

		// TypeScript plugins
		script.Plugin, script.Timer, workspace.Plugin,
		packages.Plugin, packages.Tool,

		// Interfaces
		tui.Plugin,
		webapp.Startup, webserver.Plugin, connection.Plugin, halves.Plugin, halves.Alone, workspaces.Plugin,
		webapi.Plugin, webapp.Plugin, webpages.Settings, webpages.Plugins, webpages.Trajectory, webpages.Files,
		acp.Plugin, acpagent.Plugin, sdkserver.Plugin,
	}, script.Hosted)
	return append(plugins, spine.New(plugins))
}

func builtInCommands() []launch.Command {
	return []launch.Command{
		sessioncli.Command, doctor.Command, trust.Command, modelscli.Command, packages.Command,
		toolcli.Command, replay.Command, schemacli.Command, completion.Command,
	}
}
