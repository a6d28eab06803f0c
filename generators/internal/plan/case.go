package plan

import (
	"io/fs"
	"os"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
)

// On a disk that ignores letter case, an output whose name changes only in case is found under
// the new name already. It is removed and written anew, as on any other disk.

// isSameFile reports whether a wanted path leads to the stale file at target.
func (p *planner) isSameFile(wanted, target string, info fs.FileInfo) bool {
	other, err := p.tree.Stat(wanted)
	// Some such disks number a file anew for each spelling.
	return err == nil && (os.SameFile(info, other) || !p.tree.Spells(wanted) || !p.tree.Spells(target))
}

// compareRespelled plans to remove a stale file that is wanted in another letter case.
func (p *planner) compareRespelled(path, target, wanted string, info fs.FileInfo) comparison {
	if target == wanted || !p.tree.Spells(target) {
		return comparison{}
	}
	f := p.compareStaleFile(path, target, info)
	f.abandoned, f.respelled = false, f.change != nil // an edited one is a conflict under its new name
	return f
}

// createRespelled compares again, as absent, the files whose old spelling is being removed.
// The comparisons start with those of files.
func (p *planner) createRespelled(files []*output.File, comparisons []comparison) {
	removed := map[string]*comparison{}
	for i, f := range comparisons {
		if f.respelled {
			removed[strings.ToLower(f.path)] = &comparisons[i]
		}
	}
	if len(removed) == 0 {
		return
	}
	p.vacated = map[string]bool{}
	for i, file := range files {
		if name := comparisons[i].path; removed[strings.ToLower(name)] != nil {
			delete(removed, strings.ToLower(name))
			p.vacated[name] = true
			comparisons[i] = p.compareFile(file, 0)
		}
	}
	for _, f := range removed { // it is now a file that we share with the team, and must stay
		*f = comparison{}
	}
}
