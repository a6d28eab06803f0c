package place

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Platforms are the enabled platforms, in order of name.
type Platforms []*platforms.Platform

// A Set is some of the Platforms, with a bit for each index.
type Set uint64

// MaxPlatforms is the most platforms that a Set can hold.
const MaxPlatforms = 64

// Size counts the platforms in the set.
func (s Set) Size() int { return bits.OnesCount64(uint64(s)) }

// Where returns the platforms that pass a test.
func (all Platforms) Where(test func(*platforms.Platform) bool) (s Set) {
	for i, p := range all {
		if test(p) {
			s |= 1 << i
		}
	}
	return s
}

// Only returns the set of one platform.
func (all Platforms) Only(p *platforms.Platform) Set { return 1 << slices.Index(all, p) }

// Audience returns the platforms that an item is meant for.
func (all Platforms) Audience(item *spec.Item) Set {
	return all.Where(func(p *platforms.Platform) bool { return item.Targets(p.Name) })
}

// Each yields the platforms of a set.
func (all Platforms) Each(s Set) iter.Seq[*platforms.Platform] {
	return func(yield func(*platforms.Platform) bool) {
		for i, p := range all {
			if s&(1<<i) != 0 && !yield(p) {
				return
			}
		}
	}
}

// Names lists the names of a set's platforms.
func (all Platforms) Names(s Set) []string {
	names := make([]string, 0, s.Size())
	for p := range all.Each(s) {
		names = append(names, p.Name)
	}
	return names
}
