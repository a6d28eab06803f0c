package platforms

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// TargetOf returns how the platform writes agents, commands or rules. It is nil for another kind.
func (p *Platform) TargetOf(kind spec.Kind) *Target {
	switch kind {
	case spec.KindAgent:
		return &p.Agent
	case spec.KindCommand:
		return &p.Command
	case spec.KindRule:
		return &p.Rule
	}
	return nil
}

// OwnTargets lists each place in which the client has files of its own for
// agents, commands or rules: the one that we write to, then older ones.
func (p *Platform) OwnTargets(kind spec.Kind) (targets []*Target) {
	usual := p.TargetOf(kind)
	if usual.Path != "" && usual.As == "" {
		targets = append(targets, usual)
	}
	for _, pattern := range p.Import.Paths[string(kind)] {
		older := *usual
		if older.Path, older.As = pattern, ""; usual.As != "" { // its fixed fields are those of a stand-in
			older.Fields = slices.DeleteFunc(slices.Clone(usual.Fields), func(field Field) bool { return field.Value != nil })
		}
		targets = append(targets, &older)
	}
	return targets
}

// NameIn returns the part of a file's path that names an item, sub-folders
// included. It reports false for a file that is not one of the target's.
func (t *Target) NameIn(file string) (name string, ok bool) {
	prefix, rest, _ := strings.Cut(t.Path, "{")
	_, suffix, _ := strings.Cut(rest, "}")
	name, starts := strings.CutPrefix(file, prefix)
	name, ends := strings.CutSuffix(name, suffix)
	return name, starts && ends && name != ""
}

// SkillFolders lists every folder in which the client finds skills. Its own come
// first, since they win over shared ones.
func (p *Platform) SkillFolders() []string {
	own := slices.Concat(p.Import.Paths[string(spec.KindSkill)], p.Skill.Folders)
	slices.Reverse(own)
	return append(own, p.Skill.AlsoReads...)
}

// InstructionFiles lists the files that the client reads whenever they exist.
func (p *Platform) InstructionFiles() []string {
	own := p.Instructions
	files := slices.Concat([]string{own.File, own.Private}, own.AlsoReads, p.Import.Instructions)
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// A SettingKey is where a settings file has a value.
type SettingKey struct {
	File string   `toml:"file"`
	Path []string `toml:"path"`
}

// WithOtherMCP returns a platform that has only the client's further file of servers.
func (p *Platform) WithOtherMCP() *Platform {
	return &Platform{Name: p.Name, Title: p.Title, MCP: *p.Import.MCP}
}
