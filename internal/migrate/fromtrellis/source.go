package fromtrellis

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/scaffold"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// platforms lists those that still have a file of Trellis's, or had one in a folder that git
// ignores, since a teammate may have that folder. Failing that, any sign of a client will do.
func (p *planner) platforms() []string {
	files := p.present()
	for _, folder := range slices.Sorted(maps.Keys(p.layout.Folders)) {
		listed := slices.ContainsFunc(p.listed, func(name string) bool { return topFolder(name) == folder })
		if listed && git.Command(p.tree.Abs("."), "check-ignore", "--quiet", folder+"/").Run() == nil {
			files = append(files, folder)
		}
	}
	for _, signs := range [][]string{files, p.listed} {
		if names := p.platformsOf(signs); names != nil {
			return names
		}
	}
	return scaffold.Detect(p.tree)
}

// requirePlatforms stops a teammate's import from clearing out a client that would get nothing in return.
func (p *planner) requirePlatforms() error {
	enabled := platforms.Open(p.tree).Enabled(p.config.Platforms)
	for _, name := range p.platformsOf(p.removals) {
		if !slices.Contains(enabled, name) {
			return fmt.Errorf("this checkout has Trellis's files for %s; add that to platforms in %s first", name, trellisdir.Config)
		}
	}
	return nil
}

// planConfig adds the list of platforms, which Trellis's config does not have.
func (p *planner) planConfig() error {
	installed := p.platforms()
	p.enabled = installed
	if p.config.Document.Find("platforms") != nil {
		p.enabled = platforms.Open(p.tree).Enabled(p.config.Platforms)
		missing := slices.DeleteFunc(installed, func(name string) bool { return slices.Contains(p.enabled, name) })
		if len(missing) > 0 {
			p.note("%s: add %s to platforms, or they get no files", trellisdir.Config, strings.Join(missing, ", "))
		}
		return nil
	}
	config, err := p.readText(trellisdir.Config)
	if err != nil {
		return err
	}
	eol := text.LineEnd(config)
	if config != "" {
		config = strings.TrimSuffix(config, eol) + eol + eol
	}
	setting := strings.TrimSpace(yamledit.Entry("platforms", installed))
	p.write(trellisdir.Config, config+setting+eol)
	p.step("add to %s: %s", trellisdir.Config, setting)
	return nil
}

// planRoles keeps Trellis's channel roles from being rendered as sub-agents.
func (p *planner) planRoles() error {
	const rolesDir = trellisdir.Name + "/agents"
	names, _ := fs.Glob(p.tree, rolesDir+"/*.md") // the pattern is valid
	generated := hasGenerated(p.tree)
	marked := 0
	for _, name := range names {
		role, err := p.readText(name)
		if err != nil {
			return err
		}
		stem := strings.TrimSuffix(path.Base(name), ".md")
		// Any other file is a real agent: the team's own, or an override of a built-in one.
		isRole := slices.Contains(p.listed, name) || hasKey(role, "provider") || !generated && builtinManifest(stem) == ""
		if !isRole || hasKey(role, "platforms") || strings.EqualFold(stem, "readme") {
			continue
		}
		role = withKey(p.rewriteCalls(role), "description", "A role for channel workers")
		p.write(name, withKey(role, "platforms", "[]"))
		marked++
	}
	if marked > 0 {
		p.step("mark %s in %s/ with platforms: [], so that no client gets them", text.Count(marked, "channel role"), rolesDir)
	}
	return nil
}

func splitMarkdown(saved string) frontmatter.Markdown {
	source, _ := text.Decode([]byte(saved)) // the loader reports a file that is not text
	md, _ := frontmatter.Split("", source)
	return md
}

func hasKey(markdown, key string) bool {
	header := "\n" + strings.ToLower(splitMarkdown(markdown).Header)
	return strings.Contains(header, "\n"+key+":")
}

// withKey adds a key at the end of a file's header, unless it is there.
func withKey(markdown, key, value string) string {
	if hasKey(markdown, key) {
		return markdown
	}
	md, eol := splitMarkdown(markdown), text.LineEnd(markdown)
	entry := key + ": " + value + eol
	if !md.HasHeader {
		return "---" + eol + entry + "---" + eol + strings.TrimPrefix(markdown, bom)
	}
	closing := md.HeaderLine - 1 + strings.Count(md.Header, "\n")
	return strings.Join(slices.Insert(strings.SplitAfter(markdown, "\n"), closing, entry), "")
}

func (p *planner) planWorkflow() error {
	workflow, err := p.readText(trellisdir.Workflow)
	if err != nil {
		return err
	}
	if workflow == "" || p.isUnedited(trellisdir.Workflow) {
		standard, err := fs.ReadFile(spec.Builtin().FS, path.Base(trellisdir.Workflow))
		p.write(trellisdir.Workflow, string(standard))
		p.step("write the default workflow to %s, which had no edits", trellisdir.Workflow)
		return err
	}
	workflow = p.rewriteCalls(workflow)
	for _, old := range slices.Sorted(maps.Keys(p.layout.Renamed)) {
		if _, kept := p.writes[skillFile(old)]; !kept && !p.exists(skillFile(old)) {
			workflow = regexp.MustCompile(`\b`+old+`([^\w-]|$)`).ReplaceAllString(workflow, p.layout.Renamed[old]+"$1")
		}
	}
	p.write(trellisdir.Workflow, workflow)
	p.step("keep the edited %s, with its script calls rewritten", trellisdir.Workflow)
	p.noteLeftovers(trellisdir.Workflow, workflow)
	return nil
}

// exists also counts a file that cannot be reached, so that nothing is written over it.
func (p *planner) exists(name string) bool {
	_, err := p.tree.Stat(name)
	return !errors.Is(err, fs.ErrNotExist)
}
