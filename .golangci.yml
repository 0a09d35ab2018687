version: "2"
run:
  build-tags: [install]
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
