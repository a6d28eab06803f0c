package schemas

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
)

func TestFlatTextGivesTheLibrarysTree(t *testing.T) {
	signs := strings.Split("a|word|é|规|true|Null|no|1|1.5| |, |,|:|: |#| #|\"|'|[|]|{|}|*|&|!|?|-|>|%|@|`|\\|\t|\r|\u00a0|\u0085|\u2028|\ufeff|---|...", "|")
	words := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom(signs[:7]).Draw(t, "first") + strings.Join(rapid.SliceOfN(rapid.SampledFrom(signs), 0, 3).Draw(t, "rest"), "")
	})
	scalar := rapid.OneOf(words, rapid.Map(words, func(s string) string { return `"` + s + `"` }), rapid.SampledFrom(signs))
	list := rapid.Map(rapid.SliceOfN(scalar, 0, 3), func(all []string) string { return "[" + strings.Join(all, ", ") + "]" })
	lines := rapid.Map(rapid.SliceOfN(scalar, 0, 2), func(all []string) string { return strings.Join(append([]string{""}, all...), "\n  - ") })
	value := rapid.OneOf(rapid.Map(rapid.OneOf(scalar, list), func(typed string) string { return " " + typed }), lines)
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"name", "allowed-tools", "null", "y"}).Draw(t, "key") + ":" + value.Draw(t, "value")
	})
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			source := strings.Join(rapid.SliceOfN(line, 1, 2).Draw(t, "lines"), "\n") + rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end")
			flat := parseFlat(source)
			if flat == nil {
				continue
			}
			compared++
			var document yaml.Node
			if err := yaml.Unmarshal([]byte(source), &document); err != nil {
				t.Fatalf("%q was read, though it is invalid: %v", source, err)
			}
			if diff := cmp.Diff(document.Content[0], flat); diff != "" {
				t.Fatalf("%q (-library +flat):\n%s", source, diff)
			}
		}
	})
	if compared < 500 {
		t.Errorf("only %d texts were flat", compared)
	}
}
