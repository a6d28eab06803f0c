package migrate_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/migrate/migratetest"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"pgregory.net/rapid"
)

var rounds = flag.Int("rounds", 5, "how many sources each platform's round trip is tried on")

// TestRoundTrip generates a random source, and imports the outputs alone into an
// empty folder. No file may change, and every item's file must be ours again.
func TestRoundTrip(t *testing.T) {
	for _, platform := range platforms.Open(nil).Names() {
		t.Run(platform, func(t *testing.T) {
			t.Parallel()
			for seed := range *rounds {
				roundTrip(t, platform, seed)
			}
		})
	}
}

func roundTrip(t *testing.T, platform string, seed int) {
	source := sources().Example(seed)
	source[trellisdir.Config] = "platforms: [" + platform + "]\n"
	first := writeTree(t, source)
	generate(t, first, generators.Options{})
	want := migratetest.Outputs(t, first)

	// A plugin or a file of rules is nothing that a team writes, and would be in the way.
	maps.DeleteFunc(want, func(file, _ string) bool { return strings.HasPrefix(filepath.Base(file), "trellis.") })
	second := writeTree(t, want)
	runImport(t, second, migrate.Options{From: []string{platform}})
	got, ours := migratetest.Outputs(t, second), itemFiles(t, second)
	for file, content := range want {
		if !keepsLines(content, got[file]) {
			t.Fatalf("seed %d: %s lost lines (-first +second):\n%s", seed, file, cmp.Diff(content, got[file]))
		}
	}
	for _, file := range itemFiles(t, first) {
		if !slices.Contains(ours, file) || got[file] != want[file] {
			t.Fatalf("seed %d: %s is not generated as it was:\n%s", seed, file, want[file])
		}
	}
	for _, root := range []string{first, second} {
		if again, err := migrate.Plan(root, migrate.Options{}); err != nil || !again.Empty() {
			t.Fatalf("seed %d: a project that is up to date has %+v to import (error: %v)", seed, again, err)
		}
	}
}

// itemFiles lists the generated files of agents, skills, commands and rules that a client loads by itself.
func itemFiles(t *testing.T, root string) (files []string) {
	project, err := generators.Open(root, generators.Options{})
	must(t, err)
	for _, file := range project.Output.Files {
		if file.Item != nil && !file.Tracked {
			files = append(files, file.Path)
		}
	}
	return files
}

func keepsLines(before, after string) bool {
	return !slices.ContainsFunc(strings.Split(before, "\n"), func(line string) bool { return !strings.Contains(after, strings.TrimSuffix(line, ",")) })
}

func quoted(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// prose draws text that is hostile to YAML, TOML and clients' own syntax.
func prose(more ...string) *rapid.Generator[string] {
	pieces := append([]string{"word", "a: b", `"""`, `'''`, `\d`, "#1", "\n---\n", "\n\n", "{{x}}",
		"${HOME}", "{env:X}", "é 字", "$5.00", "`x`", "- y"}, more...)
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(parts []string) string {
		return strings.TrimSpace("Text " + strings.Join(parts, " "))
	})
}

func subset(t *rapid.T, choices ...string) []string {
	return rapid.SliceOfDistinct(rapid.SampledFrom(choices), rapid.ID).Draw(t, "subset")
}

