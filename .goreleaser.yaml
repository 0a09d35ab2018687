# Run by `make dist`. With DIST_LINUX_ONLY set, it builds linux/amd64 alone.
version: 2
project_name: dsh
before:
  hooks:
    - go run ./release/pack notices bin/THIRD_PARTY_NOTICES.txt
builds:
  - id: amd64
    main: &main ./cmd/dsh
    env: &env [CGO_ENABLED=0]
    flags: &flags [-trimpath]
    ldflags: &ldflags ["-s -w -X github.com/dsh/dsh/app.Version={{ .Version }}"]
    targets: [linux_amd64]
  - id: others
    main: *main
    env: *env
    flags: *flags
    ldflags: *ldflags
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    skip: '{{ isEnvSet "DIST_LINUX_ONLY" }}'
archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README*.md
      - CHANGELOG.md
      - docs
      - examples
      - src: bin/THIRD_PARTY_NOTICES.txt
        strip_parent: true
checksum:
  name_template: checksums.txt
changelog:
  disable: true
release:
  disable: true
