package merge

import (
	"math"
	"slices"
)

// position returns where a new item goes in the container of a step: after the last item that is
// not planned to follow it, and as its Order demands.
func (d *jsonDocument) position(container *node, it *item, w *wanted, step int) int {
	rankOf := func(it *item) int { return d.plan.ranks[w.child(step, it.name).key()] }
	rank := rankOf(it)
	if w.Order != nil && step == len(w.steps())-1 {
		container.ahead = nil
		i := w.limit(container.items)
		for i > 0 && w.orderOf(container.items[i-1]) <= 0 && rankOf(container.items[i-1]) > rank {
			i--
		}
		return i
	}
	if container.ahead == nil || rank < container.ahead.reached {
		container.ahead = lookAhead(container.items, rank, rankOf)
	}
	return len(container.items) - container.ahead.advance(rank)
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
