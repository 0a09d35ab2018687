- id: tool-cordis
  name: '@deepseek-ai/dsh-tool-cordis'
