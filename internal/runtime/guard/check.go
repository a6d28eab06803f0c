package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// CheckOptions say which change to judge. Without Staged or Base it is the
// work tree.
type CheckOptions struct {
	Staged bool
	Base   string
	// Task, with Base, is the task whose paths and waivers apply to the commits.
	Task *task.Task
	// MessageFile is the message of the commit being made. It is read for
	// waivers, and gains the trailers of those that were granted to the task.
	MessageFile string
	Session     session.Key
	Output      io.Writer // for checkpoints' commands
}

// A Report is the verdict on a change.
type Report struct {
	Files      int         `json:"files"`
	Rules      int         `json:"rules"`
	Violations []Violation `json:"violations"`
	Waived     []Waived    `json:"waived"`
	// Notes are what a reviewer should know, though no rule is broken.
	Notes []string `json:"notes"`
}

// A check is one run of `guard check`, by hand, from the git hook or in CI.
type check struct {
	*Project
	CheckOptions
	violations
	change *diff.Change
	// ruleSets are the rules as they are now and, if those differ, as they were
	// before the change.
	ruleSets []*guardrules.Set
	task     *task.Task
	borrowed bool // the task is some conversation's, and perhaps not the caller's
	notes    []string
}

// Check judges a change by the rules as they are and as they were before it, so
// that no change can loosen the rules that judge it.
func Check(ctx context.Context, root string, options CheckOptions) (*Report, error) {
	p, err := open(root)
	if err != nil {
		if _, better := Load(root); better != nil {
			err = better
		}
		return nil, err
	}
	if options.Base == "" {
		if err := p.Join(options.Session); err != nil {
			return nil, err
		}
	}
	c := &check{Project: p, CheckOptions: options, ruleSets: []*guardrules.Set{p.Rules}, notes: []string{}}
	if err := c.readChange(); err != nil {
		return nil, err
	}
	if err := c.readEarlierRules(); err != nil {
		return nil, err
	}
	report := &Report{Files: len(c.change.Files), Violations: []Violation{}, Waived: []Waived{}, Notes: c.notes}
	for _, rules := range c.ruleSets {
		report.Rules = max(report.Rules, len(rules.Rules()))
	}
	if report.Rules == 0 {
		return report, nil
	}
	if err := errors.Join(c.judgeFiles(), c.judgeHistory(), c.judgeTask(), c.runCheckpoints(ctx)); err != nil {
		return nil, err
	}
	standing, waived, err := c.waive()
	slices.SortStableFunc(standing, func(a, b Violation) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	report.Violations = append(report.Violations, standing...)
	report.Waived = append(report.Waived, waived...)
	report.Notes = c.notes
	decision := Decision{Gate: "check", Subject: "work tree"}
	if c.Staged {
		decision = Decision{Gate: "commit", Subject: "staged changes"}
	} else if c.Base != "" {
		decision.Subject = "changes since " + c.Base
	}
	p.logVerdict(decision, standing, waived)
	return report, err
}

func (c *check) readChange() (err error) {
	switch {
	case !diff.IsRepository(c.Root):
		return exit.Errorf(exit.Usage, "%s is not in a git repository, so there is no change to judge", c.Root)
	case c.Base != "":
		c.change, err = diff.Since(c.Root, c.Base)
	case c.Staged:
		c.change, err = diff.Staged(c.Root)
	default:
		c.change, err = diff.WorkTree(c.Root)
	}
	if err != nil {
		err = cmp.Or(git.Require(git.Oldest), err)
	}
	if _, badBase := errors.AsType[*diff.BaseError](err); badBase {
		return exit.Errorf(exit.Usage, "%w", err)
	}
	if c.task = c.Task; c.Base == "" {
		c.task, c.borrowed = c.Current(c.Session)
	}
	return err
}

// holdsRules reports whether the loader may read a file for the rules.
func holdsRules(name string) bool {
	dir := path.Dir(name)
	inRulesFolder := dir == guardrules.RootFolder || match.PathWithin(name, trellisdir.Name) && path.Base(dir) == "guard"
	return inRulesFolder && guardrules.Layer(path.Base(name)) != ""
}

func (c *check) readEarlierRules() error {
	files, err := c.change.BaseFiles(func(name string) bool { return holdsRules(name) || name == trellisdir.PackPins },
		guardrules.Folder, guardrules.RootFolder, trellisdir.Packs, trellisdir.PackPins)
	if err != nil {
		return err
	}
	// Refusing here would leave nobody able to commit the repair.
	earlier, problems := guardrules.Read(files)
	if problems.HasErrors() {
		c.notes = append(c.notes, "the earlier rules were broken, so only some of them applied: "+problems.Sorted()[0].String())
	}
	if earlier.HasRules() && !reflect.DeepEqual(earlier, c.Rules) {
		c.ruleSets = append(c.ruleSets, earlier)
		c.notes = append(c.notes, "the rules differ from the earlier ones, so both judged this change")
	}
	return nil
}

// judgeTask holds the change to the current task's paths. A person's commit is
// not held to the task that an agent has open.
func (c *check) judgeTask() error {
	if c.borrowed && c.Staged {
		return nil
	}
	progress, err := c.Progress(c.task)
	if progress == nil || err != nil {
		return err
	}
	outputs := c.outputs()
	for _, file := range c.change.Files {
		for _, name := range pathsOf(file) {
			if _, ours := outputs[name]; !ours && !isTaskData(name) && !slices.Contains(c.Rules.Files, name) {
				c.add(progress.limitSoFar(c.Project, name)...)
			}
		}
	}
	return nil
}

// runCheckpoints runs the checkpoints that must pass before a commit and, for
// committed work, before a push. It does not trust the records of earlier runs.
func (c *check) runCheckpoints(ctx context.Context) error {
	var changed []string
	for _, file := range c.change.Files {
		changed = append(changed, pathsOf(file)...)
	}
	var due []guardrules.Checkpoint
	for _, rules := range c.ruleSets {
		for _, checkpoint := range rules.Checkpoints {
			same := func(other guardrules.Checkpoint) bool { return recordFile(other) == recordFile(checkpoint) }
			applies := gatesGit(checkpoint, "commit") || c.Base != "" && gatesGit(checkpoint, "push")
			if applies && needsPass(checkpoint, changed) && !slices.ContainsFunc(due, same) {
				due = append(due, checkpoint)
			}
		}
	}
	if len(due) == 0 {
		return nil
	}
	dir, cleanUp, err := c.checkpointDir()
	defer cleanUp()
	if err != nil {
		return err
	}
	for _, checkpoint := range due {
		if failure := tryCheckpoint(ctx, dir, checkpoint, c.Output); failure != nil {
			problem := fmt.Sprintf("checkpoint %s did not pass: %v", checkpoint.Subject, failure)
			c.add(violation(checkpoint.Rule, "", problem, "Fix what it reports."))
		}
	}
	return ctx.Err()
}

func gatesGit(c guardrules.Checkpoint, subcommand string) bool {
	return slices.ContainsFunc(c.Before, func(pattern string) bool {
		words := match.Words(pattern)
		return len(words) > 0 && words[0] == "git" && (len(words) == 1 || match.Wildcard(words[1], subcommand))
	})
}

// checkpointDir is the project, or a copy of what is staged if a staged file
// has been edited since.
func (c *check) checkpointDir() (dir string, cleanUp func(), err error) {
	var partly []string
	if c.Staged {
		partly, err = diff.PartlyStaged(c.Root)
	}
	if len(partly) == 0 {
		return c.Root, func() {}, err
	}
	scratch, err := os.MkdirTemp("", "trellis-gen-staged-")
	if err == nil {
		dir, err = diff.ExportIndex(c.Root, scratch)
	}
	return dir, func() { _ = os.RemoveAll(scratch) }, err
}

func (c *check) waive() (standing []Violation, waived []Waived, err error) {
	if c.Base != "" {
		standing, waived, err = c.waiveByCommits()
		if c.task == nil || err != nil {
			return standing, waived, err
		}
		granted, err := c.waiversOf(c.task)
		standing, byTask := applyWaivers(standing, granted)
		return standing, append(waived, byTask...), err
	}
	granted, err := c.waiversOf(c.task)
	if c.task == nil && c.Session == session.Terminal {
		// Some clients' commands cannot be told from a person's.
		granted, err = c.Waivers()
	}
	if err != nil || c.MessageFile == "" {
		standing, waived = applyWaivers(c.list, granted)
		return standing, waived, err
	}
	message, err := os.ReadFile(c.MessageFile)
	if err != nil {
		return nil, nil, err
	}
	written := c.trailersIn(string(message), "")
	standing, waived = applyWaivers(c.list, slices.Concat(written, granted))
	for _, waiver := range granted {
		used := slices.ContainsFunc(waived, func(w Waived) bool { return w.Waiver == waiver })
		present := slices.ContainsFunc(written, func(w Waiver) bool { return strings.EqualFold(w.Rule, waiver.Rule) })
		if len(standing) == 0 && !present && (used || c.task != nil && !c.borrowed) {
			trailer := trailerKey + ": " + waiver.Rule + " " + waiver.Reason
			_, failure := git.Run(c.Root, "interpret-trailers", "--in-place", "--trailer", trailer, c.MessageFile)
			err = errors.Join(err, failure)
		}
	}
	return standing, waived, err
}

// trailersIn reads a message's waivers, and notes those that can have no effect.
func (c *check) trailersIn(message, commit string) []Waiver {
	var rules []guardrules.Rule
	for _, set := range c.ruleSets {
		rules = append(rules, waivableRules(set)...)
	}
	waivers := parseTrailers(message)
	for i, waiver := range waivers {
		waivers[i].Commit = commit
		where := strings.TrimSpace(trailerKey + " " + commit)
		if err := unknownRule(rules, waiver.Rule); err != nil {
			c.notes = append(c.notes, fmt.Sprintf("%s: %v", where, err))
		} else if waiver.Reason == "" {
			c.notes = append(c.notes, fmt.Sprintf("%s: %s needs a reason after it", where, waiver.Rule))
		}
	}
	return waivers
}

// waiveByCommits lets a trailer cover the files of its own commit, or every file
// if the commit is empty. A later commit to a protected path needs its own.
func (c *check) waiveByCommits() (standing []Violation, waived []Waived, err error) {
	commits, err := c.change.Commits()
	standing = c.list
	changedLater := map[string]bool{} // commits come newest first
	for _, commit := range commits {
		touches := map[string]bool{"": true}
		for _, name := range commit.Paths {
			touches[name] = true
		}
		for _, waiver := range c.trailersIn(commit.Message, commit.ID) {
			before := len(waived)
			standing = slices.DeleteFunc(standing, func(v Violation) bool {
				onPath := v.rule.Kind == guardrules.ReadOnlyPaths || v.rule.Kind == guardrules.ForbiddenPaths
				covered := waiver.covers(v) && (commit.Empty || touches[v.Path]) && (!onPath || !changedLater[v.Path])
				if covered {
					waived = append(waived, Waived{v, waiver})
				}
				return covered
			})
			if len(waived) == before && waiver.Reason != "" {
				note := fmt.Sprintf("commit %s also waives %s: %s", commit.ID, waiver.Rule, text.OneLine(waiver.Reason))
				c.notes = append(c.notes, note)
			}
		}
		maps.Copy(changedLater, touches)
	}
	return standing, waived, err
}
