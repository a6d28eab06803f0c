package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// status times the report on a busy project, where each worker has changes in its worktree.
func (b *bench) status() {
	const workers, callsEach, name = 6, 2000, "build"
	tasks := b.scaled(2000)
	dir := b.workflowProject(tasks, 1)
	b.commitAll(dir)
	b.do(dir, "trellis-gen", "channel", "create", name, "--task", "current-work")
	defer func() {
		for i := range workers {
			_, _ = output(b.command(dir, "trellis-gen", "channel", "kill", name, "--as", fmt.Sprint("w", i))) // it may not have started
		}
	}()
	var calls strings.Builder
	for i := range workers {
		worker := fmt.Sprint("w", i)
		b.do(dir, "trellis-gen", "channel", "spawn", name, "--provider", "claude", "--as", worker, "--worktree")
		b.write(dir, ".trellis/worktrees/"+name+"-"+worker+"/new.txt", worker)
		for n := range callsEach {
			fmt.Fprintf(&calls, `{"kind":"progress","by":"%s","detail":{"tool":"Read","input_summary":"file-%d"},`+
				`"seq":%d,"ts":"2026-03-02T10:00:02.114Z"}`+"\n", worker, n, 2+workers+i*callsEach+n)
		}
	}
	logs, _ := filepath.Glob(filepath.Join(b.home, ".trellis", "channels", "*", name, "events.jsonl"))
	for _, log := range logs {
		b.append(log, calls.String())
	}
	status, empty := ours(dir, "status").printing("build/w5"), emptyProgram()
	b.race(briefRounds, status, empty)
	b.add("`status`, 6 workers in worktrees and "+count(tasks, "tasks"), status, empty, atMost(40))
}
