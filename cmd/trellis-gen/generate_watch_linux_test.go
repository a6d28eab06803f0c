package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWatchingKeepsNoFilesOpenFromEarlierRuns(t *testing.T) {
	p := newChangingProject(t)
	watcher := exec.Command("trellis-gen", "-C", p.root, "generate", "--watch")
	watcher.Env = append(cleanEnv(os.Getenv("PATH"), t.TempDir()), "GOGC=off") // so that no collection comes by chance
	if err := watcher.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = watcher.Process.Kill(), watcher.Wait() }()
	await := func(what string, done func() bool) {
		for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("waited in vain until %s", what)
			}
		}
	}
	const runs = 6
	for run := range runs {
		body := fmt.Sprintf("Version %d.\n", run)
		p.write(".trellis/commands/one.md", body)
		await("the output was written", func() bool {
			output, _ := os.ReadFile(filepath.Join(p.root, ".claude/commands/one.md"))
			return strings.Contains(string(output), body)
		})
	}
	await("earlier runs had closed the project's folder", func() bool {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", watcher.Process.Pid))
		open := 0
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); target == p.root {
				open++
			}
		}
		return open < runs/2
	})
}
