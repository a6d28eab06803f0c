//go:build conformance && linux

package conformance

import (
	"regexp"
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

func instructionsTrial() trial {
	return trial{feature: "instructions", judge: func(v *verdict) {
		v.expectCount(v.run.Opening(), "INSTRUCTIONS_TEXT", 1)
		v.expectCount(v.run.Text(), "INSTRUCTIONS_TEXT", 1)
	}}
}

func rulesTrial() trial {
	return trial{"rules", []*harness.Step{harness.Read("api/v1/server.go")}, func(v *verdict) {
		opening := v.run.Opening()
		v.expectCount(v.run.Text(), "ALWAYS_RULE", 1)
		v.expectCount(opening, "SCOPED_RULE", 0)
		if hooksByUser(v.client) {
			v.expectCount(v.run.Text(), "SCOPED_RULE", 0)
		} else {
			v.expectCount(v.run.Text(), "SCOPED_RULE", 1)
		}
		if is(v.client, "claude", "copilot", "codebuddy", "qwen") {
			return
		}
		// The others have no scoped rules, so our hook sent it. For when hooks are off, the instructions point to the file.
		v.expectCount(opening, "api/**/*.go", 1)
		pointer := regexp.MustCompile(`[\w./-]+/api\.md`).FindString(opening)
		v.expect(pointer != "" && strings.Contains(v.ReadFile(pointer), "SCOPED_RULE"), "nothing points to the scoped rule")
	}}
}

// listedSkill is the text by which the model learns of the skill. Cline sends no descriptions.
func listedSkill(client *harness.Client) string {
	if is(client, "cline") {
		return "release."
	}
	return "SKILL_DESCRIPTION"
}

func skillsTrial() trial {
	return trial{feature: "skills", judge: func(v *verdict) {
		v.expectCount(v.run.Opening(), listedSkill(v.client), 1)
		v.expectCount(v.run.Opening(), "SKILL_BODY", 0)
	}}
}

// typed is how a user of the client calls a command.
func typed(client *harness.Client, command string) string {
	if is(client, "codex") {
		return "$" + command
	}
	if is(client, "kimi") {
		return "/skill:" + command
	}
	return "/" + command
}

func commandsTrial() trial {
	return trial{feature: "commands", judge: func(v *verdict) {
		// A headless Gemini puts this context first, and then sees no command.
		v.WriteFile("no-session-context", "")
		opening := v.Run(typed(v.client, "greet Ada Grace")).Opening()
		v.expectCount(opening, "COMMAND_BODY", 1)
		if is(v.client, "codex", "copilot", "cline") {
			// The command arrives beside what was typed.
			v.expect(strings.Contains(opening, "Ada Grace"), "the arguments did not reach the model")
		} else {
			v.expectCount(opening, "<Ada Grace>", 1)
		}
	}}
}
