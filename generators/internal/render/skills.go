package render

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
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

func readsSkillsIn(p *platforms.Platform, folder string) bool {
	return slices.Contains(p.Skill.Folders, folder) || slices.Contains(p.Skill.AlsoReads, folder)
}

func (r *renderer) skillSites() []*site {
	var sites []*site
	for _, p := range r.platforms {
		for preference, folder := range p.Skill.Folders {
			if slices.ContainsFunc(sites, func(s *site) bool { return s.path == folder }) {
				continue
			}
			readers := r.those(func(p *platforms.Platform) bool { return readsSkillsIn(p, folder) })
			dedupes := r.those(func(p *platforms.Platform) bool { return p.Skill.Dedupes })
			sites = append(sites, &site{path: folder, serves: readers, readers: readers, hides: readers & dedupes, cost: 100 + preference})
		}
	}
	return sites
}

func (r *renderer) skills() {
	placer := r.newPlacer(r.skillSites())
	for _, skill := range r.project.Skills {
		audience := r.audience(&skill.Item)
		placing := placer.place(audience)
		r.remark(&skill.Item, placing)
		apart := r.skillCopiesApart(skill, placer.sites, placing, audience)
		for i, s := range placing.sites {
			r.skill(skill, s, placing.served[i], audience, s.readers&^apart)
		}
		for p := range r.each(audience &^ placing.unserved) {
			r.reportUnhonoured(skill, p)
			r.output.AlwaysOn[p.Name].Descriptions += len(skill.Description)
		}
	}
	r.skillSettings()
}

// skillCopiesApart writes a copy of its own for each client that would misread
// the text and prefers its own folder, so that the shared copy stays as written.
// It returns those clients.
func (r *renderer) skillCopiesApart(skill *spec.Skill, sites []*site, placing *placing, audience set) (apart set) {
	for p := range r.each(audience) {
		own := slices.IndexFunc(sites, func(s *site) bool { return s.readers == r.only(p) && s.path == p.Skill.Folders[len(p.Skill.Folders)-1] })
		if p.Skill.Dedupes && own >= 0 && !slices.Contains(placing.sites, sites[own]) && p.Misreads(spec.KindSkill, skill.Body.Text) {
			r.skill(skill, sites[own], []string{p.Name}, audience, r.only(p))
			apart |= r.only(p)
		}
	}
	return apart
}

// skill writes one copy, with the escapes that the platforms in escapeFor need.
func (r *renderer) skill(skill *spec.Skill, s *site, served []string, audience, escapeFor set) {
	limit := 0
	for p := range r.each(s.readers & audience) {
		if own := p.Skill.MaxDescription; own > 0 && (limit == 0 || own < limit) {
			limit = own
		}
	}
	page := &Page{
		Kind: spec.KindSkill, Name: skill.Name, Notice: prompt.Notice,
		Description: r.fitDescription(&skill.Item, skill.Description, limit, s.readers&audience),
		Body:        r.escape(&skill.Item, spec.KindSkill, escapeFor, skill.Body.Text),
	}
	if page.Description != skill.Description {
		r.problems.Add(schemas.Warnf(skill.Header.At("description"), "the description is cut to %d characters for %s",
			limit, strings.Join(served, ", ")).WithHint("shorten it, with the words that should trigger the skill first"))
	}
	page.Fields = append(spec.Fields{{Key: "name", Value: page.Name}, {Key: "description", Value: page.Description}}, skill.Fields...)
	folder := s.path + "/" + skill.Name + "/"
	file := &output.File{Path: folder + "SKILL.md", Source: skill.Source, Item: &skill.Item, Platforms: served}
	// Copies must be equal, so no platform's own template has a say.
	r.layOut(file, r.template(r.plain, "markdown.tmpl"), platforms.Markdown, page)
	r.write(file)
	r.output.Placements = append(r.output.Placements, output.Placement{Item: &skill.Item, Path: file.Path, Platforms: served})
	for _, asset := range skill.Assets {
		r.write(&output.File{
			Path: folder + asset.Path, Source: asset.Source, Item: &skill.Item, Platforms: served,
			Content: asset.Content, Executable: asset.Executable, Verbatim: true,
		})
	}
	// A file of the skill's own takes the place of the one that we would add.
	r.markManual(file, page.Fields, s.readers&^r.those(func(p *platforms.Platform) bool {
		return slices.ContainsFunc(skill.Assets, func(asset spec.Asset) bool { return asset.Path == p.Skill.ManualFile })
	}))
}

// markManual adds the file by which some clients learn that only the user
// starts a skill.
func (r *renderer) markManual(skillFile *output.File, header spec.Fields, readers set) {
	if i := header.Index(manualKey); i < 0 || header[i].Value != true {
		return
	}
	for p := range r.each(readers) {
		if p.Skill.ManualFile != "" {
			r.write(&output.File{
				Path: path.Dir(skillFile.Path) + "/" + p.Skill.ManualFile, Source: skillFile.Source, Item: skillFile.Item,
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
		r.note(loss.Lost, &skill.Item, p, "the client ignores %s", strings.Join(ignored, ", "))
	}
}

// skillSettings adds the settings that clients need in order to use skills.
func (r *renderer) skillSettings() {
	for _, p := range r.platforms {
		needed := p.Skill.Needs
		if needed == nil {
			continue
		}
		hasSkills := slices.ContainsFunc(r.project.Skills, func(skill *spec.Skill) bool { return skill.Targets(p.Name) })
		if hasSkills || len(r.project.Agents) > 0 && p.Dispatch(r.project.Config) == spec.Inline {
			r.merge(p, needed.File, merge.Format(needed.Format), merge.Entry{Path: needed.Path, Value: needed.Value, Default: true, Source: trellisdir.Name + "/skills"})
		}
	}
}
