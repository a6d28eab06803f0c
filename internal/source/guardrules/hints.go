package guardrules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// guardKeyPlaces shows where each rule is written, for those who put it elsewhere.
var guardKeyPlaces = [...]struct{ keys, layer, example string }{
	{"max_added_lines max_lines", outputLayer, "diff: {max_added_lines: 500}"},
	{"max_changed_files max_files", outputLayer, "diff: {max_changed_files: 10}"},
	{"diff diff_size", outputLayer, "diff: {max_added_lines: 500, max_changed_files: 10}"},
	{"style python python_indent indent", outputLayer, "style: {python_indent: 4}"},
	{"quote_style quotes", outputLayer, "style: {quote_style: double}"},
	{"security secrets_scan secret_scan secrets", outputLayer, "security: {secrets_scan: true}"},
	{"docstrings", outputLayer, "docstrings: {required: true}"},
	{"docstring_languages languages language", outputLayer, "docstrings: {languages: [en]}"},
	{"forbidden_patterns", outputLayer, "forbidden_patterns: [{paths: [src/], regex: TODO, message: Finish it.}]"},
	{"read_only_paths", projectLayer, "read_only_paths: [infra/]"},
	{"forbidden_paths", projectLayer, "forbidden_paths: [vendor/]"},
	{"require_task", projectLayer, "require_task: [src/]"},
	{"forbidden_dependencies", projectLayer, "forbidden_dependencies: [requests]"},
	{"allowed_tools", projectLayer, "allowed_tools: [python, git]"},
	{"workflow steps must_output must_pass", taskLayer + ".TYPE",
		"workflow: [{name: test, must_output: [test_paths], must_pass: [pytest]}]"},
	{"allowed_paths", taskLayer + ".TYPE", "allowed_paths: [src/]"},
	{"deny_commands", actionLayer + ".NAME", "deny_commands: [terraform apply]"},
	{"checkpoints", actionLayer + ".NAME", "checkpoints: [{name: lint, before: git commit, run: make lint}]"},
}

// withGuardKeyHints adds an example to each problem of a file in layer that is
// about a rule's key in the wrong place, or with a value of the wrong shape.
func withGuardKeyHints(problems schemas.Diagnostics, layer string) schemas.Diagnostics {
	for i, problem := range problems {
		key := faultyKey(problem.Message)
		for _, place := range guardKeyPlaces {
			if !slices.Contains(strings.Fields(place.keys), key) {
				continue
			}
			problems[i].Hint = "write it as `" + place.example + "`"
			if !strings.HasPrefix(place.layer, layer) {
				problems[i].Hint += " in " + place.layer + ".yaml"
			}
		}
	}
	return problems
}

// faultyKey returns the key that a message calls unknown or not a map, or "".
func faultyKey(message string) (key string) {
	if _, err := fmt.Sscanf(message, "unknown key %q", &key); err == nil {
		return strings.ToLower(key)
	}
	if at, _, ok := strings.Cut(message, ": expected a map"); ok {
		key, _, _ = strings.Cut(strings.TrimPrefix(at, "output."), ".")
	}
	return key
}
