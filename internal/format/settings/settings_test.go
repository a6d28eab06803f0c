package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

type fataler interface{ Fatalf(string, ...any) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func platform(name string) *platforms.Platform { return must(platforms.Open(nil).Get(name)) }

func tree(files map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, content := range files {
		root[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return root
}

func render(t fataler, p *platforms.Platform, servers, rules string) Output {
	project, problems := spec.Load(tree(map[string]string{
		trellisdir.Config: "platforms: [claude]", ".trellis/mcp.yaml": servers, ".trellis/permissions.yaml": rules,
	}))
	if problems.HasErrors() {
		t.Fatalf("%v in\n%s\n%s", problems, servers, rules)
	}
	return Render(project, []*platforms.Platform{p}, func(string) bool { return false })
}

// written returns the files of an output in an empty repository.
func (o Output) written() map[string]string {
	files, entries := map[string]string{}, map[string][]merge.Entry{}
	for _, file := range o.Files {
		files[file.Path] = string(file.Content)
	}
	for _, m := range o.Merges {
		entries[m.File] = append(entries[m.File], m.Entries...)
		files[m.File] = string(must(merge.Apply(m.File, m.Format, nil, entries[m.File], nil, false)).Content)
	}
	return files
}

func (f Found) source() (servers, rules string) {
	var found spec.Settings
	for _, server := range f.Servers {
		found.Servers = append(found.Servers, server.Server)
	}
	for _, rule := range f.Rules {
		found.Permissions = append(found.Permissions, rule.Permission)
	}
	return mcpYAML(found.Servers...), permissionsYAML(found.Permissions)
}

func mcpYAML(servers ...*spec.Server) string {
	if servers == nil {
		return ""
	}
	byName := &yaml.Node{Kind: yaml.MappingNode}
	for _, server := range servers {
		var node yaml.Node
		must(0, node.Encode(server))
		byName.Content = append(byName.Content, yamledit.Node(server.Name), &node)
	}
	return string(must(yaml.Marshal(map[string]any{"servers": byName})))
}

func permissionsYAML(rules []spec.Permission) (source string) {
	for _, effect := range spec.Effects() {
		var listed []string
		for _, rule := range rules {
			if rule.Effect == effect {
				listed = append(listed, rule.String())
			}
		}
		if listed != nil {
			source += string(must(yaml.Marshal(map[spec.Effect][]string{effect: listed})))
		}
	}
	return source
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct{ platform, rule, want string }{
		{"claude", "deny Write(/db/**)", "Edit(/db/**)"},
		{"codebuddy", "deny Read(./.env)", "Read(**/.env)"},
		{"codebuddy", "deny Edit(/db/**)", "Edit(db/**)"},
		{"codebuddy", "allow Edit(./a.txt)", ""},
		{"cursor", "allow Bash(git:*)", "Shell(git)"},
		{"cursor", "allow Bash(git status *)", "Shell(git:status)|Shell(git:status *)"},
		{"cursor", "allow Bash(git status)", ""},
		{"cursor", "allow Write", ""},
		{"devin", "allow Bash(make test)", ""},
		{"devin", "ask Bash(make test)", "Exec(make test)"},
		{"droid", "deny Bash(git * main)", ""},
		{"codex", "allow Bash(go test:*)", ""},
		{"codex", `deny Bash(echo "a":*)`, ""},
		{"gemini", "allow mcp__a_b", ""},
		{"opencode", "deny Read(./.env)", "read:.env|read:*/.env"},
		{"opencode", "allow Edit(src/**/*.go)", "edit:src/*.go"},
		{"opencode", "allow Edit(src/*.go)", ""},
		{"opencode", "allow Read(~/notes/**)", ""},
		{"opencode", "allow Bash(ls ?)", ""},
		{"opencode", "allow WebFetch(domain:a.test)", ""},
		{"kilo", "deny Bash(echo {env:A})", ""},
	} {
		effect, text, _ := strings.Cut(c.rule, " ")
		p, rule := platform(c.platform), must(spec.ParsePermission(spec.Effect(effect), text))
		if got := strings.Join(permission.Spell(&p.Permissions, rule).Texts, "|"); got != c.want {
			t.Errorf("%s, %s: got %q, want %q", c.platform, c.rule, got, c.want)
		}
	}
}

func sampleRules() []string {
	return []string{"Bash(git:*)", "Bash(git push *)", "Bash(make test)", "Bash(git * main)", "Bash(ls*)", "Read(./.env)", "Read(/key)",
		"Read(*.pem)", "Edit(/db/**)", "Edit(src/**/*.go)", "Edit(src/*.go)", "Read(~/.ssh/**)", "Glob", "Write", "WebSearch", "Bash", "Edit",
		"WebFetch(domain:a.test)", "Agent(explore)", "Skill(deploy)", "mcp__plain", "mcp__plain__find"}
}

func TestNoRuleVanishes(t *testing.T) {
	for _, name := range platforms.Open(nil).Names() {
		p := platform(name)
		for _, text := range sampleRules() {
			for _, effect := range spec.Effects() {
				out := render(t, p, "", string(effect)+": ['"+text+"']")
				if reflect.DeepEqual(out, Output{}) && !permission.Lacks(p, must(spec.ParsePermission(effect, text))) {
					t.Errorf("%s: %s %s is neither written nor reported", name, effect, text)
				}
			}
		}
	}
}

func TestReadingBackGivesTheSameFiles(t *testing.T) {
	samples := []string{
		`renamed: {command: a, args: [-y, "<b>", "1.10"], env: {TOKEN: "${OTHER}", MODE: "true"}}`,
		`passed: {command: a, env: {TOKEN: "${TOKEN}", ZONE: "${ZONE:-north}"}}`,
		`argued: {command: a, args: [--dsn, "${DSN}"], env: {ODD: "!x"}}`,
		`remote: {url: "https://a.test/mcp", headers: {Authorization: "Bearer ${KEY}", Team: "${TEAM}", Kind: k}}`,
		`events: {url: "https://a.test/sse", type: sse}`,
		`tuned: {command: a, overrides: {codex: {startup_timeout_sec: 30}, gemini: {timeout: 6000000}}}`,
	}
	var all []*platforms.Platform
	for _, name := range platforms.Open(nil).Names() {
		all = append(all, platform(name))
	}
	rapid.Check(t, func(t *rapid.T) {
		servers := rapid.SliceOfDistinct(rapid.SampledFrom(samples), rapid.ID).Draw(t, "servers")
		var rules []spec.Permission
		for _, text := range rapid.SliceOfDistinct(rapid.SampledFrom(sampleRules()), rapid.ID).Draw(t, "rules") {
			rules = append(rules, must(spec.ParsePermission(rapid.SampledFrom(spec.Effects()).Draw(t, "effect"), text)))
		}
		p := all[rapid.IntRange(0, len(all)-1).Draw(t, "platform")]
		first := render(t, p, "servers: {"+strings.Join(append(servers, "plain: {command: a}"), ", ")+"}", permissionsYAML(rules)).written()
		found := must(Read(tree(first), p))
		serversAgain, rulesAgain := found.source()
		if second := render(t, p, serversAgain, rulesAgain).written(); !maps.Equal(first, second) || found.Left != nil {
			t.Fatalf("%s: %v\nbecame\n%v\nleaving %v", p.Name, first, second, found.Left)
		}
	})
}

func TestReadingHandWrittenFiles(t *testing.T) {
	for _, c := range []struct{ platform, file, content, source, left string }{
		{"cursor", ".cursor/mcp.json",
			`{"mcpServers": {"a": {"command": "${workspaceFolder}/a", "env": {"K": "${env:K}"}, "envFile": ".env"}, ` +
				`"b": {"command": "b", "env": {"TOKEN": "hunter22"}}}}`,
			"servers: a: command: ./a env: K: ${K} overrides: cursor: envFile: .env", "MCP server b"},
		{"gemini", ".gemini/settings.json", `{"mcpServers": {"a": {"httpUrl": "https://a.test", "headers": {"K": "$K"}, "excludeTools": ["drop"]}}}`,
			"servers: a: url: https://a.test headers: K: ${K} platforms: [gemini] overrides: gemini: excludeTools: - drop", ""},
		{"pi", ".pi/mcp.json", `{"mcpServers": {"a": {"command": "a", "env": {"K": "!pass show"}}}}`, "", "MCP server a"},
		{"claude", ".claude/settings.json",
			`{"permissions": {"allow": ["Bash(curl -H 'Authorization: Bearer hunter22')", "Bash(ls:*)"], "deny": ["Write(a/b)"]}}`,
			"allow: - Bash(ls:*) deny: - Edit(a/b)", "allow Bash(curl …"},
		{"cursor", ".cursor/cli.json", `{"permissions": {"allow": ["Shell(ls)", "Shell(git:status)"], "deny": ["Read(.env*)"]}}`,
			"allow: - Bash(ls:*) deny: - Read(./.env*)", "allow Shell(git:status)"},
		{"opencode", "opencode.jsonc", `{"permission": {"edit": "ask", "bash": {"*": "deny", "git *": "allow", "rm *": "deny"}}}`,
			"allow: - Bash(git *) ask: - Edit deny: - Bash(rm *)", "deny bash:*"},
		{"codex", ".codex/rules/team.rules",
			"# note\nprefix_rule(\n  pattern = ['git', 'push'],\n  decision = 'forbidden',\n)\nprefix_rule(pattern=[\"ls\"])\n",
			"deny: - Bash(git push:*)", "rule 2"},
		{"gemini", ".gemini/policies/team.toml",
			"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = ['rm', 'dd']\ndecision = 'deny'\n" +
				"[[rule]]\ntoolName = 'replace'\nargsPattern = 'x'\ndecision = 'allow'\n",
			"deny: - Bash(rm:*) - Bash(dd:*)", "rule 2"},
	} {
		found := must(Read(tree(map[string]string{c.file: c.content}), platform(c.platform)))
		servers, rules := found.source()
		var left []string
		for _, l := range found.Left {
			left = append(left, l.What)
		}
		if got := strings.Join(strings.Fields(servers+rules), " "); got != c.source || strings.Join(left, "|") != c.left {
			t.Errorf("%s: got %s, leaving %v", c.file, got, found.Left)
		}
	}
}

func TestReconcileKeepsADifferenceAsAnOverride(t *testing.T) {
	server, cursor := &spec.Server{Name: "a", Command: "a", Args: []string{"x"}}, platform("cursor")
	if !Reconcile(server, &spec.Server{Name: "a", Command: "b"}, cursor) {
		t.Fatal("refused")
	}
	files := render(t, cursor, mcpYAML(server), "").written()
	if got := slices.Collect(maps.Values(files))[0]; !strings.Contains(got, `"command": "b"`) || strings.Contains(got, "args") {
		t.Errorf("got\n%s", got)
	}
}

func BenchmarkRenderAndMerge(b *testing.B) {
	var rules []spec.Permission
	for i := range 1000 {
		rules = append(rules, must(spec.ParsePermission(spec.Effects()[i*3/1000], fmt.Sprintf("Bash(tool%d run:*)", i))))
	}
	project, _ := spec.Load(tree(map[string]string{".trellis/permissions.yaml": permissionsYAML(rules)}))
	all, _ := platforms.Open(nil).Every()
	for b.Loop() {
		Render(project, all, func(string) bool { return false }).written()
	}
}
