package platforms

import (
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/spec"
)

// Folders says what the client takes from a sub-folder of the project. One that
// takes nothing gets a folder's text as a rule for its paths, and its skills at the root.
type Folders struct {
	// Loads says when it loads a sub-folder's instruction file. Empty is never.
	Loads Loading `toml:"loads"`
	// OwnFileOnly is true if there it takes neither its fallback nor an import.
	OwnFileOnly bool `toml:"own_file_only"`
	// HidesAbove is true if its own file, in the folder where it starts, hides the root's fallback.
	// HidesBelow is true if its own file at the root hides the fallback in every folder.
	HidesAbove bool `toml:"hides_above"`
	HidesBelow bool `toml:"hides_below"`
	// Rules is true if it loads a sub-folder's rules. Their paths start there, unless PathsFromRoot.
	Rules         bool `toml:"rules"`
	PathsFromRoot bool `toml:"paths_from_root"`
	// Skills lists the skill folders that it loads from a sub-folder once it works there.
	Skills []string `toml:"skills"`
	// These are true if, started in a sub-folder, it takes scoped rules, skills or settings from there and not from the root.
	OwnRules    bool `toml:"own_rules"`
	OwnSkills   bool `toml:"own_skills"`
	OwnSettings bool `toml:"own_settings"`
}

// Loading says when a client loads a sub-folder's instruction file.
type Loading string

// The values of Loading. Each includes the ones before it.
const (
	LoadsAtStart Loading = "start"  // when it starts at or below that folder
	LoadsOnRead  Loading = "read"   // with the first read of a file there
	LoadsAlways  Loading = "always" // in every conversation, wherever it works
)

// In returns the platform as it is in a sub-folder: with the places, from the project root, in
// which the client finds that folder's instructions, rules and skills, and with no others.
func (p *Platform) In(folder string) *Platform {
	in := &Platform{
		Name: p.Name, Title: p.Title, Folders: p.Folders, Escapes: p.Escapes, Arguments: p.Arguments,
		Skill: p.Skill, project: p.project, ancestors: p.ancestors,
	}
	in.Skill.Folders, in.Skill.AlsoReads, in.Skill.Needs = below(folder, p.Skill.Folders), below(folder, p.Skill.AlsoReads), nil
	in.Import.Paths = map[string][]string{string(spec.KindSkill): below(folder, p.Import.Paths[string(spec.KindSkill)])}
	if p.Folders.Loads != "" {
		in.Instructions = p.instructionsIn(folder)
	}
	if p.Folders.Rules && p.Rule.Path != "" {
		in.Rule, in.Import.RulesOnRequest = p.Rule, p.Import.RulesOnRequest
		in.Rule.Path, in.Rule.AlsoReads = path.Join(folder, p.Rule.Path), below(folder, p.Rule.AlsoReads)
		in.Import.Paths[string(spec.KindRule)] = below(folder, p.Import.Paths[string(spec.KindRule)])
	}
	return in
}

func (p *Platform) instructionsIn(folder string) Instructions {
	own := p.Instructions
	if p.Folders.OwnFileOnly {
		own.Fallback, own.Shares, own.Import = "", "", ""
	}
	// The client does without a bridge there, since only a personal file would hide the fallback.
	own.PreferFallback = own.PreferFallback || own.Bridge != ""
	own.Bridge, own.NamedIn, own.FallbackIn, own.AlsoReads = "", nil, nil, below(folder, own.AlsoReads)
	for _, file := range []*string{&own.File, &own.Fallback, &own.Shares, &own.Private} {
		if *file != "" {
			*file = path.Join(folder, *file)
		}
	}
	return own
}

// ScopesSkillsIn reports whether a skill in a folder, such as pkg/.claude/skills, arrives with the work in pkg.
func (p *Platform) ScopesSkillsIn(folder, skills string) bool {
	return slices.Contains(below(folder, p.Folders.Skills), skills)
}

func below(folder string, names []string) (joined []string) {
	for _, name := range names {
		joined = append(joined, path.Join(folder, name))
	}
	return joined
}
