package plan

import (
	"cmp"
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
)

// writeNewFolders writes the folders that do not exist yet as stages, and returns the others.
// Among those are any whose stage failed, so that writing them in place says why.
func (w *writer) writeNewFolders(folders []string, byFolder map[string][]*Change) (left []string) {
	if w.scratch == "" || w.tree.Home() != nil {
		return folders
	}
	type job struct {
		folder string
		stage  *fsx.Stage
	}
	var jobs []job
	stages := map[string]*fsx.Stage{".": nil} // by folder; nil for one that is written in place
	var stageOf func(folder string) *fsx.Stage
	stageOf = func(folder string) *fsx.Stage {
		stage, known := stages[folder]
		if known {
			return stage
		}
		if stage = stageOf(path.Dir(folder)); stage == nil && !fsx.Exists(w.tree.Abs(folder)) {
			stage = fsx.NewStage(w.scratch, w.tree.Abs(folder))
		}
		stages[folder] = stage
		return stage
	}
	for _, folder := range folders {
		isNew := !slices.ContainsFunc(byFolder[folder], func(c *Change) bool { return c.Action != Create })
		if isNew && stageOf(folder) != nil {
			jobs = append(jobs, job{folder, stageOf(folder)})
		} else {
			left = append(left, folder)
		}
	}
	failures := map[*fsx.Stage]error{}
	errs := make([]error, len(jobs))
	parallel.Apart(len(jobs), func(i int) { errs[i] = w.fill(jobs[i].stage, jobs[i].folder, byFolder[jobs[i].folder]) })
	for i, err := range errs {
		failures[jobs[i].stage] = cmp.Or(failures[jobs[i].stage], err)
	}
	for stage, err := range failures {
		if err == nil {
			failures[stage] = stage.Finish()
		}
		if failures[stage] != nil {
			stage.Discard()
		}
	}
	for _, j := range jobs {
		if failures[j.stage] != nil {
			left = append(left, j.folder)
		}
	}
	return left
}

func (w *writer) fill(stage *fsx.Stage, folder string, changes []*Change) error {
	err := stage.MakeFolder(w.tree.Abs(folder))
	for _, change := range changes {
		if err == nil {
			err = stage.Write(w.tree.Abs(change.Path), change.After, change.mode)
		}
	}
	return err
}
