package fromtrellis

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// planConfig adds the list of platforms, which Trellis's config does not have.
func (p *planner) planConfig() error {
	platforms := p.platforms()
	if p.config.Document.Find("platforms") != nil {
		missing := slices.DeleteFunc(platforms, func(name string) bool { return slices.Contains(p.config.Platforms, name) })
		if len(missing) > 0 && !slices.Contains(p.config.Platforms, spec.AllPlatforms) {
			p.note("%s: add %s to platforms, or they get no files", trellisdir.Config, strings.Join(missing, ", "))
		}
		return nil
	}
	config, err := p.readText(trellisdir.Config)
	if err != nil || len(platforms) == 0 {
		return err
	}
	eol := text.LineEnd(config)
	if config != "" {
		config = strings.TrimSuffix(config, eol) + eol + eol
	}
	setting := strings.TrimSpace(yamledit.Entry("platforms", platforms))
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

var (
	// scriptCall matches "python3 ./.trellis/scripts/NAME.py" and its shorter forms,
	// down to "NAME.py", but not a NAME.py in some other folder.
	scriptCall = sync.OnceValue(func() *regexp.Regexp {
		const (
			before = `(^|[^\w/\\.-])`
			python = `(?:(?:python3?|py -3)(?: -X utf8)? +)?`
			folder = `(?:(?:\.[/\\])?\.trellis[/\\]scripts[/\\])?`
		)
		return regexp.MustCompile(before + python + folder + `(\w+)\.py\b`)
	})
	programCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)(^[ \t]*|`)trellis (channel|mem|update)\\b")
	})
	leftover = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.trellis[/\\]scripts\b|trellis-gen task (create-pr|init-context)\b`)
	})
)

// rewriteCalls turns the calls of Trellis's scripts and program into ours.
func (p *planner) rewriteCalls(prose string) string {
	prose = scriptCall().ReplaceAllStringFunc(prose, func(call string) string {
		parts := scriptCall().FindStringSubmatch(call)
		if command, known := p.layout.Scripts[parts[2]]; known {
			return parts[1] + "trellis-gen " + command
		}
		return call
	})
	return programCall().ReplaceAllString(prose, "${1}trellis-gen $2")
}

// noteLeftovers lists the lines that still call something that trellis-gen does not have.
func (p *planner) noteLeftovers(name, prose string) {
	for i, line := range strings.Split(prose, "\n") {
		if mention := leftover().FindString(line); mention != "" {
			p.note("%s:%d: %s has no counterpart; edit this line", name, i+1, mention)
		}
	}
}
