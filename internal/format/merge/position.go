package merge

import (
	"cmp"
	"math"
	"slices"
)

// position returns where a new item goes in the container of a step: after the last item that is
// not planned to follow it, and as its Order demands.
func (d *jsonDocument) position(container *node, it *item, w *wanted, step int) int {
	rankOf := func(it *item) int { return d.plan.ranks[w.child(step, it.name).key()] }
	rank := rankOf(it)
	ordered := w.Order != nil && step == len(w.steps())-1
	if !ordered || w.findsRising(container) {
		if container.ahead == nil || rank < container.ahead.reached {
			container.ahead = lookAhead(container.items, rank, rankOf)
		}
		i := len(container.items) - container.ahead.advance(rank)
		if container.rising = ordered && w.keepsRising(container.items, i, it.name); container.rising || !ordered {
			return i
		}
	}
	container.ahead = nil
	i := w.limit(container.items)
	for i > 0 && w.orderOf(container.items[i-1]) <= 0 && rankOf(container.items[i-1]) > rank {
		i--
	}
	return i
}

// findsRising reports whether the members of w's container go from weak to strong, as we write
// them. Then every Order holds, and need not be asked about each pair.
func (w *wanted) findsRising(container *node) bool {
	if w.Strength == nil {
		return false
	}
	container.rising = container.rising || slices.IsSortedFunc(container.items, func(a, b *item) int {
		return cmp.Compare(w.strengthOf(a.name, a.value), w.strengthOf(b.name, b.value))
	})
	return container.rising
}

// keepsRising reports whether w's value, under a name, fits at position i of rising members.
func (w *wanted) keepsRising(members []*item, i int, name string) bool {
	own := w.strengthOf(name, w.value)
	return name != CatchAll && (i == 0 || w.strengthOf(members[i-1].name, members[i-1].value) <= own) &&
		(i == len(members) || own <= w.strengthOf(members[i].name, members[i].value))
}

func (w *wanted) strengthOf(name string, value *node) int {
	if name == CatchAll {
		return math.MinInt
	}
	return w.Strength(value.text)
}

// A lookahead remembers the items at the end of a container that are planned to follow the last
// one added. Entries come in the order of their ranks, so one walk from the end serves them all.
type lookahead struct {
	reached   int // the rank of the last item added
	following int // how many items stand after it
	// stops are those of them whose rank is below that of every later item, the last one first.
	// Only after these can a later entry go.
	stops []stop
}

type stop struct{ rank, following int }

func lookAhead(items []*item, rank int, rankOf func(*item) int) *lookahead {
	ahead, lowest := &lookahead{}, math.MaxInt
	for _, it := range slices.Backward(items) {
		own := rankOf(it)
		if own <= rank {
			break
		}
		if own < lowest {
			ahead.stops, lowest = append(ahead.stops, stop{own, ahead.following}), own
		}
		ahead.following++
	}
	return ahead
}

// advance returns how many items must stand after a new one of a rank.
func (a *lookahead) advance(rank int) int {
	for last := len(a.stops) - 1; last >= 0 && a.stops[last].rank <= rank; last-- {
		a.following, a.stops = a.stops[last].following, a.stops[:last]
	}
	a.reached = rank
	return a.following
}
