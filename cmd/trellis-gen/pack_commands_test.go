package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// mentionedCommands finds the calls of this program in a prompt: in inline
// code, on a line of their own, and in the workflow's table of task commands.
func mentionedCommands(prompt string) []string {
	prompt = strings.NewReplacer("{{.Command}}", "trellis-gen", "{{ .Command }}", "trellis-gen", "\\\n", " ").Replace(prompt)
	if _, table, found := strings.Cut(prompt, "`trellis-gen task …` |"); found {
		table, _, _ = strings.Cut(table, "\n\n")
		prompt = strings.Replace(prompt, "`trellis-gen task …` |"+table, strings.ReplaceAll(table, " `", " `trellis-gen task "), 1)
	}
	var calls []string
	for _, match := range regexp.MustCompile("(?m)`(trellis-gen [^`\n]+)`|^ *(trellis-gen .+)$").FindAllStringSubmatch(prompt, -1) {
		calls = append(calls, match[1]+match[2])
	}
	return calls
}

// packCommands lists the calls in each prompt of the pack, in their order.
func packCommands(t *testing.T) map[string][]string {
	t.Helper()
	calls := map[string][]string{"prelude": mentionedCommands(prompt.ContextPrelude(&spec.Agent{Context: "implement.jsonl"}, "trellis-gen"))}
	pack, count := spec.Builtin().FS, 0
	err := fs.WalkDir(pack, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		prompt, err := fs.ReadFile(pack, name)
		calls[name] = mentionedCommands(string(prompt))
		count += len(calls[name])
		return err
	})
	if err != nil || count < 50 {
		t.Fatalf("found %d commands: %v", count, err)
	}
	return calls
}

// exampleArgs fills in a mention's placeholders and splits it as a shell would.
func exampleArgs(t *testing.T, call string) []string {
	t.Helper()
	line := strings.NewReplacer(
		"new <kind> <name>", "new skill sample", "explain <path>", "explain .claude/agents/trellis-check.md",
		"remove-subtask <parent> <child>", "remove-subtask other third", "reopen <task>", "reopen old",
		"<task>", "first", "<parent>", "first", "<child>", "second", "<manifest>", "implement", "<path>", ".trellis/workflow.md",
		"<kind>", "agent", "<name>", "trellis-research", "<id>", "2.1", "<hash>", "abc1234",
		" ID ", " aaaa ", "YYYY-MM-DD", "2026-03-01", " 10m", " 1m", " 15m", " 1m",
	).Replace(call)
	commands, err := shell.Parse(regexp.MustCompile(`<([\w -]+)>`).ReplaceAllString(line, "$1"), ".")
	if err != nil || len(commands) == 0 {
		t.Fatalf("%s: %v", call, err)
	}
	return commands[0].Args()
}

// A sampleProject has tasks, and a home with the log of one conversation.
type sampleProject struct {
	t         *testing.T
	dir, home string
}

func newSampleProject(t *testing.T) sampleProject {
	p := sampleProject{t, t.TempDir(), t.TempDir()}
	p.run("init", "--platforms", "claude", "--user", "ann")
	p.run("task", "create", "first")
	p.run("task", "create", "second", "--no-start")
	p.run("task", "create", "other", "--no-start")
	p.run("task", "create", "third", "--no-start", "--parent", "other")
	p.run("task", "create", "old", "--no-start")
	p.run("task", "archive", "old")
	turn := fmt.Sprintf(`{"type":"user","cwd":%q,"timestamp":"2026-03-01T09:00:00Z","message":{"role":"user","content":"Add a retry with backoff"}}`, p.dir)
	err := errors.Join(
		fsx.WriteFile(filepath.Join(p.home, ".claude/projects/sample/aaaa-1.jsonl"), []byte(turn+"\n"), 0o666),
		fsx.WriteFile(filepath.Join(p.dir, "design.md"), []byte("A design.\n"), 0o666),
	)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p sampleProject) copy() sampleProject {
	dir := filepath.Join(p.t.TempDir(), "project")
	if err := os.CopyFS(dir, os.DirFS(p.dir)); err != nil {
		p.t.Fatal(err)
	}
	return sampleProject{p.t, dir, p.home}
}

// run finds the fake clients first on its PATH.
func (p sampleProject) run(args ...string) {
	cmd := exec.Command("trellis-gen", args...)
	cmd.Dir, cmd.Env = p.dir, append(cleanEnv(os.Getenv("PATH"), p.home), gitIdentity()...)
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Errorf("trellis-gen %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

// isWholeCall reports whether args can be run. Prose may name a command
// without its arguments.
func isWholeCall(t *testing.T, args []string) bool {
	t.Helper()
	cmd, rest, err := newRootCommand().Find(withoutRuntimeWord(args))
	if err != nil {
		t.Errorf("%s: %v", args, err)
		return false
	}
	return len(rest) > 0 || cmd.ValidateArgs(nil) == nil && cmd.ValidateRequiredFlags() == nil
}

func TestPackMentionsOnlyRealCommands(t *testing.T) {
	t.Parallel()
	sample, tried := newSampleProject(t), map[string]bool{}
	for _, calls := range packCommands(t) {
		for _, call := range calls {
			args := exampleArgs(t, call)
			if tried[call] || !isWholeCall(t, args) {
				continue
			}
			tried[call] = true
			if args[0] != "channel" && args[0] != "mem" {
				sample.copy().run(args...)
				continue
			}
			// These build on each other, and find the project by its path.
			if slices.Contains(args, "a,b") {
				sample.briefReviewers("a", "b")
			}
			sample.run(args...)
		}
	}
}

// briefReviewers does what the channel skill says only in prose.
func (p sampleProject) briefReviewers(names ...string) {
	for _, args := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-qm", "start"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = p.dir, append(cleanEnv(os.Getenv("PATH"), p.home), gitIdentity()...)
		if out, err := git.CombinedOutput(); err != nil {
			p.t.Fatalf("git %s: %v\n%s", args[0], err, out)
		}
	}
	for _, name := range names {
		p.run("channel", "spawn", "review", "--provider", "claude", "--as", name, "--worktree")
		p.t.Cleanup(func() { p.run("channel", "kill", "review", "--as", name) })
	}
	for _, name := range names {
		p.run("channel", "send", "review", "--as", "main", "--to", name, "Review it.")
	}
}
