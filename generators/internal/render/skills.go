package render

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/link"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/page"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// manualKey, in a skill's header, keeps the model from starting it.
const manualKey = "disable-model-invocation"

const skillFile = "SKILL.md"

// isAmong reports whether a folder is one of some others, or a link joins it to one.
func (r *renderer) isAmong(folder string, others []string) bool {
	target := r.Repo.Real(folder)
	return slices.ContainsFunc(others, func(other string) bool { return r.Repo.Real(other) == target })
}

func (r *renderer) readsSkillsIn(p *platforms.Platform, folder string) bool {
	return r.isAmong(folder, p.Skill.Folders) || r.isAmong(folder, p.Skill.AlsoReads)
}

// skillLocations has one location for the folders that links join, named as the real one if a client reads that.
func (r *renderer) skillLocations() []*place.Location {
	var locations []*place.Location
	byTarget := map[string]*place.Location{}
	for _, p := range r.Platforms {
		for preference, folder := range p.Skill.Folders {
			target := r.Repo.Real(folder)
			if known := byTarget[target]; known != nil {
				if folder == target {
					known.Path = folder
				}
				continue
			}
			readers := r.Where(func(p *platforms.Platform) bool { return r.readsSkillsIn(p, folder) })
			dedupes := r.Where(func(p *platforms.Platform) bool { return p.Skill.Dedupes })
			const copyCost = 100 // one copy fewer outweighs any preference among folders
			byTarget[target] = &place.Location{
				Path: folder, Serves: readers, Readers: readers, Dedupes: readers & dedupes, Cost: copyCost + preference,
			}
			locations = append(locations, byTarget[target])
		}
	}
	return locations
}

func (r *renderer) skills() {
	for _, skill := range r.Project.Skills {
		audience := r.Audience(&skill.Item)
		choice, kept := r.place(&skill.Item)
		r.reportChoice(&skill.Item, choice)
		var keptFor place.Set
		for _, s := range kept.locations {
			keptFor |= s.Serves
		}
		escaped := r.escapedCopies(skill, r.choosers.skills().Locations, choice, audience&^keptFor)
		choice, kept = r.joinLinkedCopies(skill, choice, kept)
		for i, s := range choice.Locations {
			if file := kept.pathAt(i); file != "" {
				body := r.links.Text(&skill.Item, skill.Body.Text, link.Copy{Path: file, For: choice.Served[i], Kept: true})
				r.writeSkill(skill, file, choice.Served[i], s.Readers, page.Page{Fields: skill.Typed, Body: body})
			} else {
				r.skill(skill, s, choice.Served[i], audience, s.Readers&^escaped)
			}
		}
		r.links.CheckAssets(skill)
		for p := range r.Each(audience &^ choice.Unserved) {
			r.reportUnhonoured(skill, p)
			if skill.Folder == "" || p.Folders.Skills == nil {
				r.Output.AlwaysOn[p.Name].Descriptions += len(skill.Description)
			}
		}
	}
}

// escapedCopies writes a separate, escaped copy for each client that would misread
// the text and prefers its own folder, so that the shared copy stays as written.
// It returns those clients.
func (r *renderer) escapedCopies(
	skill *spec.Skill, locations []*place.Location, choice *place.Choice, audience place.Set,
) (escaped place.Set) {
	body := strings.ReplaceAll(skill.Body.Text, link.SkillFolder, "") // linking takes it out
	for p := range r.Each(audience) {
		own := slices.IndexFunc(locations, func(s *place.Location) bool {
			return s.Readers == r.Only(p) && s.Path == p.Skill.Folders[len(p.Skill.Folders)-1]
		})
		if p.Skill.Dedupes && own >= 0 && !slices.Contains(choice.Locations, locations[own]) &&
			p.Misreads(spec.KindSkill, body) {
			r.skill(skill, locations[own], []string{p.Name}, audience, r.Only(p))
			escaped |= r.Only(p)
		}
	}
	return escaped
}

// skill writes one copy, with the escapes that the platforms in escapeFor need.
func (r *renderer) skill(skill *spec.Skill, s *place.Location, served []string, audience, escapeFor place.Set) {
	limit := 0
	for p := range r.Each(s.Readers & audience) {
		if own := p.Skill.MaxDescription; own > 0 && (limit == 0 || own < limit) {
			limit = own
		}
	}
	folder, name := r.skillNames(&skill.Item, s.Readers&audience)
	file := s.Path + "/" + folder + "/" + skillFile
	body := r.links.Text(&skill.Item, skill.Body.Text, link.Copy{Path: file, For: served})
	content := page.Page{
		Description: r.fitDescription(&skill.Item, skill.Summary(), limit, s.Readers&audience),
		Body:        r.escape(&skill.Item, spec.KindSkill, escapeFor, body),
	}
	if content.Description != skill.Summary() {
		r.Problems.Add(schemas.Warnf(skill.Header.At("description"), "the description is cut to %d characters for %s",
			limit, strings.Join(served, ", ")).WithHint("shorten it, with the words that should trigger the skill first"))
	}
	content.Fields = append(spec.Fields{{Key: "name", Value: name}, {Key: "description", Value: content.Description}},
		skill.Fields...)
	r.writeSkill(skill, file, served, s.Readers, content)
}

