# The rows of every profile. They start in this order, as their services become ready.
- insert:
    # First, so that later rows find their settings when they start.
    - id: settings
      name: '@deepseek-ai/dsh-settings-file'
    - id: credentials
      name: '@deepseek-ai/dsh-credentials-local'
    - id: agent-default-model
      name: '@deepseek-ai/dsh-agent-default-model'
      config:
        provider: deepseek-official
        model: deepseek-flash

    - id: session
      name: '@deepseek-ai/dsh-session'
    - id: session-persistence-jsonl
      name: '@deepseek-ai/dsh-session-persistence-jsonl'
    - id: session-checkpoint-policy
      name: '@deepseek-ai/dsh-session-checkpoint-policy'

    - id: agent
      name: '@deepseek-ai/dsh-agent'
    - id: approval
      name: '@deepseek-ai/dsh-user-approval'
    - id: system-prompt
      name: '@deepseek-ai/dsh-system-prompt'
    - id: tools
      name: '@deepseek-ai/dsh-tools'
    - id: agent-loop
      name: '@deepseek-ai/dsh-agent-loop'
    - id: timeout-policy
      name: '@deepseek-ai/dsh-tool-call-timeout-policy'
    - id: spill-local
      name: '@deepseek-ai/dsh-spill-local'
    - id: spill-policy
      name: '@deepseek-ai/dsh-spill-policy'
    - id: repeat-tool-reminder
      name: '@deepseek-ai/dsh-repeat-tool-reminder'
    - id: commands
      name: '@deepseek-ai/dsh-commands'
    - id: user-questions
      name: '@deepseek-ai/dsh-user-questions'
    - id: tool-ask-user
      name: '@deepseek-ai/dsh-tool-ask-user'
    - id: project-trust
      name: 'dsh:project-trust'

    - id: llm
      name: '@deepseek-ai/dsh-llm'
    - id: llm-retry
      name: '@deepseek-ai/dsh-llm-retry'
    - id: llm-deepseek
      name: '@deepseek-ai/dsh-llm-deepseek'
    - id: llm-pi-ai
      name: '@deepseek-ai/dsh-llm-pi-ai'

    - id: llm-setup
      name: 'dsh:llm-setup'
    - id: attachment-local
      name: '@deepseek-ai/dsh-attachment-local'

    # The rows of the shell that this system lacks do nothing.
    - id: subprocess
      name: '@deepseek-ai/dsh-subprocess-local'
    - id: sandbox
      name: '@deepseek-ai/dsh-sandbox-local'
    - id: sandbox-policy
      name: '@deepseek-ai/dsh-sandbox-policy'
    - id: bash-sandbox
      name: '@deepseek-ai/dsh-bash-sandbox'
    - id: pwsh-sandbox
      name: '@deepseek-ai/dsh-pwsh-sandbox'
    - id: permission
      name: '@deepseek-ai/dsh-permission-presets'
    - id: shell-env
      name: '@deepseek-ai/dsh-shell-env'
    - id: tool-bash
      name: '@deepseek-ai/dsh-tool-bash'
    - id: tool-pwsh
      name: '@deepseek-ai/dsh-tool-pwsh'

    - id: rules
      name: 'dsh:permission-rules'

    - id: fs-sandbox
      name: '@deepseek-ai/dsh-fs-sandbox'
    - id: fs-observation-policy
      name: '@deepseek-ai/dsh-fs-observation-policy'
    - id: tool-fs
      name: '@deepseek-ai/dsh-tool-fs'
    # Off, because it repeats read, write and edit.
    - id: tool-str-replace-editor
      name: '@deepseek-ai/dsh-tool-str-replace-editor'
      disabled: true

    - id: tool-fs-search
      name: '@deepseek-ai/dsh-tool-fs-search'

    - id: agent-instructions
      name: '@deepseek-ai/dsh-agent-instructions'
    - id: skill
      name: '@deepseek-ai/dsh-skill'
    - id: skill-filesystem
      name: '@deepseek-ai/dsh-skill-filesystem'
    - id: tool-skill
      name: '@deepseek-ai/dsh-tool-skill'
    - id: prompt-templates
      name: 'dsh:prompt-templates'
    - id: workspace-summary
      name: 'dsh:workspace-summary'
    - id: command-feedback
      name: '@deepseek-ai/dsh-command-feedback'

    - id: token-meter
      name: '@deepseek-ai/dsh-token-meter'
    - id: tool-result-pruner
      name: '@deepseek-ai/dsh-compaction-tool-result-pruner'
    - id: compaction-basic
      name: '@deepseek-ai/dsh-compaction-basic'
    - id: command-compact
      name: '@deepseek-ai/dsh-command-compact'
    - id: session-title
      name: '@deepseek-ai/dsh-session-title'
    - id: session-title-llm
      name: '@deepseek-ai/dsh-session-title-first-prompt-llm'
    - id: session-usage
      name: 'dsh:usage'
    - id: turn-budget
      name: 'dsh:budget'
    - id: command-model
      name: 'dsh:command-model'
    - id: command-permission
      name: 'dsh:command-permission'

    - id: plan-mode
      name: '@deepseek-ai/dsh-plan-mode'
    - id: tool-todo
      name: '@deepseek-ai/dsh-tool-todo'
    - id: goal
      name: '@deepseek-ai/dsh-goal'
    - id: goal-round-driver
      name: '@deepseek-ai/dsh-goal-round-driver'
    - id: command-goal
      name: '@deepseek-ai/dsh-command-goal'
    - id: tool-goal
      name: '@deepseek-ai/dsh-tool-goal'
    - id: command-loop
      name: 'dsh:command-loop'

    - id: jobs
      name: '@deepseek-ai/dsh-jobs-local'
    - id: tool-jobs
      name: '@deepseek-ai/dsh-tool-jobs'

    - id: subagent
      name: '@deepseek-ai/dsh-subagent'
    - id: subagent-spawn-in-process
      name: '@deepseek-ai/dsh-subagent-spawn-in-process'
    - id: subagent-fork-in-process
      name: '@deepseek-ai/dsh-subagent-fork-in-process'
    - id: tool-subagent-control
      name: '@deepseek-ai/dsh-tool-subagent-control'
    - id: tool-subagent-list-agents
      name: '@deepseek-ai/dsh-tool-subagent-control/list-agents'
    - id: tool-subagent
      name: '@deepseek-ai/dsh-tool-subagent'
      config:
        provider: spawn
        toolName: subagent
        backgroundMode: continuable
    - id: tool-subagent-fork
      name: '@deepseek-ai/dsh-tool-subagent'
      config:
        provider: fork
        toolName: subagent_fork
        backgroundMode: one-shot
    - id: tool-subagent-report
      name: '@deepseek-ai/dsh-tool-subagent-report'

    - id: code-runtime
      name: '@deepseek-ai/dsh-code-runtime-worker-thread'
    - id: tool-run-code
      name: '@deepseek-ai/dsh-tool-run-code'
    - id: workflow-worker-thread
      name: '@deepseek-ai/dsh-workflow-worker-thread'
    - id: tool-workflow
      name: '@deepseek-ai/dsh-tool-workflow'
    - id: tool-ralph
      name: '@deepseek-ai/dsh-tool-ralph'

    - id: mcp
      name: 'dsh:mcp'

    - id: project-hooks
      name: 'dsh:project-hooks'

    - id: web
      name: '@deepseek-ai/dsh-web'
    - id: web-search-deepseek
      name: '@deepseek-ai/dsh-web-search-deepseek'
    - id: web-fetch-http
      name: '@deepseek-ai/dsh-web-fetch-http'
    - id: tool-web
      name: '@deepseek-ai/dsh-tool-web'

    - id: agent-presets
      name: '@deepseek-ai/dsh-agent-presets'

    - id: packages
      name: 'dsh:packages'
    - id: tool-install-plugin
      name: 'dsh:tool-install-plugin'

    - id: undo
      name: 'dsh:undo'
    - id: session-text
      name: 'dsh:session-text'

    - id: timer
      name: '@deepseek-ai/cordis-plugin-timer'
    - id: workspace-change
      name: 'dsh:workspace-change'

    # Services for TypeScript plugins. Their code runs in the Node host, once one is used.
    - id: storage
      name: '@deepseek-ai/dsh-storage'
    - id: storage-json
      name: '@deepseek-ai/dsh-storage-json'
    - id: storage-domain
      name: '@deepseek-ai/dsh-storage-domain'
    - id: session-projection
      name: '@deepseek-ai/dsh-session-projection'
    - id: session-query-sqlite
      name: '@deepseek-ai/dsh-session-query-sqlite'
    - id: typert
      name: '@deepseek-ai/dsh-typert-registry'
    - id: typert-gateway
      name: '@deepseek-ai/dsh-api-gateway'
