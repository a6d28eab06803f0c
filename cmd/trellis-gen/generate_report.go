package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/doctor"
	"github.com/trellis-gen/trellis-gen/internal/explain"
	"github.com/trellis-gen/trellis-gen/internal/migrate/unimported"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A planReport prints what generate did, or would do.
type planReport struct {
	stdout, stderr io.Writer
	project        *generators.Project
	plan           *generators.Plan
	flags          generateFlags
}

func (r planReport) print() error {
	changes := r.plan.Changes
	if r.flags.check {
		changes = r.plan.Drift()
	}
	stale := len(changes) > 0 || r.plan.LockOutdated
	printDiagnostics(r.stderr, r.project.Warnings)
	if err := r.list(changes); err != nil {
		return err
	}
	if r.flags.check && (stale || len(r.plan.Conflicts) > 0) {
		printDiagnostics(r.stderr, guard.MissingHooks(r.project.Root))
	}
	printConflicts(r.stderr, r.plan)
	if len(r.plan.Conflicts) > 0 {
		adviseCatchingUp(r.stderr, r.project.Root)
		return failed()
	}
	if r.flags.check && stale {
		fmt.Fprintln(r.stderr, "The generated files are out of date. Run `trellis-gen generate`.")
		return failed()
	}
	printLosses(r.stderr, r.project.Output)
	printLeftovers(r.stderr, r.plan)
	r.warnIfHooksCannotRun()
	if !r.flags.json && (!r.flags.diff || !stale) {
		fmt.Fprintln(r.stdout, r.headline(changes))
	}
	return nil
}

func (r planReport) list(changes []generators.Change) error {
	switch {
	case r.flags.json:
		return r.printJSON(changes)
	case r.flags.writes():
		return nil
	}
	return r.printChanges(changes)
}

// warnIfHooksCannotRun is silent in a check, which often runs where no client does.
func (r planReport) warnIfHooksCannotRun() {
	if !r.flags.writes() {
		return
	}
	if err := doctor.Unreachable(r.project); err != nil {
		printLine(r.stderr, "warning: %v", err)
	}
}

func (r planReport) mentionUnimported(search unimported.Search) {
	if items := search.New(r.plan); len(items) > 0 {
		finding, command := unimported.Describe(items)
		printLine(r.stderr, "note: %s; `%s` shares that with the other clients", finding, command)
	}
}

func (r planReport) headline(changes []generators.Change) string {
	platforms := text.Count(len(r.project.Platforms), "platform")
	switch {
	case len(changes) == 0 && r.plan.LockOutdated && !r.flags.writes():
		return "Would update the lock."
	case len(changes) == 0:
		return fmt.Sprintf("Up to date: %s for %s.", text.Count(len(r.plan.Outputs), "file"), platforms)
	case r.flags.writes():
		return fmt.Sprintf("Generated for %s: %s.", platforms, countChanges(changes))
	}
	return fmt.Sprintf("Nothing written. A run would leave %s.", countChanges(changes))
}

func countChanges(changes []generators.Change) string {
	counts := map[generators.Action]int{}
	for _, change := range changes {
		counts[change.Action]++
	}
	var parts []string
	for _, action := range []generators.Action{generators.Create, generators.Update, generators.Remove} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%s %sd", text.Count(counts[action], "file"), action))
		}
	}
	return strings.Join(parts, ", ")
}

func (r planReport) printJSON(changes []generators.Change) error {
	return printJSON(r.stdout, struct {
		Changes      []generators.Change   `json:"changes"`
		Conflicts    []generators.Conflict `json:"conflicts"`
		LockOutdated bool                  `json:"lockOutdated"`
		Losses       []generators.Loss     `json:"losses"`
	}{orEmpty(changes), orEmpty(r.plan.Conflicts), r.plan.LockOutdated, orEmpty(r.project.Output.Losses)})
}

