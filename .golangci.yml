version: "2"
run:
  build-tags: [conformance]
linters:
  default: standard
  enable: [depguard, errorlint, gocognit, misspell, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 30
    depguard:
      rules:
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
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
