//go:build unix

// These tests run the POSIX lines of entries in /bin/sh. hook_shells_test.go has the lines for Windows.

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
)

// entry returns the client's one PreToolUse entry.
func (c hookClient) entry(t *testing.T, root string) map[string]any {
	t.Helper()
	entries := slices.DeleteFunc(c.entries(t, root), func(entry map[string]any) bool {
		parsed, _ := callback.ParseHook(entry["command"].(string))
		return parsed.Platform != c.name || parsed.Event != hook.PreToolUse
	})
	if len(entries) != 1 {
		t.Fatalf("%s has %d entries for PreToolUse", c.file, len(entries))
	}
	return entries[0]
}

// fire runs the entry as the client would, from a sub-folder.
func (c hookClient) fire(t *testing.T, root, path, payload string) (refused bool, output string) {
	t.Helper()
	entry := c.entry(t, root)
	cmd := exec.Command("/bin/sh", "-c", entry["command"].(string))
	cmd.Dir, cmd.Env, cmd.Stdin = filepath.Join(root, "sub", "dir"), cleanEnv(path, root), strings.NewReader(payload)
	out, err := cmd.CombinedOutput()
	return c.refuses(entry, string(out), err)
}

// pathWithoutUs holds the one program that entries use beside ours.
func pathWithoutUs(t *testing.T) string {
	dir := t.TempDir()
	grep, err := exec.LookPath("grep")
	if err != nil || os.Symlink(grep, filepath.Join(dir, "grep")) != nil {
		t.Fatal("cannot link grep")
	}
	return dir
}

func TestUsersHookBlocksEachClientsShell(t *testing.T) {
	t.Parallel()
	const command = `grep -q '"command":"deploy"' && test -d "$CLAUDE_PROJECT_DIR/sub" -a -d sub && echo "it's \$paused" >&2 && exit 2; exit 0`
	root := hookProject(t, ".trellis/hooks.yaml", "hooks:\n- event: PreToolUse\n  matcher: Bash\n  command: |\n    "+command+"\n")
	for _, c := range hookClients() {
		if refused, out := c.fire(t, root, os.Getenv("PATH"), c.shellCall); !refused || !strings.Contains(out, "it's $paused") {
			t.Errorf("%s was not refused: %s", c.name, out)
		}
		if refused, out := c.fire(t, root, os.Getenv("PATH"), `{"tool_name":"other","tool_input":{"command":"deploy"}}`); refused {
			t.Errorf("%s was refused another tool: %s", c.name, out)
		}
		if refused, out := c.fire(t, root, pathWithoutUs(t), c.shellCall); refused {
			t.Errorf("%s is blocked without the program: %s", c.name, out)
		}
	}
	// Copilot also runs Claude's entries, and takes any failure for a refusal.
	if _, out := hookClients()[1].fire(t, root, pathWithoutUs(t), ""); strings.Contains(out, "exit status") || !strings.Contains(out, "did not run") {
		t.Errorf("Claude's entry fails or says nothing without the program: %s", out)
	}
}

func TestGuardrailsBlockWithoutTheProgram(t *testing.T) {
	t.Parallel()
	root := hookProject(t, ".trellis/guard/action.deploy.yaml", "deny_commands: [deploy]\n")
	for _, c := range hookClients() {
		if refused, out := c.fire(t, root, os.Getenv("PATH"), c.shellCall); !refused || strings.Contains(out, "is missing") {
			t.Errorf("%s was not refused by the rule: %s", c.name, out)
		}
		harmless := strings.Replace(c.shellCall, "deploy", "ls", 1)
		if refused, out := c.fire(t, root, os.Getenv("PATH"), harmless); refused {
			t.Errorf("%s was refused ls: %s", c.name, out)
		}
		if refused, out := c.fire(t, root, pathWithoutUs(t), harmless); !refused || !strings.Contains(out, "trellis-gen") {
			t.Errorf("%s is not blocked without the program: %s", c.name, out)
		}
		if entry := fmt.Sprint(c.entry(t, root)); !strings.Contains(entry, "install") {
			t.Errorf("%s is not told what to install: %s", c.name, entry)
		}
	}
}

// Cursor's CLI runs its own entries and Claude's with the payload appended.
func TestEntriesTakeAHereDocument(t *testing.T) {
	t.Parallel()
	root := hookProject(t, ".trellis/guard/action.deploy.yaml", "deny_commands: [deploy]\n")
	const payload = `{"cursor_version":"3","tool_name":"Shell","tool_input":{"command":"ls"}}`
	for _, c := range []hookClient{hookClients()[1], hookClients()[5]} {
		cmd := exec.Command("/bin/sh", "-c", c.entry(t, root)["command"].(string)+" <<'END'\n"+payload+"\nEND")
		cmd.Dir, cmd.Env = root, cleanEnv(os.Getenv("PATH"), root)
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != "{}\n" {
			t.Errorf("the entry for %s answered %s, %v", c.name, out, err)
		}
	}
}

func TestRelativeRuntimeCommandWorksFromASubFolder(t *testing.T) {
	t.Parallel()
	root := hookProject(t, ".trellis/config.yaml", everyHookClient+"runtime: {command: '\"./my tools/tg\"'}\n",
		"my tools/tg", "#!/bin/sh\nexec trellis-gen \"$@\"\n", ".trellis/hooks.yaml", "hooks: [{event: PreToolUse, command: exit 2}]\n")
	codex := hookClients()[3]
	if refused, out := codex.fire(t, root, os.Getenv("PATH"), codex.shellCall); !refused {
		t.Errorf("the hook did not run: %s", out)
	}
}
