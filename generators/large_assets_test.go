package generators_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/generators"
)

// A large asset is never in memory whole, so it takes a path of its own through the plan.
func TestALargeAssetIsOwnedLikeAnyOther(t *testing.T) {
	const source, copied = ".trellis/skills/s/data.bin", ".claude/skills/s/data.bin"
	root := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name string, content []byte) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		check(os.WriteFile(filepath.Join(root, name), content, 0o666))
	}
	version := func(mark string) []byte { return append(bytes.Repeat([]byte("\x00\r\n\r"), 1<<19), mark...) }
	plan := func() *generators.Plan {
		t.Helper()
		project, err := generators.Open(root, generators.Options{})
		check(err)
		planned, err := project.Plan()
		check(err)
		return planned
	}
	expect := func(name, mark string) {
		t.Helper()
		if found, err := os.ReadFile(filepath.Join(root, name)); !bytes.Equal(found, version(mark)) {
			t.Fatalf("%s is not version %s: %v", name, mark, err)
		}
	}
	write(".trellis/config.yaml", []byte("platforms: [claude]\nbuiltin: false\n"))
	write(".trellis/skills/s/SKILL.md", []byte("---\ndescription: d\n---\nx\n"))
	for _, mark := range []string{"one", "two"} {
		write(source, version(mark))
		check(plan().Apply())
		expect(copied, mark)
		if again := plan(); len(again.Changes) > 0 || again.LockOutdated {
			t.Fatalf("version %s does not settle: %v", mark, again.Changes)
		}
	}

	// The source is saved between the plan and the copy.
	write(source, version("old"))
	stale := plan()
	write(source, version("new"))
	check(stale.Apply())
	expect(copied, "new")
	if again := plan(); len(again.Changes)+len(again.Conflicts) > 0 || again.LockOutdated {
		t.Fatal("the lock does not have what was copied")
	}

	// A source that has another size by then is named itself, and the next run finishes.
	for _, size := range []int{100 << 10, 2 << 20} {
		write(source, make([]byte, size))
		stale = plan()
		write(source, make([]byte, size+1))
		if err := stale.Apply(); err == nil || !strings.HasPrefix(err.Error(), source+":1:1: cannot read this: it changed") {
			t.Fatalf("a source that grew from %d bytes gave %v", size, err)
		}
		write(source, version("new"))
		check(plan().Apply())
		expect(copied, "new")
	}

	write(copied, version("own"))
	if err := plan().Apply(); !errors.Is(err, generators.ErrConflicts) {
		t.Fatalf("an edited copy gave %v", err)
	}
	expect(copied, "own")

	write(copied, version("new"))
	check(os.Remove(filepath.Join(root, source)))
	removal := plan()
	check(removal.Apply())
	expect(filepath.Join(removal.BackupDir, copied), "new") // git does not have it
	if _, err := os.Stat(filepath.Join(root, copied)); err == nil {
		t.Fatal("the stale copy stays")
	}
}
