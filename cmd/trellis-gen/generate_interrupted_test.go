package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
)

// A changingProject is a project whose source goes through versions, beside
// files that its team wrote.
type changingProject struct {
	*testing.T
	root string
}

func newChangingProject(t *testing.T) changingProject {
	p := changingProject{t, t.TempDir()}
	p.write(".trellis/config.yaml", "platforms: [claude, codex, cursor]\n")
	p.write("AGENTS.md", "The team's text.\n")
	p.write(".claude/settings.json", "{\n  \"model\": \"opus\"\n}\n")
	p.write(".claude/agents/mine.md", "Written by hand.\n")
	return p
}

func (p changingProject) write(name, content string) {
	path := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		p.Fatal(err)
	}
}

// setVersion adds, changes and removes something of each sort of output.
func (p changingProject) setVersion(version int) {
	if err := os.RemoveAll(filepath.Join(p.root, ".trellis/agents")); err != nil {
		p.Fatal(err)
	}
	for i := range 40 {
		p.write(fmt.Sprintf(".trellis/agents/a%d.md", i+5*version),
			fmt.Sprintf("---\ndescription: Version %d.\n---\n%s\n", version, strings.Repeat("x", 200*i)))
	}
	p.write(".trellis/instructions.md", fmt.Sprintf("Version %d.\n", version))
	p.write(".trellis/permissions.yaml", fmt.Sprintf("deny: ['Bash(tool%d:*)']\n", version))
}

func (p changingProject) generate() error {
	if output, err := exec.Command("trellis-gen", "-C", p.root, "generate").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (p changingProject) files() map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(p.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".trellis/.runtime/") {
			content, _ := os.ReadFile(filepath.Join(p.root, name))
			files[name] = string(content)
		}
		return err
	})
	if err != nil {
		p.Fatal(err)
	}
	return files
}

// expectRecovery generates, and compares with a project that was never disturbed.
func (p changingProject) expectRecovery(version int) {
	p.Helper()
	undisturbed := newChangingProject(p.T)
	for _, project := range []changingProject{p, undisturbed} {
		project.setVersion(version)
		if err := project.generate(); err != nil {
			p.Fatal(err)
		}
	}
	if diff := cmp.Diff(undisturbed.files(), p.files()); diff != "" {
		p.Fatalf("version %d (-want +got):\n%s", version, diff)
	}
}

func TestTheRunAfterAKillFinishesTheJob(t *testing.T) {
	t.Parallel()
	p, random := newChangingProject(t), rand.New(rand.NewPCG(1, 2))
	pending := filepath.Join(p.root, ".trellis/.runtime/generated.pending")
	for version := 0; version < 24; version += 2 {
		p.setVersion(version)
		run := exec.Command("trellis-gen", "-C", p.root, "generate")
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan bool, 1)
		go func() { ended <- run.Wait() == nil }()
		for _, err := os.Stat(pending); err != nil && len(ended) == 0; _, err = os.Stat(pending) {
			time.Sleep(100 * time.Microsecond) // until it starts to write
		}
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		_ = run.Process.Kill() // it may have finished
		<-ended
		p.expectRecovery(version + random.IntN(2))
	}
}

func TestTheRunAfterAFailedWriteFinishesTheJob(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no limit on a file's size with which to make a write fail")
	}
	t.Parallel()
	p := newChangingProject(t)
	p.expectRecovery(0)
	p.setVersion(1)
	p.write(".trellis/agents/large.md", "---\ndescription: Large.\n---\n"+strings.Repeat("x", 200_000))
	// A limit on file size fails a write part of the way, as a full disk does.
	output, err := exec.Command("sh", "-c", `ulimit -f 100; exec trellis-gen -C "$0" generate`, p.root).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "large.md: file too large") {
		t.Fatalf("%v: %s", err, output)
	}
	p.expectRecovery(2)
}

func TestRunsAtOnceAllSucceed(t *testing.T) {
	t.Parallel()
	p := newChangingProject(t)
	for version := range 3 {
		p.setVersion(version)
		var runs errgroup.Group
		for range 4 {
			runs.Go(p.generate)
		}
		if err := runs.Wait(); err != nil {
			t.Fatal(err)
		}
		p.expectRecovery(version)
	}
}
