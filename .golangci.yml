version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
