version: "2"
run:
  build-tags: [install, live]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Older releases of staticcheck don't know this option of json/v2.
      - linters: [staticcheck]
        text: "SA5008: .*`embed`"
formatters:
  enable: [gofmt]
