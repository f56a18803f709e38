version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Each folder may import only the ones listed before it in docs/architecture.md.
      rules:
        approvals:
          files: ["**/approvals/**", "!$test"]
          deny:
            - {pkg: sayso/scheduler, desc: approvals imports no other folder}
            - {pkg: sayso/channels, desc: approvals imports no other folder}
            - {pkg: sayso/storage, desc: approvals imports no other folder}
            - {pkg: sayso/bot, desc: approvals imports no other folder}
            - {pkg: net/http, desc: approvals has no network}
            - {pkg: os/exec, desc: approvals never runs anything}
        scheduler:
          files: ["**/scheduler/**", "!$test"]
          deny:
            - {pkg: sayso/channels, desc: scheduler imports only approvals}
            - {pkg: sayso/storage, desc: scheduler imports only approvals}
            - {pkg: sayso/bot, desc: scheduler imports only approvals}
        channels:
          files: ["**/channels/**", "!$test"]
          deny:
            - {pkg: sayso/storage, desc: channels imports only approvals and scheduler}
            - {pkg: sayso/bot, desc: channels imports only approvals and scheduler}
        storage:
          files: ["**/storage/**", "!$test"]
          deny:
            - {pkg: sayso/bot, desc: storage does not know the daemon}
        hook:
          files: ["**/cmd/sayso-hook/*.go", "**/bot/client/*.go", "**/bot/api/*.go", "**/bot/agents/*.go", "!$test"]
          deny:
            - {pkg: sayso/channels, desc: the hook links no chat library}
            - {pkg: sayso/storage, desc: the hook links no storage library}
            - {pkg: github.com/prometheus, desc: the hook links no metrics library}
            - {pkg: net/http, desc: it slows the start of the hook}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
