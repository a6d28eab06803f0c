package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

func guardGroup(b *bench) {
	for _, size := range []struct {
		rules  int
		target target
	}{{10, atMost(8)}, {200, atMost(13)}} {
		dir, empty := b.guardedProject(size.rules), emptyProgram()
		write := func(file string) *trial {
			return hook(dir, "claude", "PreToolUse", object{"tool_name": "Write",
				"tool_input": object{"file_path": filepath.Join(dir, file), "content": "package main\n"}})
		}
		shell := hook(dir, "claude", "PreToolUse", shellCall("cd src && go test ./... > test.log 2>&1")).silently()
		allowed, denied := write("src/main.go").silently(), write("infra0/main.tf").printing("project.yaml")
		b.race(quickRounds, shell, allowed, denied, empty)
		rules := count(size.rules, "rules")
		b.add("Pre-tool hook, a shell command, "+rules, shell, empty, size.target)
		b.add("Pre-tool hook, an edit, "+rules, allowed, empty, size.target)
		b.add("Pre-tool hook, a denied edit, "+rules, denied, empty, size.target)
	}

	files := b.scaled(50_000)
	dir, smaller := b.stagedChange(files), b.stagedChange(files/10)
	check, status := ours(dir, "guard", "check", "--staged"), command(dir, "git", "status").printing("m0/file0.go")
	tenth, workTree := ours(smaller, "guard", "check", "--staged").called(count(files/10, "files")), ours(dir, "guard", "check")
	b.race(2*mediumRounds, check, status, tenth, workTree)
	b.add("`guard check --staged`, a small change among "+count(files, "files"), check, status, atMost(2))
	b.add("The same, beside a tenth of the files", check, tenth, tenfold)
	b.add("`guard check` of the work tree", workTree, status)
	b.afterCall(dir, files)
	b.afterCall(smaller, files/10)
}

// afterCall times the check after a command that has written a protected file.
func (b *bench) afterCall(dir string, files int) {
	call := shellCall("make fmt")
	start := hook(dir, "claude", "PreToolUse", call)
	after, status := hook(dir, "claude", "PostToolUse", call).printing("infra0/main.tf"), command(dir, "git", "status")
	round := 0
	after.before = func(t *trial) {
		round++
		t.err = b.runOnce(start, false)
		time.Sleep(10 * time.Millisecond) // a file system's clock may tick that slowly
		b.write(dir, "infra0/main.tf", fmt.Sprintln("round", round))
	}
	afterReading, startUp := hook(dir, "claude", "PostToolUse", shellCall("git log -5 | head")).silently(), ours(dir, "--version")
	b.race(2*mediumRounds, after, status, afterReading, startUp)
	among := ", among " + count(files, "files")
	b.add("The check after a call that wrote"+among, after, status, atMost(1.5))
	floor := &trial{name: "start-up, then `git status`", times: []time.Duration{startUp.median() + status.median()}}
	b.add("The same, beside its floor", after, floor)
	b.add("The hook after a call that only read"+among, afterReading, startUp.called("start-up alone"), atMost(1.5))
}

// guardedProject has rules of the kinds that the hook judges: two in five are
// paths, two are commands and one is a dependency.
func (b *bench) guardedProject(rules int) string {
	list := func(indent, format string) string {
		var out strings.Builder
		for i := range rules / 5 {
			fmt.Fprintf(&out, indent+"- "+format+"\n", i)
		}
		return out.String()
	}
	dir := b.repository()
	b.do(dir, "trellis-gen", "init", "--platforms", "claude", "--user", "ada")
	b.write(dir, "src/main.go", "package main\n")
	b.write(dir, ".trellis/guard/project.yaml", "constraints:\n  read_only_paths:\n"+list("    ", "infra%d/")+
		"  forbidden_paths:\n"+list("    ", `"**/*.secret%d"`)+"  forbidden_dependencies:\n"+list("    ", "library%d"))
	b.write(
		dir,
		".trellis/guard/action.shell.yaml",
		"deny_commands:\n"+list("  ", "deploy%d --production")+list("  ", "git push remote%d"),
	)
	b.write(dir, ".trellis/guard/output.yaml", "output:\n  diff: {max_added_lines: 500}\n  security: {secrets_scan: true}\n")
	b.do(dir, "trellis-gen", "generate")
	return dir
}

func (b *bench) stagedChange(files int) string {
	dir, w := b.guardedProject(10), b.writer()
	file := func(i int) string { return fmt.Sprintf("src/m%d/file%d.go", i/25, i) }
	// Few distinct contents keep the set-up short; neither command reads them.
	for i := range max(files, 3) {
		b.write(dir, file(i), fmt.Sprintf("package m%d\n", i%100))
	}
	b.commitAll(dir)
	for i := range 3 {
		b.append(filepath.Join(dir, file(i)), "/*\n"+w.prose(2000)+"*/\n")
	}
	b.do(dir, "git", "add", "src/m0")
	return dir
}
