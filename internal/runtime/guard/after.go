package guard

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// This file tells an agent of the violations that a call has made, whatever program wrote them.
// Before the call, a small file marks its start. After it, git says which files are uncommitted,
// and those that changed since the mark are the call's.

// markLife is how long the files of a call that never ended, or of a silent conversation, are kept.
const markLife = 24 * time.Hour

// places returns the judges of the worktrees in which a call may write.
func (r *review) places(tool *hook.ToolCall) []*judge {
	judges := []*judge{r.in(tool.Dir)}
	if !r.oneCheckout {
		for _, change := range tool.Changes {
			judges = text.AppendNew(judges, r.in(filepath.Dir(change.Path)))
		}
		commands, _ := tool.Commands() // a line that does not parse has not run
		for _, command := range commands {
			if dir := folderOf(command); dir != "" && !command.ReadOnly() {
				judges = text.AppendNew(judges, r.in(dir))
			}
		}
	}
	return slices.DeleteFunc(judges, func(j *judge) bool { return !j.Rules.HasRules() || !diff.IsRepository(j.Root) })
}

// markFile is named after the call, since several may run at once.
func (j *judge) markFile(tool *hook.ToolCall) string {
	parts := []string{tool.Name, tool.Command}
	for _, change := range tool.Changes {
		parts = append(parts, change.Path)
	}
	return j.abs(callsDir(j.key) + "/" + shortHash(parts...))
}

// markStart notes that a call begins, and for which paths the baseline is known to be current.
// It may fail without harm: the diff gates still judge what the call does.
func (j *judge) markStart(tool *hook.ToolCall) {
	var known []string
	info, err := os.Stat(j.abs(baselineFile(j.key)))
	current := err == nil && time.Since(info.ModTime()) < baselineLife
	if current {
		known, current = j.unchangedSince(info.ModTime())
	}
	if !current {
		j.removeOldMarks()
		if _, _, err := j.look(j.readBaseline(), time.Now().Add(markLife)); err != nil {
			return
		}
		known = []string{"."}
	}
	_ = os.WriteFile(j.markFile(tool), []byte(strings.Join(known, "\n")), 0o666)
}

func (j *judge) removeOldMarks() {
	for _, dir := range []string{j.abs(callsDir(j.key)), j.abs(callsDir(""))} {
		entries, _ := os.ReadDir(dir) // missing until the first call
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > markLife {
				_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // it does no harm if it stays
			}
		}
	}
}

func afterTool(e *hook.Event) (hook.Reply, error) {
	if !mayWrite(e.Tool) {
		return hook.Reply{}, nil
	}
	r := reviewFor(e)
	places := r.places(e.Tool)
	err := r.fault
	for _, j := range places {
		err = errors.Join(err, j.afterCall(e.Tool))
	}
	j := r.in(e.Tool.Dir)
	standing, _ := applyWaivers(r.list, j.waivers)
	if len(standing) == 0 {
		return hook.Reply{}, err
	}
	decision := j.decision(e, "after", j.describe(e.Tool))
	decision.Verdict = Warn
	_, decision.Rules = verdictOn(standing, nil)
	j.log(decision)
	return hook.Reply{Context: listViolations("That call broke a guardrail: ", standing)}, nil
}

// afterCall adds the violations that a call has made in this worktree.
func (j *judge) afterCall(tool *hook.ToolCall) error {
	mark := j.markFile(tool)
	known, info, err := fsx.ReadFileInfo(os.DirFS(filepath.Dir(mark)), filepath.Base(mark), maxRecordBytes)
	if err != nil { // another hook may have rewritten the call
		if info, err = os.Stat(j.abs(baselineFile(j.key))); err != nil {
			return nil // no call has begun, so nothing can be blamed on one
		}
	}
	_ = os.Remove(mark) // it expires if it stays
	old := j.readBaseline()
	now, changes, err := j.look(old, info.ModTime())
	outputs := sync.OnceValue(j.outputs)
	for _, file := range changes {
		wasClean := file.wasClean && !restoresWork(tool) && slices.ContainsFunc(strings.Split(string(known), "\n"),
			func(path string) bool { return path != "" && match.PathWithin(file.Path, path) })
		j.judgeWritten(file, wasClean, outputs)
	}
	if len(changes) > 0 {
		j.judgeGrowth(old, now, outputs)
	}
	return err
}

// restoresWork reports whether a call may bring back changes that a person had put aside.
func restoresWork(tool *hook.ToolCall) bool {
	commands, _ := tool.Commands() // a line that does not parse has not run
	return slices.ContainsFunc(commands, func(command shell.Command) bool {
		call, _ := command.Git()
		return call.Subcommand == "stash"
	})
}

func (j *judge) judgeWritten(file written, wasClean bool, outputs func() map[string]bool) {
	name := file.Path
	found := protectedPath(j.Rules, name)
	if holdsRules(name) {
		j.refuse(name, name+" holds guardrails, and has changed", "Tell the user.")
	}
	if work := slices.Concat(j.progress.limit(j.Project, name), j.needsTask(name), file.found); len(work) > 0 {
		if whole, generated := outputs()[name]; !generated {
			found = append(found, work...)
		} else if !whole {
			found = append(found, file.found...)
		}
	}
	for _, v := range found {
		switch v.rule.Kind {
		case guardrules.ReadOnlyPaths, guardrules.ForbiddenPaths, guardrules.AllowedPaths:
			v.Advice = j.undoAdvice(file, wasClean)
		}
		j.add(v)
	}
}

// undoAdvice has a file discarded only if it is certain to hold nothing but the call's change.
func (j *judge) undoAdvice(file written, wasClean bool) string {
	switch path := text.ShellWords(filepath.ToSlash(j.abs(file.Path))); {
	case !wasClean:
		return "It may also hold the user's own work, so leave it and tell the user what the call changed."
	case file.Tracked:
		return "Put it back with `git -C " + text.ShellWords(filepath.ToSlash(j.Root)) + " restore --staged --worktree -- " +
			text.ShellWords(file.Path) + "`."
	default:
		return "The call made it, so remove it with `rm " + path + "`."
	}
}

// judgeGrowth reports a limit on the change's size once, when a call takes the change past it.
func (j *judge) judgeGrowth(old, now baseline, outputs func() map[string]bool) {
	for _, rule := range j.Rules.Sizes {
		size := func(files baseline, generated map[string]bool) (size int) {
			for name, state := range files {
				if _, ours := generated[name]; !ours && !state.Clean && !isTaskData(name) {
					size += sizeOf(rule, name, state.Added)
				}
			}
			return size
		}
		// The lock is read only if it matters.
		if size(now, nil) > rule.Limit && size(old, outputs()) <= rule.Limit {
			j.add(tooLarge(rule, size(now, outputs()))...)
		}
	}
}
