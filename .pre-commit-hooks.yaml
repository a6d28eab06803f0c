- id: trellis-gen-check
  name: trellis-gen check
  description: Fail if the generated files are out of date.
  entry: trellis-gen generate --check
  language: golang
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
  stages: [pre-commit, pre-merge-commit, pre-push, manual]

- id: trellis-gen-generate
  name: trellis-gen generate
  description: Regenerate, and fail while any generated file is unstaged or untracked.
  entry: trellis-gen generate --require-staged
  language: golang
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: 3.2.0
  stages: [pre-commit, pre-merge-commit, manual]

- id: trellis-gen-guard
  name: trellis-gen guardrails
  description: Judge the staged change by the project's guardrails.
  entry: trellis-gen guard check --staged --message-file
  language: golang
  always_run: true
  stages: [commit-msg]
