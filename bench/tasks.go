package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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

	tenTimes := b.workflowProject(10*tasks, 1)
	few, many := count(tasks, "tasks"), count(10*tasks, "tasks")
	list := func(dir string, n int) *trial {
		return ours(dir, "task", "list").printing(fmt.Sprintf("Total: %d task(s)", n))
	}
	b.quickJob("`task list`", list(dir, tasks).called(few), list(tenTimes, 10*tasks).called(many), atMost(40))
	b.quickJob("Completing `task start`", completion(dir, "task start", "current-work").called(few),
		completion(tenTimes, "task start", "current-work").called(many), atMost(10))

	one, ten := ours(dir, "task", "ready").called(few), ours(tenTimes, "task", "ready").called(many)
	b.race(mediumRounds, one.printing("task-0"), ten.printing("task-0"))
	b.addGrowth("`task ready`, in chains of `--after`", one, ten)
	one, ten = b.startNext(dir).called(few), b.startNext(tenTimes).called(many)
	b.race(mediumRounds, one, ten)
	b.addGrowth("`task start --next`", one, ten)
	b.growth("`task archive` of a parent, with its commit", slowRounds, b.scaled(300), b.archiveParent)
}

// startNext claims a task each time, after the one that it last claimed is done.
func (b *bench) startNext(dir string) *trial {
	t := ours(dir, "task", "start", "--next").printing("task-")
	t.before = func(*trial) {
		b.do(dir, "trellis-gen", "task", "set-status", b.do(dir, "trellis-gen", "task", "current"), "completed")
	}
	return t
}

// archiveParent gives each run a new project, in which a task's subtasks are all done.
func (b *bench) archiveParent(subtasks int) *trial {
	const parent = "01-01-parent"
	t := ours("", "task", "archive", parent).printing("archive/").called(count(subtasks, "subtasks"))
	t.before = func(t *trial) {
		t.dir = b.workflowProject(1, 0)
		var children []string
		for i := range subtasks {
			children = append(children, fmt.Sprint("01-02-part-", i))
			b.writeTask(t.dir, children[i], object{"status": "completed", "parent": parent})
		}
		b.writeTask(t.dir, parent, object{"status": "in_progress", "children": children})
		b.commitAll(t.dir)
		b.settle()
	}
	return t
}

func (b *bench) writeTask(dir, name string, record object) {
	b.write(dir, ".trellis/tasks/"+name+"/task.json", jsonText(record))
}

// workflowProject has the built-in workflow, read-only agents, and tasks of
// which one is under way. The others form chains, each task after the one before.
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
	var fields object
	b.check(json.Unmarshal(record, &fields))
	const chainLength = 100
	for i, last := 0, ""; i < tasks-1 && b.err == nil; i++ {
		slug := fmt.Sprint("task-", i)
		fields["id"], fields["name"], fields["title"], fields["meta"] = slug, slug, w.words(6), object{}
		if i%chainLength > 0 {
			fields["meta"] = object{"after": last}
		}
		last = fmt.Sprintf("%02d-%02d-%s", 1+w.IntN(12), 1+w.IntN(28), slug)
		b.writeTask(dir, last, fields)
	}
	b.do(dir, "trellis-gen", "task", "start", current)
	return dir
}
