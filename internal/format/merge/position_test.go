package merge

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"pgregory.net/rapid"
)

func TestOneWalkPlacesItemsAsAWalkForEachWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rankOf := func(it *item) int {
			rank, _ := strconv.Atoi(it.name)
			return rank
		}
		var items []*item
		for _, rank := range rapid.SliceOf(rapid.IntRange(0, 30)).Draw(t, "present") {
			items = append(items, &item{name: strconv.Itoa(rank)})
		}
		added := slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(1, 30), 1, 20).Draw(t, "added")))
		ahead := lookAhead(items, added[0], rankOf)
		for _, rank := range added {
			want := len(items)
			for want > 0 && rankOf(items[want-1]) > rank {
				want--
			}
			if got := len(items) - ahead.advance(rank); got != want {
				t.Fatalf("rank %d goes to %d, want %d", rank, got, want)
			}
			items = slices.Insert(items, want, &item{name: strconv.Itoa(rank)})
		}
	})
}

func TestStrengthChangesNoResult(t *testing.T) {
	words := []string{"allow", "ask", "deny"}
	strength := func(value string) int { return slices.Index(words, value) }
	rapid.Check(t, func(t *rapid.T) {
		rules := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) [2]string {
			return [2]string{rapid.StringMatching(`[ab][1-3]|\*`).Draw(t, "key"), rapid.SampledFrom(words).Draw(t, "value")}
		}), 0, 6, func(rule [2]string) string { return rule[0] })
		var members []string
		for _, rule := range rules.Draw(t, "the team's") {
			members = append(members, quote(rule[0])+": "+quote(rule[1]))
		}
		last := Result{Content: []byte(`{"rules": {` + strings.Join(members[:len(members)/2], ", ") + "}}")}
		for range 3 {
			ours := rules.Draw(t, "ours")
			slices.SortStableFunc(ours, func(a, b [2]string) int { return strength(a[1]) - strength(b[1]) })
			var plain, hinted []Entry
			for _, rule := range ours {
				entry := Entry{Path: []string{"rules", rule[0]}, Value: rule[1], Order: func(key, value string) int {
					if key == CatchAll {
						return 1
					} else if key[0] != rule[0][0] && rule[0] != CatchAll {
						return 0
					}
					return strength(rule[1]) - strength(value)
				}}
				plain = append(plain, entry)
				entry.Strength = strength
				hinted = append(hinted, entry)
			}
			want, wantErr := Apply("f", JSON, last.Content, plain, last.Claims, false)
			got, err := Apply("f", JSON, last.Content, hinted, last.Claims, false)
			if err != nil || wantErr != nil || string(got.Content) != string(want.Content) {
				t.Fatalf("from %s\ngot  %s, %v\nwant %s, %v", last.Content, got.Content, err, want.Content, wantErr)
			}
			last = want
		}
	})
}
