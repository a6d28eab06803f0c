package render

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A set of enabled platforms has a bit for each index in renderer.platforms.
type set uint64

const maxPlatforms = 64

func (s set) size() int { return bits.OnesCount64(uint64(s)) }

// those returns the platforms for which test holds.
func (r *renderer) those(test func(*platforms.Platform) bool) (s set) {
	for i, p := range r.platforms {
		if test(p) {
			s |= 1 << i
		}
	}
	return s
}

func (r *renderer) only(p *platforms.Platform) set { return 1 << slices.Index(r.platforms, p) }

func (r *renderer) each(s set) iter.Seq[*platforms.Platform] {
	return func(yield func(*platforms.Platform) bool) {
		for i, p := range r.platforms {
			if s&(1<<i) != 0 && !yield(p) {
				return
			}
		}
	}
}

func (r *renderer) names(s set) []string {
	names := make([]string, 0, s.size())
	for p := range r.each(s) {
		names = append(names, p.Name)
	}
	return names
}

func (r *renderer) audience(item *spec.Item) set {
	return r.those(func(p *platforms.Platform) bool { return item.Targets(p.Name) })
}

// A site is a folder or an instruction file in which an item could be put.
// Clients read each other's, so one site may serve several, and two sites may
// give one client the item twice.
type site struct {
	path    string
	owner   *platforms.Platform // whose format it has; nil if it is common to all
	target  *platforms.Target
	serves  set // the platforms for which a copy here will do
	readers set // those, and any that see it without being served
	hides   set // the platforms for which a copy here hides the others
	cost    int // breaks ties; the cheaper is preferred
}

// A placer finds the best sites for each audience, once.
type placer struct {
	r      *renderer
	sites  []*site
	chosen map[set]*placing
}

// A placing is the sites chosen for an audience.
type placing struct {
	sites []*site
	// served lists, for each site, the audience's platforms that it serves.
	served   [][]string
	unserved set
	leaks    set // the platforms outside the audience that read a site
	doubles  set // the platforms that find the item more than once
	cost     int
	remarks  []loss.Loss // about leaks and doubles, with the item left blank
}

func (r *renderer) newPlacer(sites []*site) *placer {
	return &placer{r: r, sites: sites, chosen: map[set]*placing{}}
}

// place tries every combination of the few sites that several clients read,
// filling up with private ones.
func (pl *placer) place(audience set) *placing {
	if known := pl.chosen[audience]; known != nil {
		return known
	}
	const maxShared = 12
	var shared, private []*site
	for _, s := range slices.SortedStableFunc(slices.Values(pl.sites), func(a, b *site) int { return a.cost - b.cost }) {
		switch {
		case s.serves&audience == 0, s.owner != nil && pl.r.only(s.owner)&audience == 0:
		case s.readers.size() > 1 && len(shared) < maxShared:
			shared = append(shared, s)
		default:
			private = append(private, s)
		}
	}
	var best *placing
	for combination := range 1 << len(shared) {
		candidate := &placing{unserved: audience}
		for i, s := range shared {
			if combination&(1<<i) != 0 {
				candidate.add(s)
			}
		}
		for _, s := range private {
			if s.serves&candidate.unserved != 0 {
				candidate.add(s)
			}
		}
		candidate.score(audience)
		if best == nil || candidate.beats(best) {
			best = candidate
		}
	}
	pl.describe(best, audience)
	pl.chosen[audience] = best
	return best
}

func (p *placing) add(s *site) {
	p.sites = append(p.sites, s)
	p.unserved &^= s.serves
	p.cost += s.cost
}

func (p *placing) score(audience set) {
	var seen, hidden set
	for _, s := range p.sites {
		p.doubles |= seen & s.readers
		seen |= s.readers
		hidden |= s.hides
	}
	p.leaks = seen &^ audience
	p.doubles &= audience &^ hidden
}

func (p *placing) beats(other *placing) bool {
	rank := func(p *placing) []int { return []int{p.unserved.size(), p.leaks.size(), p.doubles.size(), p.cost} }
	return slices.Compare(rank(p), rank(other)) < 0
}

func (pl *placer) describe(p *placing, audience set) {
	for _, s := range p.sites {
		p.served = append(p.served, pl.r.names(s.serves&audience))
	}
	for reader := range pl.r.each(p.leaks | p.doubles) {
		var paths []string
		for _, s := range p.sites {
			if s.readers&pl.r.only(reader) != 0 {
				paths = append(paths, s.path)
			}
		}
		remark := loss.Loss{Class: loss.Overlap, Platform: reader.Name, Detail: "the client finds it in each of " + strings.Join(paths, ", ")}
		if p.leaks&pl.r.only(reader) != 0 {
			remark.Class, remark.Detail = loss.Widened, "is not meant for this client, which finds it in "+strings.Join(paths, ", ")
		}
		p.remarks = append(p.remarks, remark)
	}
}

// remark reports what a placing could not achieve for an item.
func (r *renderer) remark(item *spec.Item, p *placing) {
	for _, lost := range p.remarks {
		lost.Kind, lost.Name, lost.Source = string(item.Kind), item.Name, item.Source
		r.report(lost)
	}
	for platform := range r.each(p.unserved) {
		r.note(loss.Lost, item, platform, "the platform has no place for it")
	}
}

// targetSites makes a site of each platform's target for a kind. With borrow,
// a client that accepts another's copy needs none of its own.
func (r *renderer) targetSites(targetOf func(*platforms.Platform) *platforms.Target, alsoReads func(*platforms.Platform) []string, borrow bool) []*site {
	var sites []*site
	for _, owner := range r.platforms {
		target := targetOf(owner)
		if target == nil || target.Path == "" {
			continue
		}
		s := &site{path: target.Folder(), owner: owner, target: target, cost: 1}
		s.serves = r.those(func(p *platforms.Platform) bool {
			own := targetOf(p)
			return p == owner || own != nil && (own.Path == target.Path || borrow && own.Borrows && slices.Contains(own.AlsoReads, s.path))
		})
		s.readers = s.serves | r.those(func(p *platforms.Platform) bool {
			return slices.Contains(alsoReads(p), s.path) || target.As == spec.KindSkill && readsSkillsIn(p, s.path)
		})
		if target.Dedupes {
			s.hides = r.only(owner)
		}
		sites = append(sites, s)
	}
	return sites
}

// ownCopies is a pair of placers: an item that differs by platform cannot be
// served by another client's copy.
type ownCopies struct{ borrowing, own *placer }

func (c ownCopies) forItem(item *spec.Item) *placer {
	if item.Overrides != nil || item.Body.PerPlatform() {
		return c.own
	}
	return c.borrowing
}
