package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// The text goes into a model's context, so lists and lines are cut short.
const (
	maxListed    = 20
	maxLineRunes = 300
)

func section(heading string, lines ...string) string {
	if len(lines) == 0 {
		lines = []string{"(none)"}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n", heading)
	for _, line := range lines {
		fmt.Fprintln(&out, text.Shorten(strings.ReplaceAll(line, "\n", " "), maxLineRunes))
	}
	return text.Printable(out.String())
}

// abridge keeps the first lines, and names the command that shows them all.
func abridge(lines []string, command string) []string {
	if len(lines) <= maxListed {
		return lines
	}
	return append(lines[:maxListed:maxListed], fmt.Sprintf("... and %d more: %s", len(lines)-maxListed, command))
}

// Text lays the summary out.
func (s Summary) Text() string {
	p := s.project
	all := func(task.Row) bool { return true }
	workspace := journal.Open("", cmp.Or(s.Developer, "NAME")).Dir
	return strings.Join([]string{
		section("DEVELOPER", "Name: "+cmp.Or(s.Developer, "(none; run `"+p.Store.Call("developer NAME")+"`)")),
		gitSections(s.Git, s.PackageGit),
		p.currentSection(),
		p.taskSection("ACTIVE TASKS", s.tasks, all, "task list"),
		p.mySection(s.tasks),
		section("JOURNAL FILE", s.journalLines()...),
		p.Packages().Text(),
		section("PATHS", "Workspace: "+workspace+"/", "Tasks: "+task.Dir+"/", "Spec: "+task.SpecDir+"/"),
	}, "\n")
}

func (s Summary) journalLines() []string {
	if s.Journal.File == "" {
		return nil
	}
	count := fmt.Sprintf("Line count: %d / %d", s.Journal.Lines, s.project.Config.MaxJournalLines)
	return []string{"Active file: " + s.Journal.File, count}
}

// Text lays the record out.
func (r Record) Text() string {
	sections := []string{r.project.mySection(r.tasks), gitSections(r.Git, r.PackageGit), r.project.currentSection()}
	return strings.Join(sections, "\n")
}

func gitSections(root Git, packages map[string]Git) string {
	sections := root.sections("")
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		sections += "\n" + packages[name].sections(" ("+name+")")
	}
	return sections
}

func (g Git) sections(suffix string) string {
	status := []string{"Not a git repository."}
	if g.IsRepo {
		state := "clean"
		if !g.IsClean {
			state = text.Count(g.Uncommitted, "uncommitted change")
		}
		status = []string{"Branch: " + cmp.Or(g.Branch, "(detached)"), "Working directory: " + state}
		status = append(status, abridge(g.changes, "git status")...)
	}
	var commits []string
	for _, commit := range g.Commits {
		commits = append(commits, commit.Hash+" "+commit.Message)
	}
	return section("GIT STATUS"+suffix, status...) + "\n" + section("RECENT COMMITS"+suffix, commits...)
}

func (p Project) currentSection() string {
	const heading = "CURRENT TASK"
	switch current, t := p.Current, p.Current.Task; {
	case current.Stale:
		advice := "The folder is gone. Start another task, or run `" + p.Store.Call("task finish") + "`."
		return section(heading, "Path: "+current.Path, advice)
	case current.Err != nil:
		return section(heading, "Path: "+current.Path, "Cannot be read: "+current.Err.Error())
	case t == nil:
		return section(heading)
	default:
		lines := []string{
			"Path: " + current.Path, "Source: " + current.Source(), "Name: " + t.ID, "Title: " + t.Title, "Status: " + t.Status,
		}
		if t.Description != "" {
			lines = append(lines, "Description: "+t.Description)
		}
		return section(heading, lines...)
	}
}

func (p Project) mySection(tasks []*task.Task) string {
	return p.taskSection("MY TASKS", tasks, p.isMine, "task list --mine")
}

func (p Project) taskSection(heading string, tasks []*task.Task, keep func(task.Row) bool, listArgs string) string {
	var lines []string
	for _, row := range p.Store.Tree(tasks, keep) {
		lines = append(lines, row.Line(true, row.Name == p.Current.Name)[len("  "):])
	}
	return section(heading, abridge(lines, p.Store.Call(listArgs))...)
}

// Text lists the layers.
func (l Layers) Text() string {
	return section("PACKAGES", "Single repository. Spec layers: "+layerList(l.Layers)) + indexSection(l.indexes)
}

// Text lists the packages.
func (m Monorepo) Text() string {
	var lines []string
	for _, pkg := range m.Packages {
		notes := []string{pkg.Path}
		if pkg.Default {
			notes = append(notes, "default")
		}
		if pkg.IsSubmodule {
			notes = append(notes, "submodule")
		}
		if pkg.IsGitRepo {
			notes = append(notes, "own repository")
		}
		lines = append(lines, fmt.Sprintf("- %s (%s): %s", pkg.Name, strings.Join(notes, ", "), layerList(pkg.Layers)))
	}
	return section("PACKAGES", lines...) + indexSection(m.indexes)
}

func layerList(layers []string) string { return cmp.Or(strings.Join(layers, ", "), "(no layers)") }

func indexSection(indexes []string) string { return "\n" + section("SPEC INDEXES", indexes...) }
