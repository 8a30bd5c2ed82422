version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Each rule names the layers of the project that one layer may import. docs/architecture.md has the picture.
    depguard:
      rules:
        base:
          files: ["**/internal/base/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
        protocol:
          files: ["**/internal/protocol/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
        tf:
          files: ["**/internal/tf/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
        provider:
          files: ["**/internal/provider/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
        finding:
          files: ["**/internal/finding/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
        traffic:
          files: ["**/internal/traffic/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/traffic
        judge:
          files: ["**/internal/judge/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/traffic
            - github.com/tfwitness/tfwitness/internal/judge
        serve:
          files: ["**/internal/serve/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/traffic
            - github.com/tfwitness/tfwitness/internal/serve
        watch:
          files: ["**/internal/watch/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/traffic
            - github.com/tfwitness/tfwitness/internal/judge
            - github.com/tfwitness/tfwitness/internal/serve
            - github.com/tfwitness/tfwitness/internal/watch
        why:
          files: ["**/internal/why/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/judge
            - github.com/tfwitness/tfwitness/internal/why
        fix:
          files: ["**/internal/fix/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/why
        probe:
          files: ["**/internal/probe/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/traffic
            - github.com/tfwitness/tfwitness/internal/judge
            - github.com/tfwitness/tfwitness/internal/serve
            - github.com/tfwitness/tfwitness/internal/probe
        check:
          files: ["**/internal/check/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/check
        explain:
          files: ["**/internal/explain/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/ }]
          allow:
            - github.com/tfwitness/tfwitness/internal/base
            - github.com/tfwitness/tfwitness/internal/protocol
            - github.com/tfwitness/tfwitness/internal/tf
            - github.com/tfwitness/tfwitness/internal/provider
            - github.com/tfwitness/tfwitness/internal/finding
            - github.com/tfwitness/tfwitness/internal/traffic
            - github.com/tfwitness/tfwitness/internal/explain
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/tfwitness/tfwitness/internal/lab }]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: lax
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
  exclusions:
    generated: lax

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
