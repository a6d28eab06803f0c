package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// collect fills the plan from its comparisons.
func (p *Plan) collect() error {
	p.Conflicts, p.Abandoned = nil, nil
	removed := map[string]bool{}
	for i := range p.comparisons {
		if f := &p.comparisons[i]; f.change != nil && f.change.Action == Remove {
			removed[f.path] = true
		}
	}
	keepsLock := !p.cleaning && !p.planner.options.Release
	if p.locks.wanted = (lock.Lock{Revision: output.Revision}); keepsLock {
		p.locks.wanted.Imported = p.importedRecords()
	}
	var problems schemas.Diagnostics
	parallel.Do(func() { problems = p.collectChanges() }, func() { // each sorts every output of a first run
		if p.locks.wanted.Records = p.wantedRecords(); keepsLock {
			p.locks.wantedText = p.locks.wanted.BytesOr(p.locks.committed)
		}
	})
	for _, f := range p.comparisons {
		if f.obstacle != "" && !p.clearedBy(removed, f.obstacle) {
			f.err = inTheWay(f.obstacle, f.path)
		}
		if f.change != nil && f.change.After != nil && f.err == nil {
			f.err = checkSize(f.change.After.Size())
		}
		problems.Add(f.problems()...)
		if f.abandoned {
			p.Abandoned = append(p.Abandoned, f.path)
		}
		p.Conflicts = append(p.Conflicts, f.conflicts...)
	}
	slices.SortStableFunc(p.Conflicts, func(a, b Conflict) int { return cmp.Compare(a.Path, b.Path) })
	return problems.Sorted().Err()
}

func (p *Plan) wantedRecords() []lock.Record {
	committed := lock.Lock{Records: p.planner.ownedInOrder, Imported: p.locks.wanted.Imported}
	if committed.Records != nil && committed.IsSorted() && p.planner.wantsOwned(p.comparisons) {
		return committed.Records // which need no sorting
	}
	count := 0
	for i := range p.comparisons {
		count += len(p.comparisons[i].records)
	}
	records := make([]lock.Record, 0, count)
	for i := range p.comparisons {
		records = append(records, p.comparisons[i].records...)
	}
	return records
}

// collectChanges lists one change for each path, in order.
func (p *Plan) collectChanges() (problems schemas.Diagnostics) {
	var changing []int32
	for i := range p.comparisons {
		if p.comparisons[i].change != nil {
			changing = append(changing, int32(i))
		}
	}
	if changing == nil {
		p.Changes = nil
		return nil
	}
	slices.SortFunc(changing, func(a, b int32) int {
		return cmp.Or(strings.Compare(p.comparisons[a].path, p.comparisons[b].path), int(a-b))
	})
	p.Changes = slices.Grow([]Change(nil), len(changing))
	for _, i := range changing {
		f := &p.comparisons[i]
		if last := len(p.Changes) - 1; last >= 0 && p.Changes[last].Path == f.path { // links lead two outputs to one file
			if other := p.Changes[last]; !sameContent(other.After, f.change.After) {
				problems.Add(joinedOutputs(f.path, other.Source, f.change.Source))
			}
			continue
		}
		f.change.replacesFolder = f.obstacle == f.path
		p.Changes = append(p.Changes, *f.change)
		f.change = &p.Changes[len(p.Changes)-1] // so that there is one copy
	}
	return append(problems, p.overwrittenOutputs()...)
}

// overwrittenOutputs finds the updates to a file that, through a link, is also another output and is
// right as that one. Each run would undo the last. The comparisons start with those of Plan.files.
func (p *Plan) overwrittenOutputs() (problems schemas.Diagnostics) {
	updated := map[string]*comparison{}
	for i := range p.files {
		if f := &p.comparisons[i]; f.change != nil && f.change.Action == Update {
			updated[f.path] = f
		}
	}
	for i, file := range p.files {
		f := &p.comparisons[i]
		if other := updated[f.path]; other != nil && f.change == nil && f.conflicts == nil && f.records != nil &&
			f.records[0].Hash != other.records[0].Hash {
			problems.Add(joinedOutputs(f.path, file.Source, other.change.Source))
		}
	}
	return problems
}

func joinedOutputs(path, source, otherSource string) schemas.Diagnostic {
	sources := strings.Join(text.AppendNew([]string{source}, otherSource), " and ")
	return pathProblem(path, fmt.Errorf("links lead two different outputs of %s here", sources)).
		WithHint("remove the link, so that each has a file of its own")
}

// checkSize refuses to write what the next run would refuse to read.
func checkSize(size int64) error {
	if size > output.MaxBytes {
		return fmt.Errorf("it would be larger than the limit of %d MiB", output.MaxBytes>>20)
	}
	return nil
}

// inTheWay blames the obstacle, so that it is named once for all the outputs below it.
func inTheWay(obstacle, output string) error {
	if obstacle == output {
		return errors.New("a folder is there, where a file is needed; move it")
	}
	return &fs.PathError{Op: "open", Path: obstacle, Err: fsx.ErrNotFolder}
}

func pathProblem(path string, err error) schemas.Diagnostic {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && fs.ValidPath(pathErr.Path) {
		path, err = pathErr.Path, pathErr.Err
	}
	problem := schemas.Errorf(schemas.FileStart(path), "cannot write here: %v", err)
	if errors.Is(err, fsx.ErrNotFolder) {
		return problem.WithHint("move the file and run the command again; if it is empty, a client's sandbox may have left it, " +
			"and you can delete it")
	}
	return problem
}

// clearedBy reports whether the removals leave nothing of a file or folder.
func (p *Plan) clearedBy(removed map[string]bool, obstacle string) bool {
	return fs.WalkDir(p.tree, obstacle, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !removed[path] {
			return fs.ErrExist
		}
		return err
	}) == nil
}
