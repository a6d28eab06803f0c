package render

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An item's `places` are files that the team wrote before it had a source. They
// stay where they are, and get nothing that the source does not state. Clients
// that read none of them get a copy in our usual place.

// keptFiles are the places of one item that some enabled platform needs.
type keptFiles struct {
	locations []*place.Location
	paths     []string
}

// pathAt returns the place that is the i-th location of a choice, or "" if that is one of ours.
func (k keptFiles) pathAt(i int) string {
	if i < len(k.paths) {
		return k.paths[i]
	}
	return ""
}

// kept finds each place's location with locate, which returns nil for a file that no enabled client reads.
func (r *renderer) kept(item *spec.Item, locate func(file string) *place.Location) (k keptFiles) {
	audience := r.Audience(item)
	for n, file := range item.Places {
		at := locate(file)
		if at == nil {
			unread := schemas.Warnf(item.Header.At("places", strconv.Itoa(n)),
				"no enabled platform reads this kind of item from %s, so it is not written", file)
			if item.Kind != spec.KindInstructions || !slices.Contains(r.Problems, unread) { // instructions are placed twice
				r.Problems.Add(unread)
			}
			continue
		}
		if (at.Serves|at.Dedupes)&audience == 0 {
			continue
		}
		i := slices.IndexFunc(k.paths, func(other string) bool { return r.Repo.Real(other) == r.Repo.Real(file) })
		switch {
		case i < 0:
			k.locations, k.paths = append(k.locations, at), append(k.paths, file)
		case r.Repo.Real(file) == file: // a link leads here, and the file has its own client's format
			at.Absorb(k.locations[i])
			k.locations[i], k.paths[i] = at, file
		default:
			k.locations[i].Absorb(at)
		}
	}
	return k
}

// keptTargets returns the places of an agent, a command or a rule.
func (r *renderer) keptTargets(item *spec.Item) keptFiles {
	return r.kept(item, func(file string) (at *place.Location) {
		for _, owner := range r.Platforms {
			for _, target := range owner.OwnTargets(item.Kind) {
				if _, fits := target.NameIn(file); fits && at == nil {
					at = &place.Location{Path: target.Folder(), Owner: owner, Target: target}
				}
				if _, fits := target.NameIn(file); fits {
					at.Serves |= r.Only(owner)
				}
			}
		}
		if at == nil {
			return nil
		}
		for _, p := range r.Platforms {
			own := p.TargetOf(item.Kind)
			if slices.Contains(own.AlsoReads, at.Path) {
				if at.Readers |= r.Only(p); own.Borrows && item.Overrides[p.Name] == nil {
					at.Serves |= r.Only(p)
				}
			}
		}
		if at.Readers |= at.Serves; at.Target.Dedupes {
			at.Dedupes = r.Only(at.Owner)
		}
		return at
	})
}

// keptSkills returns the places of a skill.
func (r *renderer) keptSkills(skill *spec.Item) keptFiles {
	return r.kept(skill, func(file string) *place.Location {
		at := &place.Location{}
		for _, p := range r.Platforms {
			for _, folder := range p.SkillFolders() {
				inner, inside := strings.CutPrefix(path.Dir(file), folder+"/")
				if inside && strings.EqualFold(path.Base(file), skillFile) && (!p.Skill.OneLevel || !strings.Contains(inner, "/")) {
					at.Path, at.Serves = folder, at.Serves|r.Only(p)
				}
			}
		}
		if at.Serves == 0 {
			return nil
		}
		isDeep := path.Dir(path.Dir(file)) != at.Path
		at.Serves |= r.Where(func(p *platforms.Platform) bool { // through a link
			return r.isAmong(at.Path, p.SkillFolders()) && (!p.Skill.OneLevel || !isDeep)
		})
		at.Readers, at.Dedupes = at.Serves, at.Serves&r.Where(func(p *platforms.Platform) bool { return p.Skill.Dedupes })
		return at
	})
}

// keptInstructions returns the places of always-on text.
func (w *ruleWriter) keptInstructions(item *spec.Item) keptFiles {
	r := w.r
	return r.kept(item, func(file string) *place.Location {
		at := &place.Location{Path: r.Repo.Real(file)}
		known := false
		for i, via := range w.routes {
			p, isFile := via.platform, func(other string) bool { return r.Repo.Real(other) == at.Path }
			if at.Path == via.file || at.Path == via.shared || slices.ContainsFunc(p.InstructionFiles(), isFile) {
				at.Serves |= 1 << i
			}
			isListed := slices.ContainsFunc(p.Instructions.FirstOf, isFile)
			if isListed || isFile(p.Instructions.Fallback) && (p.Instructions.Shares == "" || r.copiesFallback(p)) {
				at.Dedupes |= 1 << i // the file stays, though another one hides it from the client
			}
			known = known || isFile(p.Instructions.Fallback) || isFile(p.Instructions.Shares) || isListed
		}
		if at.Readers = at.Serves; at.Serves == 0 && !known {
			return nil
		}
		return at
	})
}

// noteKeptInstructions lets the choice of instruction files treat those in `places` as the team's.
func noteKeptInstructions(project *spec.Project, repo *build.Repo) {
	for _, rule := range project.Rules {
		for _, file := range rule.Places {
			if rule.Kind == spec.KindInstructions {
				repo.Keep(file, rule.Body.Text)
			}
		}
	}
}

// asTyped takes out of a kept file's header what the source does not state, and
// gives values the spelling that they have there.
func (d *draft) asTyped(header spec.Fields) spec.Fields {
	target, typed := d.at.Target, d.item.Typed
	header = slices.DeleteFunc(header, func(field spec.Field) bool {
		switch from := fieldWithKey(target, field.Key); {
		case from == nil:
		case from.Source() == "name":
			return d.item.Kind != spec.KindAgent || typed.Index("name") < 0
		case from.Source() == "description":
			return d.item.Description == ""
		case from.Source() == "body":
			return d.size() == 0
		case from.Source() == "paths" && target.ImportVerbatim:
			return typed.Index(field.Key) < 0
		}
		return false
	})
	for _, field := range typed {
		if field.Value == nil || d.takesAsTyped(field.Key) {
			header = header.With(field.Key, field.Value)
		}
	}
	return header
}

// takesAsTyped reports whether a key of the source means the same to the kept file's client.
func (d *draft) takesAsTyped(key string) bool {
	switch target := d.at.Target; {
	case key == "name" && d.item.Kind != spec.KindAgent, key == "model" && d.model != "":
		return false
	case target.ImportVerbatim:
		return !slices.Contains(target.NeverPass, key)
	default:
		return fieldWithKey(target, key) != nil && (key == "description" || d.item.Kind == spec.KindRule)
	}
}