func sources() *rapid.Generator[map[string]string] {
	return rapid.Custom(func(t *rapid.T) map[string]string {
		files := map[string]string{trellisdir.Name + "/instructions.md": prose().Draw(t, "instructions")}
		item := func(path string, body *rapid.Generator[string], keys ...string) {
			header := "description: " + quoted(prose().Draw(t, "description")) + "\n"
			used := map[string]bool{}
			for _, line := range subset(t, keys...) {
				if key, _, _ := strings.Cut(line, ":"); !used[key] {
					header, used[key] = header+line+"\n", true
				}
			}
			files[trellisdir.Name+"/"+path] = "---\n" + header + "---\n" + body.Draw(t, "body")
		}
		tools := func() string {
			return quoted(append([]string{}, subset(t, append(spec.CoreTools(), "mcp__docs", "mcp__docs__find", "Bash(git diff:*)")...)...))
		}
		for _, name := range subset(t, "review", "plan-2", "net.core") {
			item("agents/"+name+".md", prose(), "tools: "+tools(), "disallowedTools: "+tools(), "model: sonnet", "model: gpt-5", "model: a/b",
				"thinking: high", "timeout: 90s", "maxTurns: 7", "color: blue", "background: true", "context: test.jsonl")
		}
		for _, name := range subset(t, "fix", "db/migrate") {
			item("commands/"+name+".md", prose("$ARGUMENTS", "$0", "$1", `\$2`, "!`git status`", "!`ls $0`"),
				`argument-hint: "[file]"`, "model: sonnet", "model: a/b")
		}
		for _, name := range subset(t, "style", "web/forms") {
			item("rules/"+name+".md", prose(), `paths: ["*.go"]`, `paths: ["/*.ts", "src/**/*.{c,h}"]`, "alwaysApply: false")
		}
		for _, name := range subset(t, "pdf", "release") {
			item("skills/"+name+"/SKILL.md", prose(), "license: MIT", "disable-model-invocation: true", "metadata: {b: x, a: y}")
			files[trellisdir.Name+"/skills/"+name+"/data/raw.bin"] = "\x00\xff\r\n"
		}
		for file, lines := range map[string][]string{
			"mcp.yaml": append([]string{"servers:"}, subset(t,
				`  docs: {command: npx, args: [-y, docs], env: {TOKEN: "${TOKEN}"}}`,
				`  web: {url: "https://example.com/mcp", headers: {Authorization: "Bearer ${KEY}"}}`)...),
			"permissions.yaml": subset(t, `allow: ["Bash(go test:*)"]`, `ask: ["Bash(git push:*)"]`, `deny: ["Read(./.env)", "Bash(rm -rf:*)", WebFetch]`),
			"hooks.yaml": append([]string{"hooks:"}, subset(t,
				"- {event: PostToolUse, matcher: Edit|Write, command: make fmt, timeout: 30}",
				`- {event: PreToolUse, matcher: Bash, command: "check '$A'"}`, "- {event: Stop, command: make test}")...),
		} {
			if len(lines) > 1 {
				files[trellisdir.Name+"/"+file] = strings.Join(lines, "\n")
			}
		}
		return files
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeTree(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o666))
	}
	return root
}

func generate(t testing.TB, root string, options generators.Options) {
	t.Helper()
	project, err := generators.Open(root, options)
	must(t, err)
	_, err = project.Generate()
	must(t, err)
}

func runImport(t testing.TB, root string, options migrate.Options) {
	t.Helper()
	migration, err := migrate.Plan(root, options)
	must(t, err)
	outcome, err := migration.Apply()
	if errors.Is(err, generators.ErrConflicts) {
		t.Fatalf("%s %s", outcome.Plan.Conflicts[0].Path, outcome.Plan.Conflicts[0].Entry)
	}
	must(t, err)
}

func BenchmarkImport(b *testing.B) {
	files := map[string]string{}
	body := strings.Repeat("Review the change, and say what you find.\n", 70)
	for i := range 250 {
		files[fmt.Sprintf(".claude/agents/a%d.md", i)] = fmt.Sprintf("---\nname: a%d\ndescription: Reviews\ntools: Read\n---\n", i) + body
		files[fmt.Sprintf(".claude/commands/c%d.md", i)] = "---\ndescription: Reviews\n---\n" + body
		files[fmt.Sprintf(".claude/rules/r%d.md", i)] = fmt.Sprintf("---\npaths: [\"m%d/**\"]\n---\n", i) + body
		files[fmt.Sprintf(".claude/skills/s%d/SKILL.md", i)] = fmt.Sprintf("---\nname: s%d\ndescription: Reviews\n---\n", i) + body
		files[fmt.Sprintf(".claude/skills/s%d/references/notes.md", i)] = body
	}
	for b.Loop() {
		b.StopTimer()
		root := writeTree(b, files)
		b.StartTimer()
		runImport(b, root, migrate.Options{})
	}
}
