package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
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
		{"codex", ".codex/hooks.json", call("Bash"), claudes + `|(?s)^failClosed.*exit status`},
		{"copilot", ".github/hooks/trellis.json", call("Bash"), `\{"permissionDecision":"deny"|exit status`},
		{"cursor", ".cursor/hooks.json", call("Shell"), `"permission":"deny"|exit status 2$|(?s)^failClosed.*exit status`},
		{"devin", ".devin/hooks.v1.json", call("exec"), `"decision":"block"|exit status 2$`},
		{"droid", ".factory/hooks.json", call("Execute"), claudes},
		{"gemini", ".gemini/settings.json", call("run_shell_command"), `"decision":"deny"|exit status (2|127)$`},
		{"kiro", ".kiro/hooks/trellis.json", call("execute_bash"), exit2},
		{"qoder", ".qoder/settings.json", call("Bash"), exit2},
		{"qwen", ".qwen/settings.json", call("run_shell_command"), claudes},
		{"trae", ".trae/hooks.json", call("RunCommand"), claudes},
	}
}

// everyHookClient is the line of a config that turns on each of hookClients.
const everyHookClient = "platforms: [all, qwen, trae]\n"

// hookProject generates all platforms from files, given as name and content.
func hookProject(t *testing.T, files ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "my shop")
	files = append([]string{".trellis/config.yaml", everyHookClient, "sub/dir/keep", ""}, files...)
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

// entries returns all that the client's file holds.
func (c hookClient) entries(t *testing.T, root string) []map[string]any {
	t.Helper()
	var settings any
	data, _ := os.ReadFile(filepath.Join(root, c.file))
	if err := json.Unmarshal(data, &settings); err != nil {
		t.Fatalf("%s: %v", c.file, err)
	}
	return hookEntries(settings)
}

// refuses reports whether the client takes the end of an entry's run for a no.
func (c hookClient) refuses(entry map[string]any, output string, err error) (refused bool, described string) {
	if err != nil {
		output += err.Error()
	}
	if entry["failClosed"] == true || entry["onFailure"] == "block" {
		output = "failClosed " + output
	}
	return regexp.MustCompile(c.refusal).MatchString(output), output
}
