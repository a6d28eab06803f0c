package guardrules

import (
	"strings"
	"testing"
	"testing/fstest"
)

func guardOf(name, source string) fstest.MapFS {
	return fstest.MapFS{Folder + "/" + name: {Data: []byte(source)}}
}

func TestMisplacedGuardKeysGetAnExample(t *testing.T) {
	for source, want := range map[string]string{
		"max_added_lines: 5":           "write it as `diff: {max_added_lines: 500}`",
		"output: {secrets_scan: true}": "write it as `security: {secrets_scan: true}`",
		"output: {docstrings: true}":   "write it as `docstrings: {required: true}`",
		"read_only_paths: [a]":         "write it as `read_only_paths: [infra/]` in project.yaml",
	} {
		if _, _, problems := Load(guardOf("output.yaml", source)); len(problems) != 1 || problems[0].Hint != want {
			t.Errorf("%s: got %#v, want the hint %s", source, problems, want)
		}
	}
}

func TestGuardKeyExamplesAreRules(t *testing.T) {
	for _, place := range guardKeyPlaces {
		rules, _, problems := Load(guardOf(strings.ToLower(place.layer)+".yaml", place.example))
		if len(problems) > 0 || !rules.HasRules() {
			t.Errorf("%s: %v", place.example, problems)
		}
	}
}
