package git

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

func TestCommitOnlyLeavesOtherWorkAlone(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, count := range []int{2, 300} {
		dir := t.TempDir()
		run := func(args ...string) string {
			out, err := Run(dir, args...)
			if err != nil {
				t.Fatal(err)
			}
			return out
		}
		write := func(content string, files ...string) {
			for _, file := range files {
				if err := fsx.WriteFile(filepath.Join(dir, "app", file), []byte(content), 0o666); err != nil {
					t.Fatal(err)
				}
			}
		}
		var chosen []string
		for i := range count {
			chosen = append(chosen, fmt.Sprintf("tasks/%d/task.json", i))
		}
		run("init")
		run("config", "user.name", "t")
		run("config", "user.email", "t@example.com")
		write("old", "tasks/edited", "tasks/staged", "code", chosen[0])
		run("add", ".")
		run("commit", "-m", "first")
		write("new!", append(chosen, "tasks/edited", "tasks/staged", "tasks/untracked", "code")...)
		run("add", "app/tasks/staged", "app/code")

		if committed, err := CommitOnly(filepath.Join(dir, "app"), "second", chosen); !committed || err != nil {
			t.Fatalf("%d paths: committed %v: %v", count, committed, err)
		}
		const want = "M  app/code\n M app/tasks/edited\nM  app/tasks/staged\n?? app/tasks/untracked"
		if left := run("status", "--porcelain"); left != want {
			t.Errorf("%d paths left:\n%s", count, left)
		}
	}
}
