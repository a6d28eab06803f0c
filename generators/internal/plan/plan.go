// Package plan compares an output with the disk and the lock, and writes the difference. It
// decides what is ours to overwrite or delete.
//
// The lock records a hash of each thing that we wrote: a whole file, our block in a text file
// of the team's, or an entry in a settings file. What is on disk is ours if its hash is in the
// lock, or in this checkout's own copies of it. Anything else in our way is a Conflict, unless
// Options let us replace it.
package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A Plan is the difference between an Output and the disk. Checking and
// generating share it, so they cannot disagree.
type Plan struct {
	Changes []Change // in order of path
	// Conflicts stop Apply before it writes anything.
	Conflicts []Conflict
	// Abandoned lists files that are no longer generated, and stay because
	// someone edited them.
	Abandoned []string
	// Outputs lists every file that holds something of ours.
	Outputs []string
	// LockOutdated is true if the committed lock does not describe the output.
	LockOutdated bool
	// BackupDir is where Apply kept the team's files that it replaced.
	BackupDir string

	tree      *fsx.Tree
	sourceDir string
	ignored   bool
	locks     locks
	// awaitsImport is set while an import other than the caller's is unfinished.
	awaitsImport bool
}

// A Change is one file to write or remove.
type Change struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
	Source string `json:"source,omitempty"`
	Before []byte `json:"-"`
	After  []byte `json:"-"`

	mode      fs.FileMode
	shared    bool // the file holds the team's text too
	ignorable bool // the file is git-ignored if the config ignores outputs
	backup    bool
}

// Action is what a Change does.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
)

// A Conflict is text that we would overwrite and did not write.
type Conflict struct {
	Path   string `json:"path"`
	Line   int    `json:"line,omitempty"`
	Source string `json:"source"`
	// Entry names the part of a settings file concerned.
	Entry string `json:"entry,omitempty"`
	// Edited is true for an output changed by hand, false for a file in the way.
	Edited bool   `json:"edited"`
	Before []byte `json:"-"`
	After  []byte `json:"-"`
}

// Drift lists the changes that make a check fail. Where outputs are git-ignored a fresh clone
// has none of them, so a missing file does not count, and only the lock is compared.
func (p *Plan) Drift() []Change {
	mayBeAbsent := func(c Change) bool { return p.ignored && c.Action == Create && c.ignorable }
	return slices.DeleteFunc(slices.Clone(p.Changes), mayBeAbsent)
}

// A comparison is the result of comparing one path.
type comparison struct {
	path      string // with links followed
	records   []lock.Record
	change    *Change
	conflicts []Conflict
	abandoned bool
	// obstacle is a file where the output needs a folder, or a folder where it needs a file.
	// That is an error, unless this run removes it as a stale output.
	obstacle string
	err      error
}

// A planner compares paths with the disk. It is safe for concurrent use.
type planner struct {
	tree    *fsx.Tree
	options Options
	owned   map[string][]lock.Record
	// force and adopt are Options.Force and Options.Adopt, as sets.
	force, adopt map[string]bool
	// merged has the paths with two hashes in the lock, because git merged two branches that
	// both changed them.
	merged map[string]bool
	// sourceDir is .trellis/, or its target if it is a link.
	sourceDir string
	// unmodified lists the files that equal git's index.
	unmodified func() map[string]bool
}

// New compares output with the project at root. A nil output plans to
// remove everything. A shared file that does not parse, or a path that leaves
// the project, gives a schemas.Diagnostics.
func New(root string, out *output.Output, options Options) (*Plan, error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	cleaning := out == nil
	if cleaning {
		out = new(output.Output)
	}
	plan := &Plan{tree: tree, ignored: out.Ignored}
	plan.awaitsImport = !cleaning && !options.EndsImport && fsx.ExistsIn(tree, trellisdir.PendingImport)
	p := &planner{
		tree: tree, options: options, force: setOf(options.Force), adopt: setOf(options.Adopt),
		unmodified: sync.OnceValue(func() map[string]bool { return unmodifiedFiles(root) }),
	}
	if p.sourceDir, _, err = tree.Resolve(trellisdir.Name); err != nil {
		return nil, err
	}
	plan.sourceDir = p.sourceDir
	committed, err := p.readLocks(&plan.locks)
	if err != nil {
		return nil, err
	}
	comparisons := slices.Concat(
		parallel.Map(out.Files, p.compareFile),
		parallel.Map(out.Blocks, p.compareBlock),
		parallel.Map(out.Merges, p.compareMerge))
	for i := range comparisons {
		plan.Outputs = append(plan.Outputs, comparisons[i].path)
	}
	comparisons = append(comparisons, p.compareStale(comparisons)...)
	if err := plan.collect(comparisons); err != nil {
		return nil, err
	}
	if !cleaning {
		plan.locks.wanted.Revision = output.Revision
		plan.locks.wantedText = plan.locks.wanted.Bytes()
		sameText := bytes.Equal(plan.locks.wantedText, plan.locks.committed)
		plan.LockOutdated = !sameText && !p.describes(committed, plan.locks.wanted, out.Ignored)
		plan.locks.keepCommitted = options.KeepMergedLock && !plan.LockOutdated
	}
	return plan, nil
}

