//go:build conformance && linux

package conformance

import (
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// A teammate who has not installed trellis-gen can still work, and no limit lapses.
func TestMissingBinaryLeavesTheConversationFree(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, `
-- .trellis/config.yaml --
platforms: all
-- .trellis/agents/reader.md --
---
description: Only reads.
tools: Read
---
Report what you find.
-- .trellis/hooks.yaml --
hooks:
  - {event: SessionStart, command: echo hello}
  - {event: UserPromptSubmit, command: echo hello}
  - {event: Stop, command: "true"}
`)
		p.HideBinary()
		write, reader := harness.Write("by-main.txt", "text\n"), harness.Agent("reader", harness.Write("by-reader.txt", "text\n"))
		run := p.Run("Begin the work.", write, reader)
		if !p.Exists("by-main.txt") {
			t.Errorf("the main conversation could not write: %s", run.Result(write))
		}
		if !is(client, "droid") { // Droid launches no agent without a login.
			if tools := run.Agent(reader).Tools(); p.Exists("by-reader.txt") {
				t.Errorf("the read-only agent wrote a file, with %v", tools)
			}
		}
	}, everyRun()...)
}

func TestMissingBinaryKeepsTheProjectsDenies(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, featuresSource)
		p.HideBinary()
		read := harness.Read("private.txt")
		run := p.Run("Begin the work.", harness.Shell("mkdir denied"), harness.Write("locked/new.txt", "text\n"), read)
		refusal := run.Result(read)
		if hooksByUser(client) { // The user's entry runs in every repository, so it never blocks. The project says that it depends on it.
			if stated := p.Trellis("explain", "deny Bash(mkdir:*)"); !p.Exists("denied") || !strings.Contains(stated, client.Name+"\n    widened:") {
				t.Errorf("the denied call ran: %v; the project states:\n%s", p.Exists("denied"), stated)
			}
			return
		}
		if p.Exists("denied") || p.Exists("locked/new.txt") || strings.Contains(refusal, "PRIVATE_TEXT") {
			t.Errorf("a denied call went through:\n%s", run.Text())
		}
		// These clients have no rule for a path, so the refusal is our entry's.
		if is(client, "codex", "copilot", "droid", "pi") && !strings.Contains(strings.ToLower(refusal), "install") {
			t.Errorf("the refusal does not say what to install: %s", refusal)
		}
	})
}

// After an import, a teammate without trellis-gen works as before, and is told what is not enforced.
func TestMissingBinaryOnlyWarnsIfToldTo(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, `
-- .trellis/config.yaml --
platforms: all
runtime: {if_missing: warn}
-- .trellis/permissions.yaml --
deny: ["Read(./private.txt)"]
`)
		p.HideBinary()
		shell := harness.Shell("mkdir made")
		run := p.Run("Begin the work.", shell)
		if !p.Exists("made") {
			t.Errorf("the call was stopped: %s", run.Result(shell))
		}
		// The others show what a hook says only on their full screen.
		if is(client, "opencode", "kilo", "pi") && !strings.Contains(run.Output, "only this client enforces") {
			t.Errorf("there is no warning in:\n%s", run.Output)
		}
	})
}
