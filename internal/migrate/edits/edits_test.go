package edits_test

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/migrate/edits"
	"github.com/trellis-gen/trellis-gen/internal/migrate/migratetest"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"pgregory.net/rapid"
)

// A source has numbered marks in all the places that users write: texts and others.
var mark = regexp.MustCompile(`(text|other)\d+x`)

func drawSource(t *rapid.T) map[string]string {
	marks := 0
	next := func(kind string) string { marks++; return fmt.Sprintf("%s%dx", kind, marks) }
	// Each line has a mark among pieces that are hostile to YAML and TOML, or that clients respell.
	prose := func(more ...string) string {
		piece := rapid.SampledFrom(append([]string{"word", "a: b", `"""`, `\d`, "{{x}}", "${HOME}", "é 字", "$5.00", "`x`", "a@b"}, more...))
		var lines []string
		for range rapid.IntRange(2, 4).Draw(t, "lines") {
			words := rapid.SliceOfN(piece, 0, 3).Draw(t, "words")
			lines = append(lines, strings.Join(slices.Insert(words, rapid.IntRange(0, len(words)).Draw(t, "at"), next("text")), " "))
		}
		return "Start.\n" + strings.Join(lines, "\n") + "\n"
	}
	item := func(body string, keys ...string) string {
		return "---\ndescription: Does " + next("other") + "\n" + rapid.SampledFrom(append(keys, "")).Draw(t, "keys") + "---\n" + body
	}
	enabled := rapid.SliceOfNDistinct(rapid.SampledFrom(platforms.Open(nil).Names()), 1, 3, rapid.ID).Draw(t, "platforms")
	return map[string]string{
		"config.yaml":            "platforms: " + text.JSON(enabled) + "\n",
		"instructions.md":        prose(),
		"agents/review.md":       item(prose(), "tools: Read, Grep\nmodel: sonnet\n", "context: test.jsonl\n# Think hard.\nthinking: high\n"),
		"commands/db/migrate.md": item(prose("$ARGUMENTS", "$0", "$1", `\$2`, "!`git status`", "!`ls $0`"), "argument-hint: "+next("other")+"\n"),
		"rules/style.md":         item(prose(), "paths: [\""+next("other")+"/**/*.c\"]\n", "alwaysApply: false\n"),
		"skills/pdf/SKILL.md":    item(prose(), "license: "+next("other")+"\n", "disable-model-invocation: true\n"),
		"skills/pdf/run.txt":     prose(),
		"mcp.yaml":               "servers:\n  docs: {command: npx, args: [" + next("other") + `], env: {TOKEN: "${TOKEN}"}}` + "\n",
		"hooks.yaml": "hooks:\n- {event: PostToolUse, matcher: Edit|Write, command: make " + next("other") + ", timeout: 30}\n" +
			"- {event: PreToolUse, matcher: Bash, command: \"check '$A' " + next("other") + "\"}\n",
	}
}

// drawEdit returns a change at a mark. Whole lines change only in text that is not inside a quoted value.
func drawEdit(t *rapid.T, file, at string) func(string) string {
	line := regexp.MustCompile(`(?m)^.*` + at + `.*\n`)
	changes := []func(string) string{func(s string) string { return strings.ReplaceAll(s, at, "changed") }}
	if strings.HasPrefix(at, "text") && !slices.Contains([]string{".toml", ".json"}, path.Ext(file)) {
		changes = append(changes,
			func(s string) string { return strings.ReplaceAll(s, at, "in other words, é") },
			func(s string) string { return line.ReplaceAllString(s, "") },
			func(s string) string { return line.ReplaceAllString(s, "${0}\n- a: \"new\" line\n") },
			func(s string) string { // the line moves up
				moved := line.FindString(s)
				if moved == "" {
					return s
				}
				above, below, _ := strings.Cut(s, moved)
				start := strings.LastIndex(above, "Start.\n") + len("Start.\n")
				return above[:start] + moved + above[start:] + below
			})
	}
	return changes[rapid.IntRange(0, len(changes)-1).Draw(t, "edit")]
}

// An edit of any output, once imported, gives every client what the same edit of the source gives it.
func TestEditOfOutputEqualsEditOfSource(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		source := drawSource(r)
		root := generate(r, t.TempDir(), source)
		outputs := migratetest.Outputs(r, root)
		marked := slices.DeleteFunc(slices.Sorted(maps.Keys(outputs)), func(name string) bool { return !mark.MatchString(outputs[name]) })
		file := rapid.SampledFrom(marked).Draw(r, "file")
		at := rapid.SampledFrom(mark.FindAllString(outputs[file], -1)).Draw(r, "mark")
		edit := drawEdit(r, file, at)
		must(r, os.WriteFile(filepath.Join(root, file), []byte(edit(outputs[file])), 0o666))

		m, err := migrate.New(root)
		must(r, err)
		err = edits.Plan(m, []string{file})
		isPointer := regexp.MustCompile("(?m)^- `.agents/scoped-rules.*" + at).MatchString(outputs[file])
		isHookName := regexp.MustCompile(`--run \S*` + at).MatchString(outputs[file])
		if isPlugin := slices.Contains([]string{".js", ".ts"}, path.Ext(file)); isPlugin || isPointer || isHookName {
			if err == nil || !strings.Contains(err.Error(), "adds itself") {
				r.Fatalf("an edit of our own text gave %v", err)
			}
			return
		}
		must(r, err)
		_, err = m.Apply()
		must(r, err)

		for name, content := range source {
			source[name] = edit(content)
		}
		if diff := cmp.Diff(migratetest.Outputs(r, generate(r, t.TempDir(), source)), migratetest.Outputs(r, root)); diff != "" {
			r.Fatalf("-edit of the source +edit of %s:\n%s", file, diff)
		}
	})
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func generate(t *rapid.T, root string, source map[string]string) string {
	for name, content := range source {
		file := filepath.Join(root, trellisdir.Name, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o777))
		must(t, os.WriteFile(file, []byte(content), 0o666))
	}
	project, err := generators.Open(root, generators.Options{})
	must(t, err)
	_, err = project.Generate()
	must(t, err)
	return root
}
