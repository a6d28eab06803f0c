//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
)

// A hookClient is how a client that takes command hooks calls its shell tool,
// and how it must be told no.
type hookClient struct{ name, file, shellCall, refusal string }

func hookClients() []hookClient {
	call := func(tool string) string {
		return `{"session_id":"s","tool_name":"` + tool + `","tool_input":{"command":"deploy"}}`
	}
	const claudes, exit2 = `"permissionDecision":"deny"|exit status 2$`, `exit status 2$`
	return []hookClient{
		{"antigravity", ".agents/hooks.json", `{"toolCall":{"name":"run_command","args":{"CommandLine":"deploy"}}}`, `"decision":"deny"|exit status`},
		{"claude", ".claude/settings.json", call("Bash"), claudes},
		{"codebuddy", ".codebuddy/settings.json", call("Bash"), claudes},
		{"codex", ".codex/hooks.json", call("Bash"), claudes},
		{"copilot", ".github/hooks/trellis.json", call("Bash"), `\{"permissionDecision":"deny"|exit status`},
		{"cursor", ".cursor/hooks.json", call("Shell"), `"permission":"deny"|exit status 2$|(?s)^failClosed.*exit status`},
		{"devin", ".devin/hooks.v1.json", call("exec"), `"decision":"block"|exit status 2$`},
		{"droid", ".factory/hooks.json", call("Execute"), claudes},
		{"gemini", ".gemini/settings.json", call("run_shell_command"), `"decision":"deny"|exit status (2|127)$`},
		{"kiro", ".kiro/hooks/trellis.json", call("execute_bash"), exit2},
		{"qoder", ".qoder/settings.json", call("Bash"), exit2},
	}
}

// hookProject generates all platforms from files, given as name and content.
func hookProject(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	files = append([]string{".trellis/config.yaml", "platforms: all\n", "sub/dir/keep", ""}, files...)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(root, files[i])
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(files[i+1]), 0o777) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if out, err := exec.Command("trellis-gen", "-C", root, "generate").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return root
}

// hookEntries returns the objects that hold a command line, anywhere in value.
func hookEntries(value any) (entries []map[string]any) {
	children, _ := value.([]any)
	if object, isObject := value.(map[string]any); isObject {
		if object["type"] == "command" {
			return append(entries, object)
		}
		for _, child := range object {
			children = append(children, child)
		}
	}
	for _, child := range children {
		entries = append(entries, hookEntries(child)...)
	}
	return entries
}

// entry returns the client's one PreToolUse entry.
func (c hookClient) entry(t *testing.T, root string) map[string]any {
	t.Helper()
	var settings any
	data, _ := os.ReadFile(filepath.Join(root, c.file))
	if err := json.Unmarshal(data, &settings); err != nil {
		t.Fatalf("%s: %v", c.file, err)
	}
	entries := slices.DeleteFunc(hookEntries(settings), func(entry map[string]any) bool {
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
	if output = string(out); err != nil {
		output += err.Error()
	}
	if entry["failClosed"] == true {
		output = "failClosed " + output
	}
	return regexp.MustCompile(c.refusal).MatchString(output), output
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

func TestAgentLimitsBlockOnlySubagentsWithoutTheProgram(t *testing.T) {
	t.Parallel()
	root := hookProject(t, ".trellis/agents/reader.md", "---\ndescription: Reads.\ntools: Read\n---\nRead.\n")
	codex := hookClients()[3]
	inSubagent := strings.Replace(codex.shellCall, "{", `{"agent_id":"1","agent_type":"reader",`, 1)
	for _, path := range []string{os.Getenv("PATH"), pathWithoutUs(t)} {
		if refused, out := codex.fire(t, root, path, codex.shellCall); refused {
			t.Errorf("the main conversation was refused: %s", out)
		}
		if refused, out := codex.fire(t, root, path, inSubagent); !refused {
			t.Errorf("the reader was not refused: %s", out)
		}
	}
}

func TestRelativeRuntimeCommandWorksFromASubFolder(t *testing.T) {
	t.Parallel()
	root := hookProject(t, ".trellis/config.yaml", "platforms: all\nruntime: {command: '\"./my tools/tg\"'}\n",
		"my tools/tg", "#!/bin/sh\nexec trellis-gen \"$@\"\n", ".trellis/hooks.yaml", "hooks: [{event: PreToolUse, command: exit 2}]\n")
	codex := hookClients()[3]
	if refused, out := codex.fire(t, root, os.Getenv("PATH"), codex.shellCall); !refused {
		t.Errorf("the hook did not run: %s", out)
	}
}
