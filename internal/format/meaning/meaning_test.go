package meaning

import (
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

func TestOnlyTheValuesOfAHeaderCount(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b c", " ", ": ", " #", `"`, "'", `\`, "é", "yes", "1", "[", ","})
	words := rapid.Custom(func(t *rapid.T) string {
		return strings.TrimSpace(strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(t, "pieces"), ""))
	})
	hash := func(header string) string { return new(Hasher).Hash("a.md", []byte("---\n"+header+"---\nBody\n")) }
	ours := func(value string) string { return hash(encode.YAML(spec.Fields{{Key: "title", Value: value}})) }
	rapid.Check(t, func(t *rapid.T) {
		value, other := words.Draw(t, "value"), words.Draw(t, "other")
		byLibrary, _ := yaml.Marshal(map[string]string{"title": value})
		for _, header := range []string{string(byLibrary), "# why\n'title':\n  " + text.JSON(value) + "\n# end\n"} {
			if hash(header) != ours(value) {
				t.Fatalf("%q counts as another value than %q", header, value)
			}
		}
		if value != other && ours(value) == ours(other) {
			t.Fatalf("%q and %q count as one", value, other)
		}
	})
}

func TestTheOrderOfANestedMapCounts(t *testing.T) {
	first, second := "---\npermission: {a: deny, b: allow}\n---\n", "---\npermission: {b: allow, a: deny}\n---\n"
	if h := new(Hasher); h.Hash("a.md", []byte(first)) == h.Hash("a.md", []byte(second)) {
		t.Error("the last match wins in such a map, so these differ")
	}
}

func TestAListCountsAsOneInEveryLayout(t *testing.T) {
	hash := func(header string) string { return new(Hasher).Hash("a.md", []byte("---\n"+header+"---\n")) }
	want := hash("paths: ['src/**', '*.{c,h}']\n")
	for _, header := range []string{"paths:\n  - src/**\n  - \"*.{c,h}\"\n# ours\n", "paths: \"src/**, *.{c,h}\"\n", "paths:\n- src/**\n- '*.{c,h}'\n"} {
		if hash(header) != want {
			t.Errorf("%q counts as another list", header)
		}
	}
	if hash("paths:\n  - src/**\n") == want {
		t.Error("a shorter list counts as the same")
	}
}
