package render

import (
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// reportChoice reports the clients that an item misses, reaches twice or should not reach.
func (r *renderer) reportChoice(item *spec.Item, p *place.Choice) {
	for _, lost := range p.Remarks {
		lost.Kind, lost.Name, lost.Source = string(item.Kind), item.Name, item.Source
		r.Report(lost)
	}
	for platform := range r.Each(p.Unserved) {
		r.Advise(loss.Lost, item, platform, "leave the client out with `platforms`", "the platform has no place for it")
	}
}

// targetLocations lists each platform's own folder for a kind of item. With borrow,
// a client that accepts another client's copy needs none of its own.
func (r *renderer) targetLocations(
	targetOf func(*platforms.Platform) *platforms.Target, alsoReads func(*platforms.Platform) []string, borrow bool,
) []*place.Location {
	var locations []*place.Location
	for _, owner := range r.Platforms {
		target := targetOf(owner)
		if target == nil || target.Path == "" {
			continue
		}
		s := &place.Location{Path: target.Folder(), Owner: owner, Target: target, Cost: 1}
		s.Serves = r.Where(func(p *platforms.Platform) bool {
			own := targetOf(p)
			borrows := own != nil && borrow && own.Borrows && slices.Contains(own.AlsoReads, s.Path)
			return p == owner || borrows || own != nil && own.Path == target.Path
		})
		s.Readers = s.Serves | r.Where(func(p *platforms.Platform) bool {
			return slices.Contains(alsoReads(p), s.Path) || target.As == spec.KindSkill && r.readsSkillsIn(p, s.Path)
		})
		if target.Dedupes {
			s.Dedupes = r.Only(owner)
		}
		locations = r.withLocation(locations, s)
	}
	return locations
}

// withLocation adds a folder. Where the team has linked two clients' folders, one
// file serves both, in the format of the client whose folder is the real one.
func (r *renderer) withLocation(locations []*place.Location, added *place.Location) []*place.Location {
	folder := r.Repo.Real(added.Path)
	i := slices.IndexFunc(locations, func(other *place.Location) bool {
		return other.Path != added.Path && r.Repo.Real(other.Path) == folder && other.Target.As == added.Target.As &&
			path.Ext(other.Target.Path) == path.Ext(added.Target.Path)
	})
	switch {
	case i < 0:
		return append(locations, added)
	case folder == added.Path:
		added.Absorb(locations[i])
		locations[i] = added
	default:
		locations[i].Absorb(added)
	}
	return locations
}

// A chooserPair has one chooser that lets clients borrow each other's copies,
// and one for items that differ by platform, which cannot be borrowed.
type chooserPair struct{ borrowing, own *place.Chooser }

func (r *renderer) chooserFor(item *spec.Item, c chooserPair) *place.Chooser {
	overridden := r.Where(func(p *platforms.Platform) bool { return item.Overrides[p.Name] != nil })
	sharesCopy := func(s *place.Location) bool {
		return s.Target != nil && s.Serves.Size() > 1 && s.Serves&overridden != 0
	}
	if item.Body.PerPlatform() || slices.ContainsFunc(c.borrowing.Locations, sharesCopy) {
		return c.own
	}
	return c.borrowing
}
