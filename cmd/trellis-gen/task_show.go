package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/lifecycle"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func newTaskShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show [TASK]",
		Short:             "Print where a task stands (default: the current one)",
		Example:           "  trellis-gen task show login-timeout",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			progress, err := r.Progress(strings.Join(args, ""))
			if err != nil {
				return err
			}
			if asJSON {
				return r.sayJSON(r.progressReport(progress))
			}
			r.sayProgress(progress)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (r taskRun) sayProgress(p lifecycle.Progress) {
	t := p.Task
	line := func(label string, values ...string) {
		if value := text.OneLine(strings.Join(values, ", ")); value != "" {
			r.say("%s: %s", label, value)
		}
	}
	line("Title", t.Title)
	r.say("Folder: %s", r.Show(t))
	line("Status", t.Status)
	line("Description", t.Description)
	line("Priority", t.Priority)
	line("Assignee", t.Assignee)
	line("Branch", t.Branch)
	line("Documents", p.Documents...)
	line("Parent", t.Parent)
	line("Open subtasks", p.OpenSubtasks...)
	line("After", t.After()...)
	line("Waits for", task.Describe(p.WaitsFor)...)
	for _, holder := range p.Holders {
		line("Held by", holder.String())
	}
	if start := t.StartCommit(); start != "" {
		line("Changes", "git diff --merge-base "+start)
	}
	if p.CheckStale {
		line("Check", p.Check, "but the code here is not what was checked")
	} else {
		line("Check", cmp.Or(p.Check, "none yet"))
	}
}

func (r taskRun) progressReport(p lifecycle.Progress) any {
	t, holders := p.Task, []string{}
	for _, holder := range p.Holders {
		holders = append(holders, string(holder.Key))
	}
	waits := []string{}
	for _, wait := range p.WaitsFor {
		waits = append(waits, wait.Name)
	}
	list := func(names []string) []string { return append([]string{}, names...) }
	return map[string]any{
		"dir": r.Show(t), "id": t.ID, "title": t.Title, "description": t.Description, "status": t.Status,
		"priority": t.Priority, "assignee": task.OrNull(t.Assignee), "branch": task.OrNull(t.Branch),
		"documents": list(p.Documents), "parent": task.OrNull(t.Parent), "children": t.ChildNames(),
		"open_children": list(p.OpenSubtasks), "after": list(t.After()), "waits_for": waits, "held_by": holders,
		"start_commit": task.OrNull(t.StartCommit()), "check": task.OrNull(p.Check), "check_stale": p.CheckStale,
	}
}

func newTaskReadyCommand() *cobra.Command {
	var mine, asJSON bool
	cmd := &cobra.Command{
		Use:     "ready",
		Short:   "List the tasks that can be started now, in the order that start --next takes them",
		Example: "  trellis-gen task ready --mine",
		Args:    cobra.NoArgs,
		RunE: withTasks(func(r taskRun, _ []string) error {
			assignee, err := r.assignee(mine)
			if err != nil {
				return err
			}
			var rows []task.Row
			for _, t := range r.Ready(r.Session, assignee) {
				rows = append(rows, task.Row{Task: t, Display: t.Status})
			}
			if asJSON {
				return r.sayJSON(r.listReport(rows))
			}
			for _, row := range rows {
				r.say("%s  %s  %s", row.Name, row.Priority, text.OneLine(row.Title))
			}
			if len(rows) == 0 {
				r.note("No task is ready")
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&mine, "mine", "m", false, "only the developer's tasks")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// assignee returns whose tasks --mine asks for, or "" without it.
func (r taskRun) assignee(mine bool) (string, error) {
	if !mine {
		return "", nil
	}
	return r.Developer()
}
