// Package plan compares an output with the disk and the lock, and writes the difference. It
// decides what is ours to overwrite or delete.
//
// The lock records a hash of each thing that we wrote: a whole file, our block in a text file
// of the team's, or an entry in a settings file. What is on disk is ours if its hash is in the
// lock, or in a record of this checkout's own that still counts (see own.go). Anything else in
// our way is a Conflict, unless Options let us replace it.
package plan

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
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
	// BackupDir is where Apply kept the team's files that it replaced, and what it removed
	// that git could not restore.
	BackupDir string
	// Applied is true once Apply has made all the changes.
	Applied bool

	planner     *planner
	comparisons []comparison
	files       []*output.File // the subjects of the first comparisons
	cleaning    bool
	tree        *fsx.Tree
	sourceDir   string
	ignored     bool
	locks       locks
	memo        memo // as it was found
	// backupIsPrecious is set once BackupDir holds more than unedited outputs.
	backupIsPrecious bool
	// awaitsImport is set while an import other than the caller's is unfinished.
	awaitsImport bool
}

// A Change is one file to write or remove.
type Change struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
	Source string `json:"source,omitempty"`
	// Removed names what a shared file loses: our block, or entries.
	Removed []string `json:"removed,omitempty"`
	// Before and After are nil where there is no file. Read them before the plan is applied.
	Before spec.Content `json:"-"`
	After  spec.Content `json:"-"`

	mode      fs.FileMode
	shared    bool // the file holds the team's text too
	ignorable bool // the file is git-ignored if the config ignores outputs
	backup    bool
	// replacesFolder is set where a folder has the file's name, and holds nothing that stays.
	replacesFolder bool
}

func (c Change) removesAny() bool { return c.Action == Remove || c.Removed != nil }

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
	Edited bool         `json:"edited"`
	Before spec.Content `json:"-"`
	After  spec.Content `json:"-"`
}

// Drift lists the changes that make a check fail. Where outputs are git-ignored a fresh clone
// has none of them, so a missing file does not count, and only the lock is compared.
func (p *Plan) Drift() []Change {
	mayBeAbsent := func(c Change) bool { return p.ignored && c.Action == Create && c.ignorable }
	return slices.DeleteFunc(slices.Clone(p.Changes), mayBeAbsent)
}

// A comparison is the result of comparing one path.
type comparison struct {
	path    string // with links followed
	records []lock.Record
	// added are the records of what the change adds to a shared file.
	added  []lock.Record
	change *Change
	// again repeats the comparison. Only one with a change has it, and none of Plan.files.
	again     func() comparison
	conflicts []Conflict
	checksum  uint32 // for the memo
	asWritten bool   // the lock and the disk have just what is wanted
	abandoned bool
	respelled bool // the file is removed to be written in another letter case
	// obstacle is a file where the output needs a folder, or a folder where it needs a file.
	// That is an error, unless this run removes it as a stale output.
	obstacle string
	err      error
}

func (f *comparison) problems() schemas.Diagnostics {
	if invalid, ok := errors.AsType[schemas.Diagnostics](f.err); ok || f.err == nil {
		return invalid
	}
	return schemas.Diagnostics{pathProblem(f.path, f.err)}
}

// compareAll adds to done the comparisons of subjects. It makes them in parallel, and so that
// each can be repeated.
func compareAll[T any](done []comparison, subjects []T, compare func(T) comparison) []comparison {
	var repeatable func(T) comparison
	repeatable = func(subject T) comparison {
		f := compare(subject)
		if f.change != nil {
			f.again = func() comparison { return repeatable(subject) }
		}
		return f
	}
	return append(done, parallel.Map(subjects, repeatable)...)
}

// A planner compares paths with the disk. It is safe for concurrent use.
type planner struct {
	meaning meaning.Hasher
	tree    *fsx.Tree
	home    *home
	options Options
	owned   map[string][]lock.Record
	// ownedInOrder is the records of the lock, if owned has just those.
	ownedInOrder []lock.Record
	// force and adopt are Options.Force and Options.Adopt, as sets.
	force, adopt map[string]bool
	// merged has the subjects with two hashes in the lock, because git merged two branches that
	// both changed them.
	merged map[lock.Record]bool
	// mayBeOnlyCopy has the files that only this checkout's record makes ours, and that it did not
	// make. An import may have taken their text into a source that is gone again.
	mayBeOnlyCopy map[string]bool
	// vacated has the paths that count as absent, since their old spelling is removed first.
	vacated map[string]bool
	// sourceDir is .trellis/, or its target if it is a link.
	sourceDir string
	// upgrading is set where an earlier release wrote the lock.
	upgrading bool
	// lockCommits is readLockCommits, run once.
	lockCommits func() []string
	// lockedNames is namesByTarget, run once.
	lockedNames func() map[string][]string
	// unmodified lists the files that equal git's index.
	unmodified func() map[string]bool
	// branchRecords is readBranchRecords, run once.
	branchRecords func() map[string][]lock.Record
}

