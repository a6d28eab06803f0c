package fromtrellis

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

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
		return regexp.MustCompile(`\.trellis[/\\]+scripts\b|trellis-gen task (create-pr|init-context)\b`)
	})
)

// rewriteCalls turns the calls of Trellis's scripts and program, in one of its own texts, into ours.
func (p *planner) rewriteCalls(prose string) string {
	return programCall().ReplaceAllString(p.rewriteScripts(prose, ""), "${1}trellis-gen $2")
}

// rewriteScripts rewrites those calls of Trellis's scripts that contain a text.
func (p *planner) rewriteScripts(prose, containing string) string {
	return scriptCall().ReplaceAllStringFunc(prose, func(call string) string {
		parts := scriptCall().FindStringSubmatch(call)
		if command, known := p.layout.Scripts[parts[2]]; known && strings.Contains(call, containing) {
			return parts[1] + "trellis-gen " + command
		}
		return call
	})
}

// noteLeftovers lists the lines that still call something that trellis-gen does not have.
func (p *planner) noteLeftovers(name, prose string) {
	lines, mentions := map[string][]string{}, []string{}
	for i, line := range strings.Split(prose, "\n") {
		if mention := leftover().FindString(line); mention != "" {
			mentions, lines[mention] = text.AppendNew(mentions, mention), append(lines[mention], strconv.Itoa(i+1))
		}
	}
	for _, mention := range mentions {
		advice := " has no counterpart; edit this line"
		if !strings.HasPrefix(mention, "trellis-gen") {
			advice = " is Trellis's; call `trellis-gen task`, `context`, `journal` or `developer` instead"
		}
		p.note("%s:%s: %s%s", name, strings.Join(lines[mention], ","), mention, advice)
	}
}

// planCalls finds the team's own files that call the scripts which are removed. It rewrites
// the calls in what clients load as a prompt. Other files may run where trellis-gen is not
// installed, or grant permissions, so their lines are only listed.
func (p *planner) planCalls() {
	if !p.scriptsGone && !p.catchingUp || p.catchingUp && p.exists(scriptsDir) {
		return
	}
	for _, name := range p.mentioningScripts() {
		planned, changes := p.writes[name]
		if slices.Contains(p.removals, name) || p.ours[name] || changes && topFolder(name) == trellisdir.Name {
			continue
		}
		if !changes {
			var err error
			if planned, err = p.read(name); err != nil {
				p.note("%s calls %s/, and cannot be read: %v", name, scriptsDir, fsx.Cause(err))
				continue
			}
		}
		content := string(planned.content)
		if rewritten := p.rewriteScripts(content, trellisdir.Name); rewritten != content && p.isPrompt(name) {
			content, p.writes[name] = rewritten, file{[]byte(rewritten), planned.mode}
			p.step("rewrite the calls of Trellis's scripts in %s", name)
		}
		p.noteLeftovers(name, content)
	}
}

// mentioningScripts lists the files that name Trellis's scripts: in clients' folders, even if
// git ignores those, and wherever else git looks. Tasks and journals are a record of the past.
func (p *planner) mentioningScripts() []string {
	search := func(args ...string) []string {
		// git fails if it finds nothing.
		found, _ := git.Paths(p.tree.Abs("."), slices.Concat([]string{"grep", "--no-index", "-z", "-l", "-I", "-E",
			"-e", `\.trellis[/\\]+scripts`}, args)...)
		return found
	}
	ignorable := []string{"--", ":(glob)*.md", ":(exclude)*/node_modules/*", ":(exclude)*/worktrees/*"}
	for folder := range p.layout.Folders {
		ignorable = append(ignorable, folder)
	}
	found := search(ignorable...)
	if !p.catchingUp {
		history := []string{"--exclude-standard", "--", "."}
		for _, folder := range []string{"tasks", "workspace", "scripts", "imported", ".*"} {
			history = append(history, ":(exclude)"+trellisdir.Name+"/"+folder)
		}
		found = append(found, search(history...)...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// isPrompt reports whether a file is text that a client gives its model.
func (p *planner) isPrompt(name string) bool {
	_, _, inItemFolder := p.layout.classify(name)
	isText := slices.Contains([]string{".md", ".mdc"}, path.Ext(name)) || path.Ext(name) == ".toml" && inItemFolder
	return isText && (p.inClientFolder(name) && (inItemFolder || strings.Contains(name, "/rules/")) || p.isInstructions(name))
}

func (p *planner) isInstructions(name string) bool {
	all, _ := platforms.Open(nil).Select([]string{spec.AllPlatforms}) // the built-in ones are valid
	return slices.Contains(p.layout.Instructions, name) ||
		slices.ContainsFunc(all, func(client *platforms.Platform) bool { return client.Instructions.File == name })
}
