package render

import (
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// joinLinkedCopies leaves one copy of a skill where a link joins the folders of several, as
// .claude/skills/NAME -> ../../.agents/skills/NAME does. That is its place, or else the real folder.
// Looking costs a system call for each copy, so it is done only for a skill whose copies may differ.
func (r *renderer) joinLinkedCopies(skill *spec.Skill, choice *place.Choice, kept keptFiles) (*place.Choice, keptFiles) {
	if len(choice.Locations) < 2 || kept.paths == nil && !r.links.MayChange(&skill.Item, skill.Body.Text) {
		return choice, kept
	}
	joined, stays := &place.Choice{Unserved: choice.Unserved}, keptFiles{}
	var targets []string
	for i, s := range choice.Locations {
		name, _ := r.skillNames(&skill.Item, s.Readers&r.Audience(&skill.Item))
		folder, file := s.Path+"/"+name, kept.pathAt(i)
		if file != "" {
			folder = path.Dir(file)
		}
		target, at := r.Repo.Real(folder), *s // the chooser shares its locations between skills
		first := slices.Index(targets, target)
		if first < 0 {
			targets = append(targets, target)
			joined.Locations, joined.Served = append(joined.Locations, &at), append(joined.Served, choice.Served[i])
			if file != "" {
				stays.locations, stays.paths = append(stays.locations, &at), append(stays.paths, file)
			}
			continue
		}
		joined.Locations[first].Absorb(s)
		joined.Served[first] = text.AppendNew(slices.Clone(joined.Served[first]), choice.Served[i]...)
		if folder == target && stays.pathAt(first) == "" {
			joined.Locations[first].Path = s.Path
		}
	}
	return joined, stays
}
