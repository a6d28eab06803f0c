version: "2"
run:
  build-tags: [conformance]
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocognit, gocyclo, lll, misspell, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 130
    # These two apply to cmd only; see the exclusions.
    gocyclo:
      min-complexity: 15
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.(WriteFile|Create.*|OpenFile|OpenRoot|Mkdir.*|Remove.*|Rename|Chmod|Symlink|Link|Truncate|Setenv)$
          msg: cmd changes nothing itself; call the package that owns the idea
        - pattern: ^(os\.(ReadFile|ReadDir|L?[sS]tat|StartProcess)|filepath\.(Walk.*|Glob))$
          msg: cmd looks at no files itself; call the package that owns the idea
    depguard:
      rules:
        cmd:
          files:
            - "**/cmd/trellis-gen/*.go"
            - "!$test"
          deny:
            - pkg: os/exec
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: net
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/trellis-gen/trellis-gen/internal/fsx
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/trellis-gen/trellis-gen/internal/git
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/trellis-gen/trellis-gen/internal/format/lock
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/trellis-gen/trellis-gen/internal/format/merge
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/trellis-gen/trellis-gen/internal/format/block
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/trellis-gen/trellis-gen/internal/policy
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/trellis-gen/trellis-gen/internal/runtime/script
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/gofrs/flock
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: github.com/BurntSushi/toml
              desc: cmd holds flags, help, printing and exit codes, and no logic
            - pkg: gopkg.in/yaml.v3
              desc: cmd holds flags, help, printing and exit codes, and no logic
        # Imports point one way: schemas <- spec <- platforms <- generators <- cmd.
        schemas:
          files:
            - "**/schemas/*.go"
          deny:
            - pkg: github.com/trellis-gen/trellis-gen/spec
              desc: schemas knows nothing of the source
            - pkg: github.com/trellis-gen/trellis-gen/internal/source
              desc: schemas knows nothing of the source
        below-platforms:
          files:
            - "**/schemas/*.go"
            - "**/spec/*.go"
            - "**/internal/source/**"
            - "!$test"
          deny:
            - pkg: github.com/trellis-gen/trellis-gen/platforms
              desc: the source is read without knowing any client
        runtime:
          files:
            - "**/platforms/*.go"
            - "**/internal/runtime/**"
            - "**/internal/policy/**"
            - "**/internal/format/**"
            - "**/internal/source/**"
            - "!$test"
          deny:
            - pkg: github.com/trellis-gen/trellis-gen/generators
              desc: the runtime and the shared packages never generate
            - pkg: github.com/trellis-gen/trellis-gen/internal/migrate
              desc: the runtime and the shared packages never generate
        compiler:
          files:
            - "**/generators/**"
            - "**/platforms/*.go"
            - "**/spec/*.go"
            - "**/internal/migrate/**"
            - "**/internal/policy/**"
            - "**/internal/format/**"
            - "**/internal/source/**"
            - "!$test"
          deny:
            - pkg: github.com/trellis-gen/trellis-gen/internal/runtime
              desc: the compiler and the shared packages never import the runtime
        render:
          files:
            - "**/generators/internal/**"
            - "**/internal/format/**"
            - "!**/generators/internal/plan/**"
            - "!$test"
          deny:
            - pkg: os
              desc: rendering is pure, and reads only the fs.FS that it is given
            - pkg: github.com/trellis-gen/trellis-gen/internal/git
              desc: rendering is pure, and reads only the fs.FS that it is given
            - pkg: github.com/trellis-gen/trellis-gen/generators/internal/plan
              desc: rendering comes before planning, and knows nothing of it
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo, gocyclo]
        path-except: ^cmd/
      - linters: [forbidigo, gocyclo, lll]
        path: _test\.go$
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