// lookAt makes the planner forget what it has seen of the disk.
func (p *planner) lookAt(tree *fsx.Tree) {
	p.tree, p.vacated = tree, nil
	p.unmodified = sync.OnceValue(func() map[string]bool { return unmodifiedFiles(tree.Abs(".")) })
	p.lockedNames = sync.OnceValue(p.namesByTarget)
	p.lockCommits = sync.OnceValue(p.readLockCommits)
	p.branchRecords = sync.OnceValue(p.readBranchRecords)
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
	p := &planner{options: options, force: text.SetOf(options.Force), adopt: text.SetOf(options.Adopt)}
	p.lookAt(tree)
	plan := &Plan{planner: p, files: out.Files, tree: tree, ignored: out.Ignored, cleaning: cleaning}
	plan.awaitsImport = !cleaning && !options.EndsImport && fsx.ExistsIn(tree, trellisdir.PendingImport)
	if p.sourceDir, _, err = tree.Resolve(trellisdir.Name); err != nil {
		return nil, err
	}
	plan.sourceDir = p.sourceDir
	if err := p.readHome(out, cleaning); err != nil {
		return nil, err
	}
	committed, err := p.readLocks(&plan.locks)
	if err != nil {
		return nil, err
	}
	plan.memo = p.readMemo()
	comparisons := plan.compareWith(out)
	plan.Outputs = make([]string, len(comparisons))
	for i := range comparisons {
		plan.Outputs[i] = comparisons[i].path
	}
	plan.comparisons = p.compareStale(comparisons)
	p.createRespelled(out.Files, plan.comparisons)
	if err := cmp.Or(plan.skipLeftOut(out.LeftOut), plan.refuseTextLinks(), plan.collect()); err != nil {
		return nil, err
	}
	if !cleaning {
		plan.LockOutdated = !bytes.Equal(plan.locks.wantedText, plan.locks.committed) && !plan.describedBy(committed)
		plan.locks.keepCommitted = options.KeepMergedLock && !plan.LockOutdated && len(plan.Drift()) == 0
		plan.locks.wanted.Records = nil // the text is enough from here on
		if err := plan.refusePartialCheckout(); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// compareWith compares the output's files, then its blocks, and then its settings files.
func (p *Plan) compareWith(out *output.Output) []comparison {
	compare, earlier := p.planner, p.planner.options.Earlier
	shared := make(chan []comparison) // they are few and slow, so they start first
	go func() {
		shared <- compareAll(compareAll(nil, out.Blocks, compare.compareBlock), out.Merges, compare.compareMerge)
	}()
	comparisons := make([]comparison, len(out.Files), len(out.Files)+len(out.Blocks)+len(out.Merges))
	parallel.Apart(len(out.Files), func(i int) {
		if earlier != nil && earlier.comparisons[i].change == nil && earlier.comparisons[i].conflicts == nil {
			comparisons[i] = earlier.comparisons[i]
			comparisons[i].asWritten = false // by the lock of that time
		} else {
			comparisons[i] = compare.compareFile(out.Files[i], p.memo.checksum(i))
		}
	})
	return append(comparisons, <-shared...)
}

// resolve follows an output's links, and keeps it out of the source.
func (p *planner) resolve(name string) (string, fs.FileInfo, error) {
	target, info, err := p.tree.Resolve(name)
	if err = cmp.Or(err, p.home.admits(name)); err != nil {
		return name, nil, err
	}
	if p.isInSource(target) && target != inSourceDir(p.sourceDir, trellisdir.Policy) &&
		target != inSourceDir(p.sourceDir, trellisdir.ScopeIndex) {
		return name, nil, errors.New("it leads into the source, " + trellisdir.Name)
	}
	return target, info, nil
}

func (p *planner) isInSource(name string) bool {
	end := len(p.sourceDir)
	return len(name) > end && name[end] == '/' && strings.EqualFold(name[:end], p.sourceDir)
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
	// Release writes the output and then removes the lock, so that all of it is the team's.
	Release bool `json:"-"`
	// Earlier is a plan of the same output, made moments ago, whose unchanged files are not read again.
	Earlier *Plan `json:"-"`
	// EndsImport is set by import for its own last step. Any other run is refused
	// until that step is done.
	EndsImport bool `json:"-"`
}
