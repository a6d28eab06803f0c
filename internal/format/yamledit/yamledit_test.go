package yamledit

import (
	"slices"
	"testing"

	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

func TestAddingToAListKeepsWhatIsThere(t *testing.T) {
	for before, want := range map[string]string{
		"":                             "deny:\n  - new\n",
		"# only a comment":             "# only a comment\ndeny:\n  - new\n",
		"# ours\nDeny:\n  - a # why\n": "# ours\nDeny:\n  - a # why\n  - new\n",
		"deny: [a, 'b'] # why\n":       "deny: [a, 'b', new] # why\n",
		"deny: a # why\n":              "deny:\n  - a # why\n  - new\n",
		"deny:\nask: [a]\n":            "deny:\n  - new\nask: [a]\n",
		"ask: &x [a]\ndeny: *x\n":      "ask: &x [a]\ndeny: [a, new]\n",
	} {
		got, err := Edit(before, func(root *yaml.Node) error {
			list := List(root, "deny")
			list.Content = append(list.Content, Node("new"))
			return nil
		})
		if err != nil || got != want {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}

func TestUpdateChangesOnlyWhatDiffers(t *testing.T) {
	wanted := spec.Fields{{Key: "added", Value: "x\n---"}, {Key: "changed", Value: 2}, {Key: "same", Value: "a"}}
	got, err := Edit("Same: 'a' # one\nchanged: 1 # two\ngone: true\n", func(root *yaml.Node) error {
		Update(root, Node(wanted))
		return nil
	})
	if want := "Same: 'a' # one\nchanged: 2 # two\nadded: \"x\\n---\"\n"; err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestSplitGivesEachKeyItsLines(t *testing.T) {
	for source, want := range map[string][]string{
		"# lead\na:   1\n\n# about b\nb:\n- x": {"# lead\n", "a:   1\n\n# about b\n", "b:\n- x\n"},
		"{a: 1,\nb: 2}\n":                      {"", "", ""},
	} {
		var doc yaml.Node
		if err := yaml.Unmarshal([]byte(source), &doc); err != nil {
			t.Fatal(err)
		}
		lead, entries := Split(source, 1, doc.Content[0])
		if got := append([]string{lead}, entries...); !slices.Equal(got, want) {
			t.Errorf("%q split into %q, want %q", source, got, want)
		}
	}
}
