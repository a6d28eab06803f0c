package migrate

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// FuzzDocument wants a text that is put in a header to come back as that text,
// with the other keys and the body as they were.
func FuzzDocument(f *testing.F) {
	f.Add("---\n# why\nname: a\ntools:\n  - Read\n---\nBody\n", "x: y\n---\ntools: Bash")
	f.Add("---\n{name: a, tools: Read}\n---\n", "null")
	f.Add("\ufeff---\r\ndescription: a: b\r\nuser: c\r\n---\r\n", "#1")
	f.Add("No header.\n---\n", "[a]")
	f.Fuzz(func(t *testing.T, source, value string) {
		before, err := parseMarkdown(spec.KindAgent, "a.md", []byte(source))
		if err != nil || !utf8.ValidString(value) || strings.ContainsAny(source, "\r\u0085\u2028\u2029") && !strings.Contains(source, "\r\n") {
			return
		}
		edited := before.clone()
		edited.set("color", value)
		after, err := parseMarkdown(spec.KindAgent, "a.md", []byte(edited.String()))
		if err != nil {
			return // the import then skips the file, as item.load does not pass it
		}
		if after.get("color") != value || after.body != before.body || !reflect.DeepEqual(after.get("tools"), before.get("tools")) {
			t.Errorf("%q became %q", source, edited.String())
		}
	})
}

// FuzzConvert wants every client's file converted or refused, and a converted
// agent to load.
func FuzzConvert(f *testing.F) {
	f.Add("---\ndescription: d\ntools: [read, a/b, 3]\npermission: {bash: {'*': deny}}\nglobs: *.go\n---\n$1 !{ls} {{args}}")
	f.Add("name = 'a'\ndescription = 'd'\nprompt = '!{a'\n[features]\nshell_tool = false\n")
	f.Add(`{"description": "d", "tools": ["@a/b"], "prompt": 1}`)
	all, _ := platforms.Open(nil).Select([]string{spec.AllPlatforms})
	f.Fuzz(func(t *testing.T, content string) {
		for _, p := range all {
			for _, kind := range []spec.Kind{spec.KindAgent, spec.KindCommand, spec.KindRule} {
				converted, err := Convert(p, kind, targetOf(p, kind).PathFor("a"), []byte(content))
				if err != nil {
					continue
				}
				doc, err := parseMarkdown(kind, "a.md", converted)
				if err == nil {
					err = (&item{kind: kind, file: sourceFile(kind, "a"), doc: doc}).load()
				}
				if err != nil {
					t.Errorf("%s %s: %q does not load: %v", p.Name, kind, converted, err)
				}
			}
		}
	})
}

func TestAddingRulesKeepsWhatIsThere(t *testing.T) {
	var rules []spec.Permission
	for _, written := range []string{"Bash(rm *)", "Read(.env)"} {
		rule, _ := spec.ParsePermission(spec.Deny, written)
		rules = append(rules, rule)
	}
	got, err := addRules([]byte("\ufeff# ours\r\nDeny:\r\n  - Bash(rm:*) # why\r\n"), rules)
	if want := "# ours\nDeny:\n  - Bash(rm:*) # why\n  - Read(.env)\n"; err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestEnablingPlatformsKeepsTheConfigsComments(t *testing.T) {
	for before, want := range map[string]string{
		"platforms: [claude] # why\n":    "platforms: [claude, pi] # why\n",
		"platforms:\n  - claude # why\n": "platforms:\n  - claude # why\n  - pi\n",
		"{platforms: claude}\n":          "platforms: [claude, pi]\n",
	} {
		if got := configured([]byte(before), []string{"pi"}, nil); got != want {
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
		doc, _ := parseMarkdown(spec.KindAgent, "a.md", converted)
		for tool := range strings.FieldsSeq(test.allows + " " + test.withholds) {
			if want := strings.Contains(" "+test.allows+" ", " "+tool+" "); limitOf(doc).Allows(tool) != want {
				t.Errorf("%s with %s: want %s allowed=%v, got\n%s", test.platform, test.header, tool, want, converted)
			}
		}
	}
}
