- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    text: You work on the software in {{cwd}}, with a shell and a file editor.
    complete: true
    includeRuntimeContext: false
- id: shell
  name: cordis:group
  group: true
  isolate:
    terminals: true
  config:
    - id: terminal
      name: '@deepseek-ai/dsh-terminal'
    - id: terminal-bash
      name: '@deepseek-ai/dsh-terminal-bash'
    - id: bash
      name: '@deepseek-ai/dsh-tool-bash-persistent'
- id: editor
  name: '@deepseek-ai/dsh-tool-str-replace-editor'
