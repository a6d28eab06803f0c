package guardrules

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
)

func guardFiles(name, content string) fstest.MapFS {
	return fstest.MapFS{Folder + "/" + name: {Data: []byte(content)}}
}

func TestGuardReadsFilesAsTyped(t *testing.T) {
	for name, content := range map[string]string{
		"project.yaml": "constraints:\n  read_only_paths: [infra/, '*.{pem,key}']\n",
		"Project.YML":  "\ufeffConstraints:\r\n\r\n  Read-Only-Paths: ./infra/, *.{pem,key}\r\n",
		"project.yml":  "read_only_paths: infra/\nconstraints: {forbidden_paths: ['*.key']}",
		"project.json": `{"constraints": {"readOnlyPaths": ["infra\\", "**/*.{pem,key}"]}}`,
	} {
		guard, problems := Read(guardFiles(name, content))
		if len(problems) > 0 || len(guard.Paths) != 2 {
			t.Fatalf("%s: %v", name, problems)
		}
		globs := match.PathGlobs{guard.Paths[0].Glob, guard.Paths[1].Glob}
		for file, want := range map[string]bool{"infra": true, "infra/a/b": true, "a/b.key": true, "src/infra/a": false, "infra.md": false} {
			if globs.Match(file) != want {
				t.Errorf("%s: matching %s should give %v", name, file, want)
			}
		}
	}
}

var brokenGuards = [][3]string{
	{"project.yaml", "constraints:\n  read_only: [a]", ":2:"},
	{"project.yaml", "constraints:\n  read_only_paths: [a, '[']", "valid glob"},
	{"project.yaml", "constraints:\n  read_only_paths: ['!a']", "negated"},
	{"project.yaml", "constraints:\n  read_only_paths: [../a]", "inside the project"},
	{"project.yaml", "constraints:\n  read_only_paths: {a: b}", ":2:"},
	{"project.yaml", "constraints:\n  forbidden_dependencies: [a>=2]", "without a version"},
	{"project.yaml", "constraints:\n  allowed_tools: [git status]", "name alone"},
	{"rules.yaml", "constraints: {}", "not read"},
	{"task.fix.yaml", "task_type: docs\nworkflow: [{name: a}]", "name says"},
	{"task.fix.yaml", "workflow: [{name: a}, {name: A}]", "already a step"},
	{"task.fix.yaml", "workflow: [{must_pass: a}]", "name"},
	{"action.a.yaml", "deny_commands: ['curl * | sh']", "one command"},
	{"action.a.yaml", "deny_commands: [{message: a}]", ":1:"},
	{"action.a.yaml", "checkpoints: [{name: a}]", "run"},
	{"action.a.yaml", "checkpoints: [{name: a, run: b, timeout: soon}]", "90s"},
	{"action.a.yaml", "checkpoints: [{name: a, run: b}, {name: a, run: c}]", "already has"},
	{"output.yaml", "output: {diff: {max_added_lines: 0}}", ":1:"},
	{"output.yaml", "\nforbidden_patterns: [{regex: '('}]", ":2:30:"},
	{"output.yaml", "output: {style: {quote_style: curly}}", "double"},
	{"output.yaml", "output: {docstrings: {languages: [klingon]}}", "unknown language"},
	{"output.yaml", "output: {forbidden_patterns: [{regex: '(?=a)'}]}", "regexp"},
}

func TestBrokenGuardIsRefusedWithAndWithoutValidation(t *testing.T) {
	for _, c := range brokenGuards {
		_, quick := Read(guardFiles(c[0], c[1]))
		_, _, full := Load(guardFiles(c[0], c[1]))
		if !strings.Contains(quick.Error(), c[2]) || !strings.Contains(full.Error(), c[2]) {
			t.Errorf("%s: want %q in both of\n%v\n%v", c[1], c[2], quick, full)
		}
	}
}

// The hook reads rules without the schema, and must come to the same ones.
func FuzzGuard(f *testing.F) {
	for _, c := range brokenGuards {
		f.Add(c[0], c[1])
	}
	f.Add("action.a.yaml", "deny_commands: [a, {command: b, message: c}]\ncheckpoints: [{name: a, run: b, timeout: 5}]")
	f.Fuzz(func(t *testing.T, name, content string) {
		quick, problems := Read(guardFiles(name, content))
		full, _, invalid := Load(guardFiles(name, content))
		if !invalid.HasErrors() && (problems.HasErrors() || !reflect.DeepEqual(quick, full)) {
			t.Errorf("valid rules read differently: %v", problems)
		}
	})
}
