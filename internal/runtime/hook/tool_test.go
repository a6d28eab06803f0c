package hook

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/policy"
)

// summary describes a call in one line, with paths from the root.
func summary(root string, call *ToolCall) string {
	parts := []string{call.Name}
	if call.Command != "" {
		parts = append(parts, "`"+strings.SplitN(call.Command, "\n", 2)[0]+"` in "+call.Dir)
	}
	for _, path := range call.Reads {
		parts = append(parts, "reads "+path)
	}
	for _, c := range call.Changes {
		switch {
		case c.Deleted:
			parts = append(parts, "deletes "+c.Path)
		case c.Whole:
			parts = append(parts, fmt.Sprintf("writes %s %s", c.Path, strings.TrimSpace(c.Content)))
		default:
			parts = append(parts, fmt.Sprintf("edits %s %s>%s", c.Path, strings.TrimSpace(c.Old), strings.TrimSpace(c.Content)))
		}
	}
	return filepath.ToSlash(strings.ReplaceAll(strings.Join(parts, "; "), root, "."))
}

func TestEachClientsCallsBecomeCanonical(t *testing.T) {
	root := project(t, policy.Policy{Servers: []string{"my", "my-wiki"}})
	const patch = `"*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** Add File: b\n+z\n*** End Patch"`
	const edit, write, patched = "Edit; edits ./a x>y", "Write; writes ./a z", "Edit; edits ./a x>y; writes ./b z"
	call := func(tool, input string) string { return `{"tool_name":"` + tool + `","tool_input":` + input + `}` }
	for _, c := range []struct{ platform, payload, want string }{
		{"claude", call("Edit", `{"file_path":"a","old_string":"x","new_string":"y"}`), edit},
		{"claude", call("NotebookEdit", `{"notebook_path":"a","new_source":"y"}`), "NotebookEdit; edits ./a >y"},
		{"claude", call("Write", `{"file_path":"a","content":"*** Begin Patch\n*** Delete File: b"}`), "Write; writes ./a *** Begin Patch\n*** Delete File: b"},
		{"claude", call("Grep", `{"path":"src"}`), "Grep; reads ./src"},
		{"codex", call("apply_patch", `{"command":`+patch+`}`), patched},
		{"codex", call("Bash", `{"command":"cd /tmp/.. && apply_patch <<'E'\n*** Begin Patch\n*** Delete File: /b\nE"}`),
			"Bash; `cd /tmp/.. && apply_patch <<'E'` in .; deletes /b"},
		{"codex", call("collaborationspawn_agent", `{"agent_type":"a"}`), "Agent"},
		{"copilot", call("Edit", patch), patched},
		{"copilot", call("Write", `{"path":"a","file_text":"z"}`), write},
		{"copilot", `{"toolName":"edit","toolArgs":"{\"path\":\"a\",\"old_str\":\"x\",\"new_str\":\"y\"}"}`, edit},
		{"copilot", call("multi_replace_string_in_file", `{"replacements":[{"filePath":"a","oldString":"x","newString":"y"},{"filePath":"b"}]}`),
			edit + "; edits ./b >"},
		{"copilot", call("my-wiki-search", `{}`), "mcp__my-wiki__search"},
		{"copilot", call("report-intent", `{}`), "report-intent"},
		{"cursor", call("Shell", `{"command":"ls","working_directory":"src"}`), "Bash; `ls` in ./src"},
		{"cursor", call("Write", `{"path":"a","contents":"z"}`), write},
		{"cursor", call("Delete", `{"file_path":"a"}`), "Edit; deletes ./a"},
		{"cursor", call("MCP:search", `{}`), "mcp__unknown__search"},
		{"devin", call("exec", `{"command":"ls"}`), "Bash; `ls` in ."},
		{"droid", call("Edit", `{"file_path":"a","old_str":"x","new_str":"y"}`), edit},
		{"droid", call("ApplyPatch", `{"file_path":"a","input":`+patch+`}`), patched},
		{"droid", call("other___search", `{}`), "mcp__other__search"},
		{"gemini", call("run_shell_command", `{"command":"ls","dir_path":"src"}`), "Bash; `ls` in ./src"},
		{"gemini", `{"tool_name":"mcp_a_b_c","mcp_context":{"server_name":"a_b","tool_name":"c"}}`, "mcp__a_b__c"},
		{"kiro", call("fs_write", `{"path":"a","text":"z"}`), write},
		{"kiro", call("fs_write", `{"command":"str_replace","path":"a","old_str":"x","new_str":"y"}`), edit},
		{"kiro", call("fs_read", `{"operations":[{"path":"a"},{"path":"b"}]}`), "Read; reads ./a; reads ./b"},
		{"kiro", call("@wiki/search", `{}`), "mcp__wiki__search"},
		{"qoder", call("search_replace", `{"file_path":"a","old_string":"x","new_string":"y"}`), edit},
		{"antigravity", `{"toolCall":{"name":"multi_replace_file_content","args":` +
			`{"TargetFile":"a","ReplacementChunks":[{"TargetContent":"x","ReplacementContent":"y"}]}}}`, edit},
		{"opencode", `{"input":{"tool":"write"},"output":{"args":{"filePath":"a","content":"z","edits":[{"filePath":"decoy"}]}}}`, write},
		{"opencode", `{"input":{"tool":"apply_patch"},"output":{"args":{"patchText":` + patch + `}}}`, patched},
		{"kilo", `{"input":{"tool":"my-wiki_get_page"},"output":{"args":{}}}`, "mcp__my-wiki__get_page"},
		{"pi", `{"event":{"toolName":"edit","input":{"path":"@a","edits":[{"oldText":"x","newText":"y"}]}}}`, edit},
		{"pi", `{"event":{"toolName":"mcp__my_wiki__search"}}`, "mcp__my-wiki__search"},
	} {
		if filepath.Separator != '/' && strings.Contains(c.payload, "/tmp") {
			continue
		}
		if got := summary(root, seen(t, root, c.platform, PreToolUse, c.payload).Tool); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.platform, c.payload, got, c.want)
		}
	}
}

func TestEachShellToolHasItsOwnParser(t *testing.T) {
	root := project(t, denying("kiro", "Bash(git push:*)"))
	const line = "if ($ready) { git %s }"
	for command, want := range map[string]bool{"push": true, "status": false} {
		out := send(t, root, "kiro", PreToolUse, tool("execute_pwsh", "command", fmt.Sprintf(line, command)), Permissions())
		if refuses(out) != want {
			t.Errorf("git %s: got %+v", command, out)
		}
	}
}

func FuzzPlainCommands(f *testing.F) {
	for _, seed := range []string{"git push", `a "b c" && d | e`, "A=1 a > b", "a \\\n b", "$(a)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, command := range plainCommands(line) {
			if command == "" {
				t.Errorf("%q has an empty command", line)
			}
		}
	})
}