func (p *Plan) collect(comparisons []comparison) error {
	var problems schemas.Diagnostics
	changed := map[string]*Change{}
	p.locks.wanted.Records = make([]lock.Record, 0, len(comparisons))
	for _, f := range comparisons {
		if f.change != nil && f.change.Action == Remove {
			changed[f.path] = f.change
		}
	}
	for _, f := range comparisons {
		if f.obstacle != "" && !p.clearedBy(changed, f.obstacle) {
			f.err = fmt.Errorf("%s is in the way; move it", f.obstacle)
		}
		if other := changed[f.path]; f.change != nil && other != nil && other != f.change {
			if !bytes.Equal(other.After, f.change.After) { // links lead two outputs to one file
				f.err = fmt.Errorf("links lead the outputs of both %s and %s here", other.Source, f.change.Source)
			}
			f.change = nil
		}
		if invalid, ok := errors.AsType[schemas.Diagnostics](f.err); ok {
			problems.Add(invalid...)
		} else if f.err != nil {
			problems.Add(pathProblem(f.path, f.err))
		}
		if f.change != nil {
			changed[f.path] = f.change
			p.Changes = append(p.Changes, *f.change)
		}
		if f.abandoned {
			p.Abandoned = append(p.Abandoned, f.path)
		}
		p.Conflicts = append(p.Conflicts, f.conflicts...)
		p.locks.wanted.Records = append(p.locks.wanted.Records, f.records...)
	}
	slices.SortFunc(p.Changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(p.Conflicts, func(a, b Conflict) int { return cmp.Compare(a.Path, b.Path) })
	return problems.Sorted().Err()
}

func pathProblem(path string, err error) schemas.Diagnostic {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && fs.ValidPath(pathErr.Path) {
		path, err = pathErr.Path, pathErr.Err
	}
	return schemas.Errorf(schemas.FileStart(path), "cannot write here: %v", err)
}

// clearedBy reports whether the removals leave nothing of a file or folder.
func (p *Plan) clearedBy(changed map[string]*Change, obstacle string) bool {
	return fs.WalkDir(p.tree, obstacle, func(path string, entry fs.DirEntry, err error) error {
		if change := changed[path]; err == nil && !entry.IsDir() && (change == nil || change.Action != Remove) {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// resolve follows an output's links, and keeps it out of the source.
func (p *planner) resolve(name string) (string, fs.FileInfo, error) {
	target, info, err := p.tree.Resolve(name)
	if err != nil {
		return name, nil, err
	}
	source := p.sourceDir + "/"
	inSource := len(target) >= len(source) && strings.EqualFold(target[:len(source)], source)
	if inSource && target != inSourceDir(p.sourceDir, trellisdir.Policy) {
		return name, nil, errors.New("it leads into the source, " + trellisdir.Name)
	}
	return target, info, nil
}

// inSourceDir replaces the leading .trellis of a path with sourceDir, to which it may be a
// link.
func inSourceDir(sourceDir, name string) string {
	return sourceDir + strings.TrimPrefix(name, trellisdir.Name)
}

// forced reports whether the user named the file, or a folder above it.
func (p *planner) forced(name string) bool {
	for !p.force[name] && name != path.Dir(name) {
		name = path.Dir(name)
	}
	return p.force[name]
}

// mayReplace reports whether the user lets us replace a file. target is where path leads.
func (p *planner) mayReplace(path, target string) bool {
	return p.forced(path) || p.forced(target) || p.adopt[target]
}

func setOf(paths []string) map[string]bool {
	members := make(map[string]bool, len(paths))
	for _, path := range paths {
		members[path] = true
	}
	return members
}

// Options say what a run may replace. Each file of the team's that it replaces
// is kept in a backup. Paths are slash-separated, from the project root.
type Options struct {
	// Force lists files, or folders of them, that are in the way or were
	// edited by hand. "." stands for all.
	Force []string
	// Adopt lists files whose whole content has moved into the source. They
	// count as absent, and are removed if nothing is written in their place.
	Adopt []string
	// Claims lists, by settings file, entries that have moved into the source.
	Claims map[string][]merge.Claim
	// KeepMergedLock leaves a lock that git merged unsorted, as long as it is correct, so that
	// a commit hook need not fail just to sort it.
	KeepMergedLock bool
	// EndsImport is set by import for its own last step. Any other run is refused
	// until that step is done.
	EndsImport bool `json:"-"`
}
