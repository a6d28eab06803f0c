// Package unimported finds the agents, skills, commands and rules that someone wrote by hand
// in a client's folder. Only the clients that read that folder have them.
package unimported

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/migrate/installed"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// mentionedFile lists the items that this checkout has been told of.
const mentionedFile = trellisdir.Runtime + "/unimported"

// A Search knows the clients' folders that a project has.
type Search struct {
	project *generators.Project
	places  []*platforms.Target
}

// In starts a search. Start it before generating, since a folder that generate makes needs no look.
func In(project *generators.Project) Search {
	return Search{project, slices.DeleteFunc(placesOf(inAllFolders(project)), func(target *platforms.Target) bool {
		return !fsx.IsFolder(fsx.PathIn(project.Root, target.Folder()))
	})}
}

// Find lists the hand-written items: a file, or the folder of a skill. It runs with every
// generate, so it lists each folder once, and opens no file and no folder of a generated skill.
func (s Search) Find(plan *generators.Plan) []string {
	f := finder{root: s.project.Root, plan: plan, abandoned: text.SetOf(plan.Abandoned)}
	found := slices.Concat(parallel.Map(s.places, func(target *platforms.Target) []string {
		return f.itemsIn(target, target.Folder())
	})...)
	tree, err := fsx.OpenTree(s.project.Root)
	if err != nil || found == nil {
		return nil
	}
	slices.Sort(found) // so that the same one of two linked files is named each time
	ours := text.SetOf(plan.Outputs)
	for _, change := range plan.Changes {
		ours[change.Path] = true
	}
	var items []string
	others := installed.Find(tree)
	for _, file := range found {
		// A link may lead to an output, or to an item that another client's folder has too.
		if target, info, _ := tree.Resolve(file); info != nil && !ours[target] && others.By(file) == "" {
			ours[target], items = true, append(items, strings.TrimSuffix(file, "/"+skillFile))
		}
	}
	slices.Sort(items)
	return items
}

const skillFile = "SKILL.md"

// inAllFolders returns the enabled platforms as they are at the root, and in each folder of the source.
func inAllFolders(project *generators.Project) []*platforms.Platform {
	all := slices.Clip(project.Platforms)
	for _, folder := range project.Source.Folders {
		for _, p := range project.Platforms {
			all = append(all, p.In(folder))
		}
	}
	return all
}

// placesOf returns each pattern of the paths from which the clients load items, once.
func placesOf(enabled []*platforms.Platform) (targets []*platforms.Target) {
	for _, p := range enabled {
		for _, kind := range []spec.Kind{spec.KindAgent, spec.KindCommand, spec.KindRule} {
			targets = append(targets, p.OwnTargets(kind)...)
		}
		for _, folder := range p.SkillFolders() {
			targets = append(targets, &platforms.Target{Path: folder + "/{name}/" + skillFile})
		}
	}
	slices.SortFunc(targets, func(a, b *platforms.Target) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(targets, func(a, b *platforms.Target) bool { return a.Path == b.Path })
}

type finder struct {
	root      string
	plan      *generators.Plan
	abandoned map[string]bool
}

// isOurs is true of nearly every output, and of one that is about to be removed. Find catches the rest.
func (f finder) isOurs(file string) bool {
	if f.plan.Owned()[file] != nil {
		return !f.abandoned[file]
	}
	_, changes := slices.BinarySearchFunc(f.plan.Changes, file, func(c generators.Change, file string) int {
		return strings.Compare(c.Path, file)
	})
	return changes
}

func (f finder) itemsIn(target *platforms.Target, folder string) (files []string) {
	for _, name := range fsx.NamesIn(fsx.PathIn(f.root, folder)) {
		switch {
		case name[0] == '.' || strings.Contains(name, ".local."):
		case path.Base(target.Path) == skillFile:
			if file := folder + "/" + name + "/" + skillFile; !f.isOurs(file) {
				files = append(files, file) // Find sees whether it exists
			}
		case !f.isOurs(folder + "/" + name):
			files = append(files, f.itemsAt(target, folder+"/"+name)...)
		}
	}
	return files
}

func (f finder) itemsAt(target *platforms.Target, file string) []string {
	if info, err := os.Lstat(fsx.PathIn(f.root, file)); err == nil && info.IsDir() {
		return f.itemsIn(target, file)
	}
	if name, fits := target.NameIn(file); fits && !spec.IsDocumentation(path.Base(name)) {
		return []string{file}
	}
	return nil
}

// New is Find for the items that no earlier call in this checkout has returned. A team may
// keep some items to one client on purpose, and should not be told of them at every run.
func (s Search) New(plan *generators.Plan) []string {
	items := s.Find(plan)
	if items == nil {
		return nil
	}
	tree, err := fsx.OpenTree(s.project.Root)
	if err != nil {
		return items
	}
	before, _ := fsx.ReadFile(tree, mentionedFile, trellisdir.MaxTextBytes) // at first there is none
	mentioned := strings.Split(string(before), "\n")
	all := strings.Join(items, "\n")
	if file, _, err := tree.Resolve(mentionedFile); err == nil && all != string(before) {
		_ = fsx.WriteFile(tree.Abs(file), []byte(all), 0o666) // at worst they are mentioned again
	}
	return slices.DeleteFunc(items, func(item string) bool {
		_, found := slices.BinarySearch(mentioned, item)
		return found
	})
}

// Describe says which items are hand-written, and gives the command that imports them.
func Describe(items []string) (finding, command string) {
	const namedAtMost = 3
	if len(items) > namedAtMost {
		return text.Count(len(items), "item") + " in clients' folders are not in the source, such as " + items[0], "trellis-gen import"
	}
	verb := " is"
	if len(items) > 1 {
		verb = " are"
	}
	return strings.Join(items, ", ") + verb + " not in the source", "trellis-gen import " + text.ShellWords(items...)
}
