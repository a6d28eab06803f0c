package main

import "fmt"

// workersChanges times the review of a worker's worktree, and bringing its work in.
func (b *bench) workersChanges() {
	files := b.scaled(100)
	b.growth("`channel diff`", mediumRounds, files, func(files int) *trial {
		t := ours("", "channel", "diff", "build", "w").printing(fmt.Sprintf("+++ b/src/file%d.go", files-1))
		t.dir = b.finishedWorker(files)
		return t.called(count(files, "changed files"))
	})
	b.growth("`channel merge`", slowRounds, files, func(files int) *trial {
		t := ours("", "channel", "merge", "build", "w", "--message", "Add the parts").printing("erged")
		t.before = func(t *trial) { t.dir = b.finishedWorker(files) }
		return t.called(count(files, "changed files"))
	})
}

// finishedWorker makes a project with guardrails, whose worker has left new files in its worktree.
func (b *bench) finishedWorker(files int) string {
	dir, w := b.guardedProject(10), b.writer()
	b.write(dir, ".trellis/guard/output.yaml", "output:\n  security: {secrets_scan: true}\n")
	b.do(dir, "trellis-gen", "generate")
	b.commitAll(dir)
	b.do(dir, "trellis-gen", "channel", "create", "build")
	b.do(dir, "trellis-gen", "channel", "spawn", "build", "--provider", "claude", "--as", "w", "--worktree")
	b.do(dir, "trellis-gen", "channel", "kill", "build", "--as", "w")
	for i := range files {
		b.write(dir, fmt.Sprintf(".trellis/worktrees/build-w/src/file%d.go", i), "/*\n"+w.prose(2000)+"*/\npackage main\n")
	}
	return dir
}
