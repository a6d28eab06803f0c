package migrate

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// FuzzConvert wants every client's file converted or refused, and a converted
// agent to load.
func FuzzConvert(f *testing.F) {
	f.Add("---\ndescription: d\ntools: [read, a/b, 3]\npermission: {bash: {'*': deny}}\nglobs: *.go\n---\n$1 !{ls} {{args}}")
	f.Add("name = 'a'\ndescription = 'd'\nprompt = '!{a'\n[features]\nshell_tool = false\n")
	f.Add(`{"description": "d", "tools": ["@a/b"], "prompt": 1}`)
	all, _ := platforms.Open(nil).Every()
	f.Fuzz(func(t *testing.T, content string) {
		for _, p := range all {
			for _, kind := range []spec.Kind{spec.KindAgent, spec.KindCommand, spec.KindRule} {
				converted, err := Convert(p, kind, p.TargetOf(kind).PathFor("a"), []byte(content))
				if err != nil {
					continue
				}
				_, problems := spec.Load(fstest.MapFS{sourceFile(kind, "a"): {Data: converted}})
				if problems.HasErrors() {
					t.Errorf("%s %s: %q does not load: %v", p.Name, kind, converted, problems)
				}
			}
		}
	})
}

func TestEnablingPlatformsKeepsTheConfigsComments(t *testing.T) {
	for before, want := range map[string]string{
		"platforms: [claude] # why\n":    "platforms: [claude, pi] # why\n",
		"platforms:\n  - claude # why\n": "platforms:\n  - claude # why\n  - pi\n",
		"{platforms: claude}\n":          "platforms: [claude, pi]\n",
	} {
		if got, _ := configured([]byte(before), []string{"pi"}, false); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestLimitsAreReadBack(t *testing.T) {
	for _, test := range []struct{ platform, header, allows, withholds string }{
		{"cursor", "readonly: true", "Read WebFetch", "Write Edit NotebookEdit Bash"},
		{"copilot", "tools: []", "", "Read Bash mcp__a"},
		{"copilot", "tools: ['*']", "Write mcp__a", ""},
		{"copilot", "tools: [edit/editFiles, vscode/openSimpleBrowser, a/b]", "Edit mcp__a__b", "Bash mcp__vscode mcp__edit mcp__a__c"},
		{"gemini", "tools: [read_file, list_directory, mcp_a_*]", "Read mcp__a__b", "Glob Write mcp__b"},
		{"opencode", "tools: {write: false, bash: false}", "Read", "Write Bash"},
		{"opencode", "permission: {'*': deny, read: allow, a_b: allow}", "Read mcp__a__b", "Edit Bash mcp__a__c"},
		{"opencode", "permission: {bash: {'*': deny, 'git diff': allow}, external_directory: deny}", "Edit mcp__external", "Bash"},
		{"opencode", "permission: deny", "", "Read Bash mcp__a"},
	} {
		p, _ := platforms.Open(nil).Get(test.platform)
		converted, err := Convert(p, spec.KindAgent, p.Agent.PathFor("a"), []byte("---\ndescription: d\n"+test.header+"\n---\nGo.\n"))
		if err != nil {
			t.Fatal(err)
		}
		project, _ := spec.Load(fstest.MapFS{sourceFile(spec.KindAgent, "a"): {Data: converted}})
		for tool := range strings.FieldsSeq(test.allows + " " + test.withholds) {
			if want := strings.Contains(" "+test.allows+" ", " "+tool+" "); project.Agents[0].Tools.Allows(tool) != want {
				t.Errorf("%s with %s: want %s allowed=%v, got\n%s", test.platform, test.header, tool, want, converted)
			}
		}
	}
}
