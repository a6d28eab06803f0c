package plan

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// skipLeftOut plans no change in the folders that a sparse checkout leaves out, and keeps their
// lines in the lock. That is right only while the lock shows that git has what we would write there.
func (p *Plan) skipLeftOut(folders []string) error {
	var problems schemas.Diagnostics
	for _, folder := range folders {
		outdated := false
		for i := range p.comparisons {
			if f := &p.comparisons[i]; isAtOrBelow(f.path, folder) {
				locked := p.planner.owned[f.path]
				outdated = outdated || !sameRecords(f.records, locked)
				*f = comparison{path: f.path, records: locked}
			}
		}
		if outdated {
			at := schemas.Position{File: folder}
			problems.Add(schemas.Errorf(at, "this folder is not checked out, and its outputs may have to change").
				WithHint("add it with `git sparse-checkout add %s`", folder))
		}
	}
	return problems.Err()
}

// sameRecords reports whether two lists of records describe the same text and entries.
func sameRecords(a, b []lock.Record) bool {
	lacks := func(all, some []lock.Record) bool {
		return slices.ContainsFunc(some, func(r lock.Record) bool { return isContent(r) && !slices.Contains(all, r) })
	}
	return !lacks(a, b) && !lacks(b, a)
}

// droppedUnseen returns the files in sub-folders that leave the lock and are not on disk. If a sparse
// checkout leaves one out, git would keep what we wrote there, and no later run would know it for ours.
func (p *Plan) droppedUnseen() map[string]bool {
	dropped := map[string]bool{}
	for path := range p.planner.owned {
		if !strings.HasPrefix(path, ".") && strings.Contains(path, "/") {
			dropped[path] = true
		}
	}
	for _, f := range p.comparisons {
		delete(dropped, f.path)
	}
	return dropped
}
