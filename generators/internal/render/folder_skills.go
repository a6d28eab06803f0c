package render

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// placeFolderSkill puts a skill in its folder for the clients that scope skills, and at the root
// for the rest. Those that see no skill of the root's when started in the folder get both.
func (r *renderer) placeFolderSkill(skill *spec.Item) (*place.Choice, keptFiles) {
	r.openFolders()
	f, audience := r.folders[skill.Folder], r.Audience(skill)
	defer f.enter()()
	scoping := f.Where(func(p *platforms.Platform) bool { return p.Folders.Skills != nil })
	root := r.choosers.skills().Choose(audience &^ scoping)
	choice, kept := &place.Choice{Unserved: root.Unserved}, f.keptSkills(skill)
	var atRoot place.Set
	for _, s := range root.Locations {
		atRoot |= s.Readers & audience
	}
	atStart := f.Where(func(p *platforms.Platform) bool { return p.Folders.OwnSkills })
	wanted := audience & (scoping&^atRoot | atStart)
	locations := f.skillLocations()
	for _, s := range slices.Concat(locations, kept.locations) {
		s.Serves &= atStart | f.Where(func(p *platforms.Platform) bool {
			return slices.ContainsFunc(p.SkillFolders(), func(own string) bool {
				return f.Repo.Real(own) == f.Repo.Real(s.Path) && p.ScopesSkillsIn(f.path, own)
			})
		})
	}
	// The others read a folder's skills when they start there. One that keeps a single copy takes no harm from it.
	harmless := audience &^ wanted & f.Where(func(p *platforms.Platform) bool { return p.Skill.Dedupes })
	for _, s := range locations {
		s.Readers &^= harmless
	}
	nested := f.NewChooser(locations).Choose(wanted, kept.locations...)
	var inFolder place.Set
	for _, s := range nested.Locations {
		inFolder |= s.Readers
	}
	for _, s := range slices.Concat(nested.Locations, root.Locations) {
		choice.Locations = append(choice.Locations, s)
		choice.Served = append(choice.Served, r.Names(s.Readers&audience))
	}
	// A client that reads a copy which was not chosen for it still wants the skill.
	choice.Remarks = slices.DeleteFunc(slices.Concat(nested.Remarks, root.Remarks), func(remark loss.Loss) bool {
		return remark.Class == loss.Widened && skill.Targets(remark.Platform)
	})
	for p := range r.Each(atRoot) {
		remark := loss.Loss{Class: loss.Changed, Platform: p.Name}
		remark.Detail = "the client cannot scope a skill, so it gets this one at the root"
		switch only := r.Only(p); {
		case scoping&only != 0:
			remark.Class, remark.Detail = loss.Overlap, "the client reads the copy that others need at the root, in every conversation"
		case inFolder&only&^atStart != 0 && !p.Skill.Dedupes:
			remark.Class, remark.Detail = loss.Overlap, "started in "+f.path+", the client finds it both there and at the root"
		}
		choice.Remarks = append(choice.Remarks, remark)
	}
	return choice, kept
}