func (r planReport) printChanges(changes []generators.Change) error {
	out := bufio.NewWriterSize(r.stdout, 64<<10)
	var failure error
	if r.flags.diff {
		out.Reset(verbatim(r.stdout))
		failure = explain.Diff(out, r.project.Root, changes)
	}
	for _, change := range changes {
		if !r.flags.diff {
			fmt.Fprintln(out, change.Action, text.Printable(change.Path))
		}
		if r.flags.check {
			annotate(schemas.Errorf(schemas.FileStart(change.Path), "out of date: generate would %s this file", change.Action))
		}
	}
	if r.plan.LockOutdated && len(changes) == 0 {
		fmt.Fprintln(out, generators.Update, generators.LockFile)
	}
	if r.flags.diff {
		failure = cmp.Or(failure, explain.DiffConflicts(out, r.project.Root, r.plan.Conflicts))
	}
	return cmp.Or(failure, out.Flush())
}

func printConflicts(stderr io.Writer, plan *generators.Plan) {
	for _, c := range plan.Conflicts {
		what := "this file"
		if c.Entry != "" {
			what = "the entry " + c.Entry
		} else if c.Line > 0 {
			what = "the generated block"
		}
		at := schemas.Position{File: c.Path, Line: c.Line}
		d := schemas.Errorf(at, "%s was not generated, and is in the way of %s", what, c.Source)
		if c.Edited {
			d = schemas.Errorf(at, "%s was edited by hand; its source is %s", what, c.Source)
		}
		d = d.WithHint("%s, or replace it with `trellis-gen generate --force %s`", howToKeep(c), c.Path)
		fmt.Fprintf(stderr, "%s\n  hint: %s\n", text.Printable(d.String()), text.Printable(d.Hint))
		annotate(d)
	}
	if len(plan.Conflicts) > 0 {
		fmt.Fprintln(stderr, "Nothing was written.")
		if plan.LockDeleted() {
			fmt.Fprintf(stderr, "The lock, which says what was generated, was deleted. `git checkout HEAD -- %s` restores it.\n",
				generators.LockFile)
		}
	}
}

func howToKeep(c generators.Conflict) string {
	switch wholeFile := c.Entry == "" && c.Line == 0; {
	case c.Edited && wholeFile && c.Source == trellisdir.Config: // it holds no text of the source
		return "make the change in the source"
	case c.Edited && wholeFile && strings.HasPrefix(c.Source, spec.BuiltinDir):
		return "keep it with `trellis-gen eject NAME` and then `trellis-gen import " + c.Path + "`"
	}
	return "keep it with `trellis-gen import " + c.Path + "`"
}

func printLosses(stderr io.Writer, output *generators.Output) {
	lost := output.Unaccepted()
	if lost == nil {
		return
	}
	fmt.Fprintln(stderr, text.Printable(strings.Join(output.Summary(), "\n")))
	printLine(stderr, "`trellis-gen explain` shows each. To quiet one that is fine, add it to the config: accept: [%q]",
		lost.Platform+"/"+lost.Name)
}

func printRemovals(stderr io.Writer, changes []generators.Change) {
	out := bufio.NewWriter(stderr)
	defer out.Flush()
	for _, change := range changes {
		if change.Action == generators.Remove {
			fmt.Fprintln(out, "Removed", text.Printable(change.Path))
			continue
		}
		for _, part := range change.Removed {
			fmt.Fprintf(out, "Removed from %s: %s\n", text.Printable(change.Path), text.Printable(part))
		}
	}
}

// printLeftovers says what became of the things that are no longer generated.
func printLeftovers(stderr io.Writer, plan *generators.Plan) {
	if plan.Applied {
		printRemovals(stderr, plan.Changes)
	}
	for _, path := range plan.Abandoned {
		fmt.Fprintf(stderr, "%s is no longer generated, and stays because it was edited.\n", text.Printable(path))
	}
	if plan.BackupDir != "" {
		fmt.Fprintf(stderr, "What was replaced or removed is kept in %s.\n", plan.BackupDir)
	}
}

func (r planReport) requireStaged() error {
	unstaged, err := r.plan.Unstaged()
	if err != nil || len(unstaged) == 0 {
		return err
	}
	fmt.Fprintf(r.stderr, "These generated files are not staged. Add them with git add, and commit again:\n  %s\n",
		text.Printable(strings.Join(unstaged, "\n  ")))
	return failed()
}
