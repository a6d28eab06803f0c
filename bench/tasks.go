package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// conversation is the session that every hook and command belongs to.
const conversation = "bench"

type object = map[string]any

func jsonText(value any) string {
	data, _ := json.Marshal(value) // only text, numbers, lists and maps come here
	return string(data)
}

// hook sends a payload in Claude Code's form, which the clients here share.
func hook(dir, platform, event string, fields object) *trial {
	payload := object{"session_id": conversation, "cwd": dir, "hook_event_name": event}
	maps.Copy(payload, fields)
	t := ours(dir, "runtime", "hook", platform, event)
	t.stdin = jsonText(payload)
	return t
}

func shellCall(line string) object {
	return object{"tool_name": "Bash", "tool_input": object{"command": line}}
}

func (t *trial) silently() *trial { t.silent = true; return t }

func tasksGroup(b *bench) {
	tasks, agents := b.scaled(2000), b.scaled(2500)
	dir := b.workflowProject(tasks, agents)
	size := ", " + count(tasks, "tasks") + " and " + count(agents, "agents")
	lastAgent := fmt.Sprint("agent-", agents-1)
	limited := shellCall("rm -r build")
	limited["agent_id"], limited["agent_type"] = "child", lastAgent

	empty := emptyProgram()
	rows := []struct {
		work string
		*trial
	}{
		{"Prompt hook", hook(dir, "claude", "UserPromptSubmit", object{"prompt": "go on"}).printing("current-work (in_progress)")},
		{"Pre-tool hook, allowing", hook(dir, "gemini", "PreToolUse", object{"hook_event_name": "BeforeTool",
			"tool_name": "run_shell_command", "tool_input": object{"command": "go test ./..."}}).silently()},
		{"Pre-tool hook, denying a limited agent", hook(dir, "codex", "PreToolUse", limited).printing("deny")},
		{
			"Sub-agent hook",
			hook(
				dir,
				"codex",
				"SubagentStart",
				object{"agent_id": "child", "agent_type": "trellis-implement"},
			).printing(
				"backend/index.md",
			),
		},
		{"`task current`", ours(dir, "task", "current").printing("current-work")},
	}
	start := hook(dir, "claude", "SessionStart", object{"source": "startup"}).printing("current-work")
	version := ours(dir, "--version")
	trials := []*trial{start, version, empty}
	for _, r := range rows {
		trials = append(trials, r.trial)
	}
	b.race(quickRounds, trials...)
	b.add("Start-up alone: `--version`", version, empty)
	for _, r := range rows {
		b.add(r.work+size, r.trial, empty, atMost(6))
	}
	b.add("Session start hook"+size, start, empty)

	total := func(n int) string { return fmt.Sprintf("Total: %d task(s)", n) }
	list := ours(dir, "task", "list").printing(total(tasks)).called(count(tasks, "tasks"))
	ten := ours(b.workflowProject(10*tasks, 1), "task", "list").printing(total(10 * tasks))
	empty = emptyProgram()
	b.race(3*mediumRounds, list, ten, empty)
	b.add("`task list`, "+list.name, list, empty, atMost(40))
	b.add("`task list`, "+count(10*tasks, "tasks"), ten, list, tenfold)
}

// workflowProject has the built-in workflow, read-only agents, and tasks of
// which one is under way.
func (b *bench) workflowProject(tasks, agents int) string {
	dir, w := b.repository(), b.writer()
	b.do(dir, "trellis-gen", "init", "--platforms", "claude,codex,gemini", "--user", "ada")
	for i := range agents {
		b.write(
			dir,
			fmt.Sprintf(".trellis/agents/agent-%d.md", i),
			"---\ndescription: "+w.words(14)+"\ntools: Read, Grep\n---\n"+w.prose(200),
		)
	}
	b.write(dir, ".trellis/permissions.yaml", `deny: ["Bash(git push --force:*)", "Read(./.env)"]`)
	b.write(dir, ".trellis/spec/backend/index.md", w.prose(4000))
	b.do(dir, "trellis-gen", "generate")
	current := b.do(dir, "trellis-gen", "task", "create", "Current work")
	b.do(dir, "trellis-gen", "task", "add-context", current, "implement", ".trellis/spec/backend")
	record, err := os.ReadFile(filepath.Join(dir, current, "task.json"))
	b.check(err)
	for i := range tasks - 1 {
		slug := fmt.Sprint("task-", i)
		own := strings.NewReplacer("current-work", slug, "Current work", w.words(6)).Replace(string(record))
		b.write(dir, fmt.Sprintf(".trellis/tasks/%02d-%02d-%s/task.json", 1+w.IntN(12), 1+w.IntN(28), slug), own)
	}
	b.do(dir, "trellis-gen", "task", "start", current)
	return dir
}
