package merge

import (
	"slices"
	"strconv"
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
