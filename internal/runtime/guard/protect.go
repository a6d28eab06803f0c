package guard

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// This file keeps an agent away from the files that keep the rules in force.

// ownFiles are the files and folders of ours that decide what is enforced.
var ownFiles = [...]string{
	guardrules.Folder, trellisdir.Config, trellisdir.Policy, lock.File, trellisdir.Runtime,
	trellisdir.Packs, trellisdir.PackPins, trellisdir.Name + "/platforms",
	trellisdir.Name + "/permissions.yaml", trellisdir.Name + "/permissions.yml",
	trellisdir.Name + "/hooks.yaml", trellisdir.Name + "/hooks.yml",
}

// refuse adds a violation of self-protection, the rule that no agent may switch the
// other rules off. It is written in no file, so it cites the first file of rules.
func (j *judge) refuse(path, problem, advice string) {
	rule := guardrules.Rule{Kind: guardrules.SelfProtection}
	if rules := j.Rules.Rules(); len(rules) > 0 {
		rule.At.File, rule.At.Line = rules[0].At.File, 1
	}
	j.add(violation(rule, path, problem, cmp.Or(advice, "Only a person may do this: tell the user what you need.")))
}

func (j *judge) protectSelf(access shell.Access, names []string) {
	if !filepath.IsAbs(access.Path) {
		return
	}
	if access.Op == shell.Revert {
		for _, name := range names {
			j.protectUncommitted(name, false)
		}
		return
	}
	for _, name := range names {
		if j.isOwnFile(name, access.Tree) {
			j.refuseChange(name)
			return
		}
	}
	target := shell.Real(access.Path)
	for _, file := range j.outerFiles(target) {
		_, inside := below(target, file)
		_, holds := below(file, target)
		if inside || holds && access.Tree && fsx.Exists(file) {
			name, ok := below(file, j.Root)
			if !ok {
				name = file
			}
			j.refuseChange(name)
			return
		}
	}
}

func (j *judge) refuseChange(name string) { j.refuse(name, name+" keeps the guardrails in force", "") }

func (j *judge) isOwnFile(name string, tree bool) bool {
	folded := match.FoldPath(name)
	for _, own := range slices.Concat(ownFiles[:], j.Rules.Files) {
		if match.PathWithin(name, own) || tree && match.PathWithin(own, name) && j.exists(own) {
			return true
		}
	}
	// A project inside this one would put its files under other rules.
	nests := strings.HasSuffix(folded, "/"+trellisdir.Config) || strings.HasSuffix(folded, "/"+trellisdir.Workflow)
	if path.Base(folded) == stepsFile && match.PathWithin(name, task.Dir) {
		return true
	}
	return nests || path.Dir(folded) == guardrules.RootFolder && guardrules.Layer(path.Base(name)) != ""
}

// outerFiles lists, with links resolved, the files of other programs that keep
// the rules in force and that a change to target might touch.
func (j *judge) outerFiles(target string) []string {
	if j.fixedFiles == nil {
		j.fixedFiles = slices.Clip(j.findFixedFiles())
	}
	files := j.fixedFiles
	// A git hook can be kept anywhere, or run by a hook manager, so ours is told by its text.
	for _, file := range []string{target, filepath.Join(target, commitHook)} {
		name := filepath.Base(file)
		isHook := name == commitHook || name == ".pre-commit-config.yaml" || strings.Contains(name, "lefthook.")
		if isHook && callsGuard(file) {
			files = append(files, file)
		}
	}
	return files
}

func (j *judge) findFixedFiles() []string {
	files := []string{j.abs(guardrules.Folder), j.abs(trellisdir.Config)} // these may be links
	if program, err := os.Executable(); err == nil {
		files = append(files, program)
	}
	if dir := git.Locate(j.Root).CommonDir; dir != "" {
		files = append(files, filepath.Join(dir, "hooks"), filepath.Join(dir, "config"), filepath.Join(dir, ourGitFolder))
	}
	home, _ := os.UserHomeDir() // without one there are no personal settings
	for _, name := range slices.Concat(j.hookFiles, []string{"~/.gitconfig", "~/.config/git/config"}) {
		if personal, ok := strings.CutPrefix(name, "~/"); ok {
			files = append(files, filepath.Join(home, personal))
		} else {
			files = append(files, j.abs(name))
		}
	}
	for i, file := range files {
		files[i] = shell.Real(file)
	}
	return files
}

// isTaskRecord reports whether name is the task.json of an active task.
func isTaskRecord(name string) bool {
	name = match.FoldPath(name)
	return path.Base(name) == "task.json" && path.Dir(path.Dir(name)) == task.Dir
}

// protectTask refuses to delete a task's records, or to change them from the shell,
// where the new content cannot be seen. They say which steps the task has and has done.
func (j *judge) protectTask(name string, tree bool) {
	switch {
	case isTaskRecord(name) && j.exists(name) && j.taskHasRules(path.Dir(name)):
		const advice = "Change it with the task commands or with your editing tool."
		j.refuse(name, name+" says which rules the task is under", advice)
	case tree && j.progress.unfinished() && match.PathWithin(j.progress.Task.Dir, name):
		j.refuse(name, "the current task still has open steps", "")
	}
}

// taskHasRules reports whether a task is under any rule: of steps, or of paths.
func (j *judge) taskHasRules(taskDir string) bool {
	return len(j.Rules.Workflows) > 0 || len(allowedPathsOf(j.tasks.Read(taskDir).Meta)) > 0
}

// protectTaskRecord lets an edit change anything but the task's type and paths.
func (j *judge) protectTaskRecord(name, before, after string, exact bool) {
	if before == "" || !j.taskHasRules(path.Dir(name)) {
		return
	}
	old, damaged := parseTaskLimits(before)
	now, err := parseTaskLimits(after)
	// A task without allowed paths may be given some, since that only narrows it.
	widens := now.devType != old.devType || len(old.allowed) > 0 && !slices.Equal(now.allowed, old.allowed)
	if damaged == nil && (err != nil || !exact || widens) {
		const advice = "Leave those as they are, keep the file valid JSON, and replace text that occurs once."
		j.refuse(name, "the edit may change the dev_type or allowed_paths in "+name, advice)
	}
}
