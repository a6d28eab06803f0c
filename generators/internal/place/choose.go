// Package place chooses the folders and instruction files that get a copy of an item.
//
// Clients read each other's folders. One copy may therefore serve several
// clients, and two copies may give one client the item twice. Each candidate
// is a Location, which says who reads it. A Chooser tries their combinations
// and takes the one that, in this order, leaves out the fewest clients, shows
// the item to the fewest clients that it is not for, gives the fewest clients
// two copies, and has the lowest cost.
package place

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// A Location is a folder or an instruction file in which an item could be put.
type Location struct {
	Path   string
	Owner  *platforms.Platform // whose format it has; nil if the format is common to all
	Target *platforms.Target

	Serves  Set // the platforms that need no other copy if one is here
	Readers Set // those, and any that load a copy here but still need their own
	Dedupes Set // the platforms that ignore other copies if one is here
	Cost    int // decides between choices that are otherwise as good; lower wins
}

// Absorb makes l stand for other too, to which a link joins it.
func (l *Location) Absorb(other *Location) {
	l.Serves, l.Readers, l.Dedupes = l.Serves|other.Serves, l.Readers|other.Readers, l.Dedupes|other.Dedupes
}

// A Chooser picks among the locations for one kind of item. It remembers its
// answers, since most items are meant for the same platforms.
type Chooser struct {
	Locations []*Location

	platforms Platforms
	chosen    map[question]*Choice
}

type question struct {
	audience Set
	kept     string
}

// A Choice is the locations that get a copy.
type Choice struct {
	Locations []*Location
	// Served lists, for each location, the platforms that its copy is written for.
	Served [][]string
	// Unserved are the platforms that the item is for and that get no copy.
	Unserved Set
	// Remarks report unwanted readers and double copies. They name no item yet.
	Remarks []loss.Loss

	unwanted Set // the platforms that read a copy which is not meant for them
	twice    Set // the platforms that find more than one copy
	cost     int
}

// NewChooser returns a chooser among locations.
func (all Platforms) NewChooser(locations []*Location) *Chooser {
	return &Chooser{Locations: locations, platforms: all, chosen: map[question]*Choice{}}
}

// Choose returns the best locations for an item that is meant for audience. It
// tries every combination of the few that several clients read, and adds a
// private location for each client that is still unserved. The kept locations
// are given, and come first. Whoever finds the item there draws no remark.
func (c *Chooser) Choose(audience Set, kept ...*Location) *Choice {
	asked := question{audience: audience}
	for _, l := range kept {
		asked.kept += fmt.Sprintln(l.Path, l.Serves, l.Readers)
		if l.Target != nil {
			asked.kept += l.Target.Path
		}
	}
	if known := c.chosen[asked]; known != nil {
		return known
	}
	given := Choice{Unserved: audience}
	for _, location := range kept {
		given.add(location)
	}
	given.score(audience)
	shared, private := c.candidates(audience)
	var best *Choice
	for combination := range 1 << len(shared) {
		candidate := &Choice{Unserved: given.Unserved, Locations: slices.Clone(kept)}
		for i, location := range shared {
			if combination&(1<<i) != 0 {
				candidate.add(location)
			}
		}
		for _, location := range private {
			if location.Serves&candidate.Unserved != 0 {
				candidate.add(location)
			}
		}
		candidate.score(audience)
		if best == nil || slices.Compare(candidate.rank(), best.rank()) < 0 {
			best = candidate
		}
	}
	best.unwanted, best.twice = best.unwanted&^given.unwanted, best.twice&^given.twice
	c.describe(best, audience)
	c.chosen[asked] = best
	return best
}

// candidates returns the locations that are of use to audience, cheapest first.
func (c *Chooser) candidates(audience Set) (shared, private []*Location) {
	const maxShared = 12 // keeps the combinations to 4,096
	for _, l := range slices.SortedStableFunc(slices.Values(c.Locations), func(a, b *Location) int { return a.Cost - b.Cost }) {
		switch {
		case l.Serves&audience == 0, l.Owner != nil && c.platforms.Only(l.Owner)&audience == 0:
		case l.Readers.Size() > 1 && len(shared) < maxShared:
			shared = append(shared, l)
		default:
			private = append(private, l)
		}
	}
	return shared, private
}

func (c *Choice) add(location *Location) {
	c.Locations = append(c.Locations, location)
	c.Unserved &^= location.Serves
	c.cost += location.Cost
}

func (c *Choice) score(audience Set) {
	var readers, dedupes Set
	for _, location := range c.Locations {
		c.twice |= readers & location.Readers
		readers |= location.Readers
		dedupes |= location.Dedupes
	}
	c.unwanted = readers &^ audience
	c.twice &= audience &^ dedupes
}

func (c *Choice) rank() []int {
	return []int{c.Unserved.Size(), c.unwanted.Size(), c.twice.Size(), c.cost}
}

func (c *Chooser) describe(choice *Choice, audience Set) {
	for _, location := range choice.Locations {
		choice.Served = append(choice.Served, c.platforms.Names(location.Serves&audience))
	}
	for reader := range c.platforms.Each(choice.unwanted | choice.twice) {
		var paths []string
		for _, location := range choice.Locations {
			if location.Readers&c.platforms.Only(reader) != 0 {
				paths = append(paths, location.Path)
			}
		}
		where := strings.Join(paths, ", ")
		remark := loss.Loss{Class: loss.Overlap, Platform: reader.Name, Detail: "the client finds it in each of " + where}
		remark.Fix = "remove any client that you do not use from `platforms`"
		if choice.unwanted&c.platforms.Only(reader) != 0 {
			remark.Class, remark.Detail = loss.Widened, "the client finds it in "+where+", though it is not meant to"
			remark.Fix = "turn it off in the client"
		}
		choice.Remarks = append(choice.Remarks, remark)
	}
}
