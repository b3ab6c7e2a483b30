version: "2"

run:
  tests: true
  build-tags: [realclients, newerpostgres]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      ignore-rules:
        - cancelled
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming

    # The import table of docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        domain:
          list-mode: strict
          files: ["${config-path}/domain/**", "!${config-path}/domain/estest/**", "!$test"]
          allow:
            - $gostd
            - github.com/wardroom-mcp/wardroom/domain
        domain-is-pure:
          list-mode: lax
          files: ["${config-path}/domain/**", "!$test"]
          allow: [net/url, net/netip, net/mail] # parsers
          deny:
            - { pkg: os, desc: the domain does no I/O }
            - { pkg: net, desc: the domain does no I/O }
            - { pkg: database, desc: the domain does no I/O }
            - { pkg: syscall, desc: the domain does no I/O }
            - { pkg: math/rand, desc: pass randomness in with the command }
            - { pkg: crypto/rand, desc: pass randomness in with the command }
        eventstore:
          list-mode: lax
          files: ["${config-path}/eventstore/**", "!$test"]
          allow: [github.com/wardroom-mcp/wardroom/domain/es$, github.com/wardroom-mcp/wardroom/domain/id$]
          deny:
            - { pkg: github.com/wardroom-mcp/wardroom/domain, desc: a store knows only domain/es and domain/id }
            - { pkg: github.com/wardroom-mcp/wardroom/commands, desc: a store knows only domain/es and domain/id }
            - { pkg: github.com/wardroom-mcp/wardroom/projections, desc: a store knows only domain/es and domain/id }
            - { pkg: github.com/wardroom-mcp/wardroom/mcpapi, desc: a store knows only domain/es and domain/id }
        commands:
          list-mode: lax
          files: ["${config-path}/commands/**", "!$test"]
          deny:
            - { pkg: github.com/wardroom-mcp/wardroom/projections, desc: declare a small interface and let app wire it }
            - { pkg: github.com/wardroom-mcp/wardroom/mcpapi, desc: "mcpapi calls commands, not the reverse" }
        projections:
          list-mode: lax
          files: ["${config-path}/projections/**", "!$test"]
          deny:
            - { pkg: github.com/wardroom-mcp/wardroom/commands, desc: a projection only reads events }
            - { pkg: github.com/wardroom-mcp/wardroom/mcpapi, desc: "mcpapi calls projections, not the reverse" }
        no-drivers:
          list-mode: lax
          files: ["${config-path}/commands/**", "${config-path}/projections/**", "!$test"]
          deny:
            - { pkg: github.com/wardroom-mcp/wardroom/adapters, desc: declare a small interface and let app wire it }
            - { pkg: os/exec, desc: programs are run by adapters }
            - { pkg: net/http, desc: other servers are reached by adapters }
            - { pkg: github.com/openai/openai-go, desc: models are reached by adapters }
            - { pkg: github.com/google/go-github, desc: GitHub is reached by adapters }
        commands-touch-no-files:
          list-mode: lax
          files: ["${config-path}/commands/**", "!$test"]
          deny:
            - { pkg: os, desc: files are handled by adapters }
        internal:
          list-mode: lax
          files: ["${config-path}/internal/**", "!$test"]
          allow: [github.com/wardroom-mcp/wardroom/internal]
          deny:
            - { pkg: github.com/wardroom-mcp/wardroom, desc: internal belongs to no layer and knows none }
        mcpapi:
          list-mode: lax
          files: ["${config-path}/mcpapi/**", "!$test"]
          deny:
            - { pkg: github.com/jackc/pgx, desc: SQL belongs in projections }
            - { pkg: database/sql, desc: SQL belongs in projections }
        wiring:
          list-mode: lax
          files: ["$all", "!${config-path}/cmd/**", "!${config-path}/eventstore/**", "!$test"]
          deny:
            - { pkg: github.com/wardroom-mcp/wardroom/cmd, desc: nothing depends on cmd }
            - { pkg: github.com/wardroom-mcp/wardroom/eventstore/postgres, desc: only cmd picks a backend }
            - { pkg: github.com/wardroom-mcp/wardroom/eventstore/esdb, desc: only cmd picks a backend }
            - { pkg: github.com/wardroom-mcp/wardroom/eventstore/localpg, desc: only cmd picks a backend }

  exclusions:
    rules:
      - linters: [errcheck]
        text: 'Error return value of `.*\.(Close|Rollback)` is not checked'
      - linters: [misspell]
        path: cmd/internal/transfer/languages.go # not English

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/wardroom-mcp/wardroom

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
