package plan

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/gitconflict"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// changedByTools reports whether a file or block that no lock lists is ours all the same, since
// only git or a formatter changed it. target is where path leads.
func (p *planner) changedByTools(path, target string, kind lock.Kind, found, wanted []byte) bool {
	return p.cameFromMerge(path, target, found, wanted) || p.reformattedBeforeUpgrade(path, target, kind, found)
}

// cameFromMerge reports whether text that no lock lists comes from a merge of two of
// our versions, and not from an edit since. target is where path leads.
func (p *planner) cameFromMerge(path, target string, found, wanted []byte) bool {
	bothChanged := p.merged[lock.Record{Path: path, Kind: lock.Whole}] || p.merged[lock.Record{Path: path, Kind: lock.Block}]
	return block.GitLeftConflict(found, wanted) || bothChanged && p.unmodified()[target]
}

func teamsConflict(path string, line int) error {
	problem := schemas.Errorf(schemas.Position{File: path, Line: line, Col: 1}, "the file holds an unresolved git conflict").
		WithHint("it is in a part that is not generated; resolve it, then run again")
	problem.Sensitive = true // a client's settings may hold tokens
	return schemas.Diagnostics{problem}
}

// mendText takes one side of the conflicts that git left in a text file, if they all concern
// our block. It returns nil if there are none, or none that reach outside the block.
func (p *planner) mendText(path, target string, content []byte) ([]byte, error) {
	file := gitconflict.Parse(content)
	at, broken := block.Find(path, content)
	outside := func(c gitconflict.Conflict) bool { return c.Start < at.Start || c.End > at.End }
	if !slices.ContainsFunc(file.Conflicts, outside) {
		return nil, nil
	}
	line := file.Disputed(func(side []byte) ([]byte, error) { return block.Remove(path, side) })
	switch {
	case line == 0:
		return file.Ours(), nil
	case broken != nil || git.Unmerged(p.tree.Abs("."), target):
		return nil, teamsConflict(path, line)
	}
	return nil, nil // the team's text quotes a conflict
}

// mendSettings takes one side of the conflicts that git left in a settings file, if they all
// concern our entries. It also returns the claims on those entries that the lock has lost.
func (p *planner) mendSettings(m *output.Merge, file gitconflict.File, owned []merge.Claim) ([]byte, []merge.Claim, error) {
	// An entry that one branch dropped is in the merged lock no more, but may be in a conflict.
	ofBranches := claimsOf(p.branchRecords()[m.Path])
	inOurs := merge.Held(m.Path, m.Format, file.Ours(), ofBranches)
	inTheirs := merge.Held(m.Path, m.Format, file.Theirs(), ofBranches)
	ours, theirs := text.SetOf(inOurs), text.SetOf(inTheirs)
	lost := slices.DeleteFunc(slices.Concat(inOurs, inTheirs), func(claim merge.Claim) bool { return ours[claim] && theirs[claim] })
	owned = slices.Concat(owned, lost)
	line := file.Disputed(func(side []byte) ([]byte, error) {
		all := slices.Concat(owned, merge.Current(m.Path, m.Format, side, p.mergedKeys(m.Path)))
		result, err := merge.Apply(m.Path, m.Format, side, nil, all, false)
		return result.Content, err
	})
	if line != 0 {
		return nil, nil, teamsConflict(m.Path, line)
	}
	return file.Ours(), lost, nil
}

// mergedKeys lists the entries of a file that two merged branches both changed.
func (p *planner) mergedKeys(path string) (keys []string) {
	for _, record := range p.owned[path] {
		if record.Key != "" && p.merged[record.Subject()] {
			keys = append(keys, record.Key)
		}
	}
	return keys
}

// readBranchRecords returns, by path, the records of the commits that git may be merging.
func (p *planner) readBranchRecords() map[string][]lock.Record {
	var blobs []git.Blob
	for _, revision := range []string{"HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^", "refs/stash"} {
		blobs = append(blobs, git.Blob{Revision: revision, Path: inSourceDir(p.sourceDir, lock.File)})
	}
	records := map[string][]lock.Record{}
	git.ReadBlobs(p.tree.Abs("."), blobs, maxLockBytes, func(_ int, content []byte) {
		for _, record := range lock.Parse(content).Records {
			records[record.Path] = append(records[record.Path], record)
		}
	})
	return records
}
