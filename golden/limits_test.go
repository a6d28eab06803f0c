package golden

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/generators"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"pgregory.net/rapid"
)

// writers are each client's tools that change files or run commands, from its
// own documentation and not from our data.
var writers = map[string][]string{
	"claude": {"Write", "Edit", "Bash"}, "qoder": {"Write", "Edit", "Bash"}, "codebuddy": {"Write", "Edit", "Bash"},
	"gemini": {"write_file", "replace", "run_shell_command"}, "copilot": {"edit", "execute"},
	"droid": {"Create", "Edit", "Execute"}, "pi": {"write", "edit", "bash"}, "kiro": {"write", "shell", "*"},
	"devin": {"write", "edit", "exec"}, "antigravity": {"write_to_file", "replace_file_content", "run_command"},
	"opencode": {"edit", "bash"}, "kilo": {"edit", "bash"},
}

func words(value any) []string {
	return strings.FieldsFunc(fmt.Sprint(value), func(r rune) bool { return strings.ContainsRune("[], ", r) })
}

// mayWrite reads a generated agent as its client would.
func mayWrite(platform string, header map[string]any) bool {
	if permission, ok := header["permission"].(map[string]any); ok {
		return slices.ContainsFunc(writers[platform], func(tool string) bool {
			return permission[tool] != "deny" && (permission["*"] != "deny" || permission[tool] != nil)
		})
	}
	if platform == "cursor" {
		return header["readonly"] != true
	}
	list, listed := header["tools"]
	if platform == "devin" {
		list, listed = header["allowed-tools"]
	}
	return slices.ContainsFunc(writers[platform], func(tool string) bool {
		granted := slices.ContainsFunc(words(list), func(word string) bool { return word == tool || strings.HasPrefix(word, tool+"(") })
		return (granted || !listed && tool != "*") && !slices.Contains(words(header["disallowedTools"]), tool)
	})
}

func TestNoSourceWidensAReadOnlyAgent(t *testing.T) {
	all, _ := platforms.Open(nil).Every()
	harmless := rapid.SampledFrom([]string{
		"Read", "grep", "GLOB", "LS", "WebFetch", "WebSearch", "Skill", "TodoWrite", "mcp__wiki", "mcp__wiki__search", "mcp__*", "crystal-ball",
	})
	rapid.Check(t, func(t *rapid.T) {
		tools := rapid.SliceOfN(harmless, 0, 4).Draw(t, "tools")
		header := rapid.SampledFrom([]string{
			"tools: " + strings.Join(tools, ", "),
			"TOOLS:\n  - " + strings.Join(append(tools, "Read"), "\n  - "),
			"tools: " + strings.Join(append(tools, "Bash", "MultiEdit"), ",") + "\ndisallowed_tools: [bash, Edit]",
			"disallowedTools: Write, Edit, Bash, " + strings.Join(tools, ", "),
		}).Draw(t, "header")
		description := rapid.SampledFrom([]string{"Reads.", "Reads: all of it", "|\nReads.", "Reads <example>\nuser: hi"}).Draw(t, "description")
		project, problems := spec.Load(fstest.MapFS{
			trellisdir.Config:                {Data: []byte("dispatch: {devin: native, antigravity: native}")},
			trellisdir.Name + "/agents/a.md": {Data: []byte("---\ndescription: " + description + "\n" + header + "\n---\nRead.\n")},
		})
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		output, _ := generators.Render(project, all, nil)
		checked := 0
		for _, file := range output.Files {
			if file.Item == nil {
				continue
			}
			content, _ := file.Bytes()
			header, err := parseBack(file.Path, string(content))
			if checked++; err != nil || mayWrite(file.Platforms[0], header) {
				t.Fatalf("%s may write (%v):\n%s", file.Path, err, content)
			}
		}
		hooked := slices.ContainsFunc(output.Merges, func(m *generators.Merge) bool { return m.Path == ".codex/hooks.json" })
		if checked != len(all) || !hooked {
			t.Fatalf("%d agents checked; Codex, which only our hook limits, has an entry: %v", checked, hooked)
		}
	})
}
