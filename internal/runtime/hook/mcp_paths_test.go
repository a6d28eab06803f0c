package hook

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/policy"
)

func TestPathsOfMCPCalls(t *testing.T) {
	root := project(t, policy.Policy{}, "src/a.go", "")
	for _, c := range []struct{ tool, input, want string }{
		{"read_text_file", `{"path":".env"}`, "read .env"},
		{"read_multiple_files", `{"paths":["a","src/a.go"]}`, "read a, read src/a.go"},
		{"get_update_log", `{"filePath":"src/a.go"}`, "read src/a.go"},
		{"write_file", `{"path":"new/b","content":"x"}`, "write new/b x"},
		{"edit_file", `{"path":"src/a.go","edits":[{"oldText":"a","newText":"b"}]}`, "write src/a.go b"},
		{"replaceSymbolBody", `{"relative_path":"src/a.go"}`, "write src/a.go"},
		{"move_file", `{"source":"a","destination":"b"}`, "read a, write b, delete a"},
		{"copy_file", `{"source":"a","destination":"b"}`, "read a, write b"},
		{"delete_directory", `{"path":"src"}`, "delete src"},
		{"render", `{"jobs":[{"input_file":"a","output_path":"b"}]}`, "read a, write b"},
		{"git_create_branch", `{"repo_path":"."}`, "read ."},
		{"execute_shell_command", `{"command":"ls"}`, "run ls"},
		{"create_page", `{"path":"Team/Notes"}`, ""},
		{"create_review_comment", `{"path":"src/a.go"}`, ""},
		{"create_or_update_file", `{"owner":"o","repo":"r","path":"src/a.go"}`, ""},
		{"update_translation", `{"source":"en","target":"de","path":"https://example.com/a"}`, ""},
	} {
		var got []string
		note := func(what, path, content string) {
			name, _ := filepath.Rel(root, path)
			got = append(got, strings.TrimSpace(what+" "+filepath.ToSlash(name)+" "+content))
		}
		payload := `{"tool_name":"mcp__fs__` + c.tool + `","tool_input":` + c.input + `}`
		send(t, root, "claude", PreToolUse, payload, Handler{Handle: func(e *Event) (Reply, error) {
			for _, path := range e.Tool.Reads {
				note("read", path, "")
			}
			for _, change := range e.Tool.Changes {
				note(map[bool]string{false: "write", true: "delete"}[change.Deleted], change.Path, change.Content)
			}
			if e.Tool.Command != "" {
				got = append(got, "run "+e.Tool.Command)
			}
			return Reply{}, nil
		}})
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s %s: got %q, want %q", c.tool, c.input, got, c.want)
		}
	}
}
