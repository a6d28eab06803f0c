package lifecycle

import (
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// Progress is where a task stands.
type Progress struct {
	Task         *task.Task
	WaitsFor     []task.Wait
	OpenSubtasks []string
	Holders      []task.Conversation
	Documents    []string
	// Check is the result of the last check, or "". CheckStale says that the code has changed since.
	Check      string
	CheckStale bool
}

// Progress reports on a task, which may be archived, or on the current one if ref is "".
func (p Project) Progress(ref string) (Progress, error) {
	if ref == "" {
		if ref = p.Current(p.Session).Path; ref == "" {
			return Progress{}, p.noCurrentTask()
		}
	}
	t, err := p.FindAny(ref)
	if err != nil {
		return Progress{}, err
	}
	if t.Err != nil {
		return Progress{}, t.Err
	}
	order := p.Order(p.List())
	progress := Progress{
		Task: t, WaitsFor: order.WaitsFor(t), OpenSubtasks: order.OpenSubtasks(t), Holders: p.Holders()[t.Name],
		Documents: p.Documents(t),
	}
	var checked string
	if progress.Check, checked = t.Check(); progress.Check != "" && !t.Archived() {
		now, err := p.codeDigest()
		progress.CheckStale = now != checked
		return progress, err
	}
	return progress, nil
}

// RecordCheck notes the result of a check of the code as it is now.
func (p Project) RecordCheck(ref, result string) (*task.Task, error) {
	contents, err := p.codeDigest()
	if err != nil {
		return nil, err
	}
	return p.SetCheck(ref, result, contents)
}

// codeDigest identifies this checkout's files, committed or not. It leaves out .trellis/, since
// the workflow updates the specs, the task and the journal after the check.
func (p Project) codeDigest() (string, error) {
	snapshot, err := diff.TakeSnapshot(p.Root, func(name string) bool { return match.PathWithin(name, trellisdir.Name) })
	return snapshot.Digest()[:16], err
}