// skillNames returns the name of a copy's folder, and the one in its header. They
// differ only for an imported skill, where the team's did.
func (r *renderer) skillNames(skill *spec.Item, readers place.Set) (folder, name string) {
	strict := readers&r.Where(func(p *platforms.Platform) bool { return p.Skill.PlainNames }) != 0
	if strict || !spec.IsPortable(skill.Name) {
		return skillName(skill.Name), skillName(skill.Name)
	}
	if typed, _ := skill.Typed.Get("name").(string); typed != "" && spec.IsPortable(typed) {
		return skill.Name, typed
	}
	return skill.Name, skill.Name
}

// writeSkill writes a SKILL.md with that header and body, and the files beside it.
func (r *renderer) writeSkill(skill *spec.Skill, at string, served []string, readers place.Set, content page.Page) {
	content.Kind, content.Name, content.Notice = spec.KindSkill, skill.Name, prompt.NoticeFor(&r.Project.Config)
	content.Item, content.SameFormat = &skill.Item, true
	folder := path.Dir(at) + "/"
	file := &output.File{Path: at, Source: skill.Source, Item: &skill.Item, Platforms: served}
	// Copies must be equal, so a project's changed templates are not used.
	r.templates.LayOut(file, r.templates.Get(r.plain, "markdown.tmpl"), platforms.Markdown, content)
	r.Write(file)
	r.Output.Placements = append(r.Output.Placements, output.Placement{Item: &skill.Item, Path: file.Path, Platforms: served})
	for _, asset := range skill.Assets {
		r.Write(&output.File{
			Path: folder + asset.Path, Source: asset.Source, Item: &skill.Item, Platforms: served,
			Copied: asset.Content, Executable: asset.Executable, Verbatim: true,
		})
	}
	// A file of the skill's own takes the place of the one that we would add.
	r.markManual(file, content.Fields, readers&^r.Where(func(p *platforms.Platform) bool {
		return slices.ContainsFunc(skill.Assets, func(asset spec.Asset) bool { return asset.Path == p.Skill.ManualFile })
	}))
}

// markManual adds the file by which some clients learn that only the user
// starts a skill.
func (r *renderer) markManual(skill *output.File, header spec.Fields, readers place.Set) {
	if i := header.Index(manualKey); i < 0 || header[i].Value != true {
		return
	}
	for p := range r.Each(readers) {
		if p.Skill.ManualFile != "" {
			r.Write(&output.File{
				Path: path.Dir(skill.Path) + "/" + p.Skill.ManualFile, Source: skill.Source, Item: skill.Item,
				Platforms: []string{p.Name}, Content: []byte(p.Skill.ManualText),
			})
		}
	}
}

func (r *renderer) reportUnhonoured(skill *spec.Skill, p *platforms.Platform) {
	behavioural := []string{manualKey, "user-invocable", "model", "context", "agent", "paths", "hooks"}
	var ignored []string
	for _, field := range skill.Fields {
		isDefault := field.Key == manualKey && field.Value == false || field.Key == "user-invocable" && field.Value == true
		if slices.Contains(behavioural, field.Key) && !isDefault && !slices.Contains(p.Skill.Honours, field.Key) {
			ignored = append(ignored, field.Key)
		}
	}
	if ignored != nil {
		r.Advise(loss.Lost, &skill.Item, p, "if the skill depends on that, limit it with `platforms`",
			"the client ignores %s", strings.Join(ignored, ", "))
	}
}

// skillSettings adds the settings that clients need in order to use skills.
func (r *renderer) skillSettings() {
	for _, p := range r.Platforms {
		needed := p.Skill.Needs
		if needed == nil {
			continue
		}
		hasSkills := slices.ContainsFunc(r.Project.Skills, func(skill *spec.Skill) bool { return skill.Targets(p.Name) })
		if hasSkills || len(r.Project.Agents) > 0 && p.Dispatch(r.Project.Config) == spec.Inline {
			r.Merge(p, needed.File, merge.Format(needed.Format), merge.Entry{
				Path: needed.Path, Value: needed.Value, Default: true, Source: trellisdir.Name + "/skills",
			})
		}
	}
}
