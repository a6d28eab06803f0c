//go:build conformance && linux

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// scopedSource has a rule for each way to touch a file, and one that nothing touches.
func scopedSource() string {
	source := `
-- .trellis/config.yaml --
platforms: [all]
builtin: false
-- .trellis/agents/builder.md --
---
description: Builds things.
---
Build.
-- .trellis/folders/pkg/instructions.md --
FOLDER_RULE
-- pkg/a.go --
old
-- pkg/b.go --
old
-- other.txt --
old
`
	for _, name := range []string{"read", "shell", "pipe", "create", "edit", "moved", "long", "agent", "unused"} {
		body := strings.ToUpper(name) + "_RULE\n"
		if name == "long" {
			body = strings.Repeat("Keep each function short, and name it well.\n", 1000) + body
		}
		source += "-- .trellis/rules/" + name + ".md --\n---\npaths:\n  - \"" + name + "/**/*.go\"\n---\n" + body +
			"-- " + name + "/v1/a.go --\nold\n-- " + name + "/v1/b.go --\nold\n"
	}
	return source
}

func TestScopedRuleArrivesWithAFirstTouch(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, scopedSource())
		elsewhere, long := harness.Read("other.txt"), harness.Shell("sort long/v1/a.go")
		first := map[string]*harness.Step{
			"READ_RULE":   harness.Read("read/v1/a.go"),
			"SHELL_RULE":  harness.Shell("cat shell/v1/a.go"),
			"PIPE_RULE":   harness.Shell("cat pipe/v1/a.go | head -3"),
			"CREATE_RULE": harness.Write("create/v1/new.go", "new\n"),
			"EDIT_RULE":   harness.Shell("sed -i s/old/new/ edit/v1/a.go && false"),
			"FOLDER_RULE": harness.Read("pkg/a.go"),
			"AGENT_RULE":  harness.Read("agent/v1/b.go"), // after a sub-agent has had it
			"MOVED_RULE":  harness.Shell("cd moved/v1 && cat a.go"),
		}
		if is(client, "droid") { // it runs no hook after a command that failed
			first["EDIT_RULE"] = harness.Shell("sed -i s/old/new/ edit/v1/a.go")
		}
		delegate := harness.Agent("builder", harness.Shell("sort pipe/v1/a.go"), harness.Shell("sort pipe/v1/b.go"),
			harness.Read("read/v1/b.go"), harness.Read("agent/v1/a.go"), harness.Read("pkg/b.go"))
		steps := []*harness.Step{
			elsewhere, first["READ_RULE"], harness.Read("read/v1/b.go"), harness.Shell("sort read/v1/a.go"),
			first["SHELL_RULE"], harness.Shell("sort shell/v1/b.go"), first["PIPE_RULE"],
			first["CREATE_RULE"], harness.Write("create/v1/newer.go", "new\n"), first["EDIT_RULE"], first["FOLDER_RULE"], long,
		}
		if !is(client, "droid") { // it launches no sub-agent without a login
			steps = append(steps, delegate)
		}
		run := p.Run("Begin the work.", append(steps, harness.Shell("sort pipe/v1/b.go"), first["AGENT_RULE"], first["MOVED_RULE"])...)

		if before := run.Opening() + run.Result(elsewhere); strings.Contains(before, "_RULE") {
			t.Errorf("a rule arrived before any matching file was touched:\n%s", before)
		}
		if hooksByUser(client) { // the model is only told where each text is
			wantCounts(t, "the conversation", run.Text(), map[string]int{"_RULE": 0, "rules/read.md": 1, "rules/unused.md": 1})
			wantCounts(t, "the result of the read", run.Result(first["FOLDER_RULE"]), map[string]int{"pkg/AGENTS.md": 1})
			return
		}
		for rule, step := range first {
			if !strings.Contains(run.Result(step), rule) || run.Count(rule) != 1 {
				t.Errorf("%s arrived %d times, and its first touch gave:\n%s", rule, run.Count(rule), run.Result(step))
			}
		}
		if run.Count("UNUSED_RULE") != 0 {
			t.Error("a rule arrived whose files were never touched")
		}
		// A text past the client's limit is named, and never cut.
		result := run.Result(long)
		whole := strings.Count(result, "Keep each function short") == 1000 && strings.Contains(result, "LONG_RULE")
		if named := strings.Contains(result, "long.md now"); whole == named {
			t.Errorf("the long rule is neither whole nor named, in %d bytes:\n%.600s", len(result), result)
		}
		for _, rule := range []string{"PIPE_RULE", "READ_RULE", "AGENT_RULE", "FOLDER_RULE"} {
			if !is(client, "droid") && run.Agent(delegate).Count(rule) != 1 {
				t.Errorf("a sub-agent got %s %d times", rule, run.Agent(delegate).Count(rule))
			}
		}
	})
}

// padding makes the steps before it old, since a compaction keeps the latest messages as they are.
func padding() (steps []*harness.Step) {
	for i := range 8 {
		steps = append(steps, harness.Shell(fmt.Sprintf("seq %d 3000", i)))
	}
	return steps
}

func TestScopedTextArrivesAgainAfterCompaction(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, scopedSource())
		p.Setenv("COPILOT_PROVIDER_MAX_PROMPT_TOKENS=200000") // it knows no limit for the mock
		touches := func(file string) []*harness.Step {
			return []*harness.Step{harness.Shell("sort shell/v1/" + file), harness.Read("read/v1/" + file), harness.Read("pkg/" + file)}
		}
		steps := append([]*harness.Step{harness.Shell("echo FIRST_$((1+1))")}, touches("a.go")...)
		steps = slices.Concat(steps, padding(), []*harness.Step{harness.FillContext(), harness.Shell("true")}, touches("b.go"))
		run := p.Run("Begin the work.", steps...)
		wanted := 1 + run.Count("FIRST_2") // a compaction may keep the first steps, and with them the first copy
		for _, text := range []string{"SHELL_RULE", "READ_RULE", "FOLDER_RULE"} {
			if run.Count(text) != wanted {
				t.Errorf("after the compaction, %s is there %d times", text, run.Count(text))
			}
		}
	}, harness.Claude, harness.Codex, harness.Copilot, harness.CodeBuddy, harness.Droid, harness.OpenCode, harness.Kilo, harness.Pi)
}

func TestScopedRuleInAResumedConversation(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, scopedSource())
		touch := harness.Shell("sort shell/v1/a.go")
		p.Run("Begin the work.", touch)
		if run := p.Resume("Go on.", append(padding(), touch)...); run.Count("SHELL_RULE") != 1 {
			t.Errorf("the rule is there %d times", run.Count("SHELL_RULE"))
		}
		if is(client, "gemini") { // it compacts only what came before the latest prompt
			run := p.Resume("Fill the context.", harness.FillContext(), harness.Shell("true"), touch)
			if run.Count("Begin the work.") != 0 || run.Count("SHELL_RULE") != 1 {
				t.Errorf("the client did not compact, or the rule is there %d times", run.Count("SHELL_RULE"))
			}
		}
	}, harness.Claude, harness.Codex, harness.Copilot, harness.CodeBuddy, harness.Droid, harness.Gemini, harness.OpenCode, harness.Pi,
		harness.Qwen, harness.Cline)
}
