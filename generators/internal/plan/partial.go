package plan

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// refusePartialCheckout stops a run for which git has not checked out a source, or a file that
// we share with the team. Either would look deleted. Git is asked only if something would change.
func (p *Plan) refusePartialCheckout() error {
	root := p.tree.Abs(".")
	removes := slices.ContainsFunc(p.Changes, Change.removesAny)
	same := len(p.Changes) == 0 && bytes.Equal(lock.WithLF(p.locks.committed), p.locks.wantedText)
	if !removes && (same || !git.MayBePartial(root)) {
		return nil
	}
	asked := text.SetOf([]string{p.sourceDir, guardrules.RootFolder})
	linked, created := p.linkedSources(trellisdir.Name, 0), []Change{}
	for _, target := range linked {
		asked[target] = true
	}
	for _, change := range p.Changes {
		if change.Action == Create {
			top, _, _ := strings.Cut(change.Path, "/")
			asked[top], created = true, append(created, change)
		}
	}
	dropped := p.droppedUnseen()
	maps.Copy(asked, dropped)
	absent, _ := git.NotCheckedOut(root, slices.Collect(maps.Keys(asked))) // outside git, all is there
	var problems schemas.Diagnostics
	for _, a := range absent {
		inSource, isSource := strings.CutPrefix(a.Path, p.sourceDir+"/")
		isSource = isSource && trellisdir.IsSource(trellisdir.Name+"/"+inSource) ||
			path.Dir(a.Path) == guardrules.RootFolder && guardrules.Layer(path.Base(a.Path)) != "" ||
			slices.ContainsFunc(linked, func(target string) bool { return isAtOrBelow(a.Path, target) })
		isNeeded := func(c Change) bool { return (c.shared || a.Submodule) && isAtOrBelow(c.Path, a.Path) }
		isLock := a.Path == inSourceDir(p.sourceDir, lock.File) || path.Dir(a.Path) == inSourceDir(p.sourceDir, trellisdir.Receipts)
		if isSource || isLock || dropped[a.Path] || slices.ContainsFunc(created, isNeeded) {
			problems.Add(notCheckedOut(a))
		}
	}
	return problems.Err()
}

func notCheckedOut(a git.Absent) schemas.Diagnostic {
	at := schemas.Position{File: a.Path}
	if a.Submodule {
		return schemas.Errorf(at, "this submodule is not checked out").WithHint("run `git submodule update --init`")
	}
	return schemas.Errorf(at, "this file is not checked out").
		WithHint("add its folder with `git sparse-checkout add`, or run `git sparse-checkout disable`")
}

func isAtOrBelow(name, folder string) bool {
	return name == folder || strings.HasPrefix(name, folder+"/")
}

// linkedSources returns where the links below a folder of the source lead.
func (p *Plan) linkedSources(folder string, depth int) (targets []string) {
	entries, _ := fs.ReadDir(p.tree, folder) // loading the source has reported it
	for _, entry := range entries {
		name := folder + "/" + entry.Name()
		if entry.Type().IsRegular() || !trellisdir.IsSource(name) || depth > trellisdir.MaxFolderDepth {
			continue
		}
		if !entry.IsDir() {
			target, _, err := p.tree.Resolve(name)
			if err != nil {
				continue
			}
			targets = append(targets, target)
		}
		targets = append(targets, p.linkedSources(name, depth+1)...)
	}
	return targets
}
