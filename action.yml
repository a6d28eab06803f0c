name: trellis-gen
description: Check that generated files are current, and judge a pull request by the project's guardrails.

inputs:
  directory:
    description: A folder inside the project.
    default: "."
  strict:
    description: Also fail if a platform loses or widens anything.
    default: "false"
  base:
    description: >-
      The commit that guardrails judge the change against. A shallow checkout is
      deepened first. Empty skips them. By default a pull request's own commits are judged.
    default: ${{ github.event.pull_request.base.sha }}

runs:
  using: composite
  steps:
    # setup-go would change the Go of the caller's later steps. Any Go from 1.21 on fetches the
    # release that we need, so it is used only on a runner that has none.
    - name: Find Go
      id: find
      shell: bash
      run: |
        for go in "$(command -v go)" "$RUNNER_TOOL_CACHE"/go/*/*/bin/go; do
          # An older Go does not know this setting.
          if [ -n "$(GOROOT='' GOTOOLCHAIN=local "$go" env GOTOOLCHAIN 2>/dev/null)" ]; then
            echo "go=$go" >> "$GITHUB_OUTPUT"
            exit
          fi
        done
        if command -v go >/dev/null; then
          echo "::error::trellis-gen needs Go 1.21 or later to build; run this action before you set up an older Go"
          exit 1
        fi
    - if: ${{ steps.find.outputs.go == '' }}
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - name: Build trellis-gen
      shell: bash
      env:
        GO: ${{ steps.find.outputs.go || 'go' }}
      run: |
        own=$RUNNER_TEMP/trellis-gen
        unset GOROOT GOOS GOARCH
        export CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-modcacherw GOMODCACHE=$own/modules GOCACHE=$own/cache
        "$GO" -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$own/bin/" ./cmd/trellis-gen
        echo "$own/bin" >> "$GITHUB_PATH"
    - name: Check the generated files
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        STRICT: ${{ inputs.strict }}
      run: trellis-gen -C "$DIRECTORY" generate --check --diff --strict="$STRICT"
    - name: Judge the change
      if: ${{ !cancelled() && inputs.base != '' }}
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        BASE: ${{ inputs.base }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        cd "$DIRECTORY"
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --unshallow
        fi
        # The event's base can lag behind its branch, and others' commits would then be judged too.
        if [ "$BASE" = "$PULL_BASE" ]; then
          branch=refs/remotes/origin/$GITHUB_BASE_REF
          if [ "$(git rev-parse --quiet --verify 'HEAD^2')" = "$PULL_HEAD" ]; then
            BASE=$(git rev-parse 'HEAD^1') # HEAD is the trial merge that GitHub made
          elif git merge-base --is-ancestor "$BASE" "$branch" 2>/dev/null && ! git merge-base --is-ancestor HEAD "$branch"; then
            BASE=$branch
          fi
        fi
        cd "$OLDPWD"
        trellis-gen -C "$DIRECTORY" guard check --base "$BASE"
