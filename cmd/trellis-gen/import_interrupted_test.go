package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// newClientsRepository has hand-written files of two clients, and no source.
func newClientsRepository(t *testing.T) changingProject {
	p := changingProject{t, t.TempDir()}
	p.write("AGENTS.md", "For all.\n")
	p.write("CLAUDE.md", "For Claude.\n")
	p.write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make"}]}]}}`)
	p.write(".codex/agents/a0.toml", "name = 'a0'\ndescription = 'Differs'\ndeveloper_instructions = 'Other.'\n")
	for i := range 20 {
		p.write(fmt.Sprintf(".claude/agents/team/a%d.md", i), "---\ndescription: Helps\n---\nHelp.\n")
		p.write(fmt.Sprintf(".claude/skills/s%d/SKILL.md", i), "---\ndescription: Reads\n---\nRead.\n")
		p.write(fmt.Sprintf(".claude/skills/s%d/notes.txt", i), "Notes.\n")
	}
	return p
}

func (p changingProject) command(name string) *exec.Cmd {
	return exec.Command("trellis-gen", "-C", p.root, name)
}

// expectImported runs a command, and compares with an import that was never disturbed.
func (p changingProject) expectImported(command string) {
	p.Helper()
	undisturbed := newClientsRepository(p.T)
	for _, run := range []*exec.Cmd{p.command(command), undisturbed.command("import")} {
		if output, err := run.CombinedOutput(); err != nil {
			p.Fatalf("%v: %s", err, output)
		}
	}
	if diff := cmp.Diff(undisturbed.files(), p.files()); diff != "" {
		p.Fatalf("after %s (-want +got):\n%s", command, diff)
	}
}

// killImportAt starts an import, and kills it once a file has appeared.
func (p changingProject) killImportAt(file string) {
	run := p.command("import")
	if err := run.Start(); err != nil {
		p.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- run.Wait() }()
	for len(ended) == 0 {
		if _, err := os.Stat(filepath.Join(p.root, file)); err == nil {
			_ = run.Process.Kill() // it may have finished
		}
		time.Sleep(50 * time.Microsecond)
	}
}

func TestImportAfterAKillFinishesTheJob(t *testing.T) {
	t.Parallel()
	for _, file := range []string{".trellis/.runtime/import", ".trellis/config.yaml", ".trellis/agents", ".trellis/.runtime/backups", ".agents"} {
		p := newClientsRepository(t)
		p.killImportAt(file)
		p.expectImported("import")
	}
}

func TestGenerateAfterAKilledImportWritesNothingTwice(t *testing.T) {
	t.Parallel()
	p := newClientsRepository(t)
	p.killImportAt(".trellis/instructions.md")
	p.expectImported("generate")
}

func TestImportAfterAFailedWriteFinishesTheJob(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no limit on a file's size with which to make a write fail")
	}
	t.Parallel()
	p := newClientsRepository(t)
	// A limit on file size fails a write part of the way, as a full disk does.
	output, err := exec.Command("sh", "-c", `ulimit -f 4; exec trellis-gen -C "$0" import`, p.root).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "file too large") {
		t.Fatalf("%v: %s", err, output)
	}
	p.expectImported("import")
}

func TestTheLibraryWritesNothingWhileAnImportIsUnfinished(t *testing.T) {
	t.Parallel()
	p := newClientsRepository(t)
	p.expectImported("import")
	// This is what a kill leaves after the source is in place: a record of the steps, and outputs to write.
	p.write(trellisdir.PendingImport, "{}")
	if err := os.RemoveAll(filepath.Join(p.root, ".codex/agents/a1.toml")); err != nil {
		t.Fatal(err)
	}
	before := p.files()
	project, err := generators.Open(p.root, generators.Options{Force: []string{"."}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := project.Generate(); !errors.Is(err, generators.ErrUnfinishedImport) {
		t.Fatalf("Generate returned %v", err)
	}
	if diff := cmp.Diff(before, p.files()); diff != "" {
		t.Fatalf("Generate changed files (-before +after):\n%s", diff)
	}
	p.expectImported("generate")
}

func TestImportsAtOnceLoseNothing(t *testing.T) {
	t.Parallel()
	p := newClientsRepository(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { _ = p.command("import").Run() }) // all but one may be told to try again
	}
	runs.Wait()
	p.expectImported("generate")
}

func TestAKilledImportThatWasUndoneTakesNothingOver(t *testing.T) {
	t.Parallel()
	p := newClientsRepository(t)
	p.write(".trellis/config.yaml", "platforms: [claude, codex]\nbuiltin: false\n")
	before := p.files()
	p.killImportAt(".trellis/.runtime/generated.pending")
	for name := range p.files() { // as git reset --hard and git clean -fd would
		if err := os.Remove(filepath.Join(p.root, name)); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range before {
		p.write(name, content)
	}
	if err := p.generate(); err != nil {
		t.Fatal(err)
	}
	after := p.files()
	for name, content := range before {
		if after[name] != content {
			t.Errorf("%s now holds %q", name, after[name])
		}
	}
}
