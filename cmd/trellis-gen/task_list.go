package main

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
)

func newTaskCurrentCommand() *cobra.Command {
	var withSource, asJSON bool
	cmd := &cobra.Command{
		Use:     "current",
		Short:   "Print the folder of this conversation's task; exit 1 if it has none",
		Example: `  cat "$(trellis-gen task current)/prd.md"`,
		Args:    cobra.NoArgs,
		RunE: withTasks(func(r taskRun, _ []string) (err error) {
			current := r.Current(r.Session)
			switch {
			case asJSON:
				err = r.sayJSON(r.currentReport(current))
			case withSource:
				r.say("Current task: %s\nSource: %s", cmp.Or(current.Path, "(none)"), current.Source())
				if current.Stale {
					r.say("State: stale")
				}
			case current.Path != "":
				r.say("%s", current.Path)
			}
			if current.Err != nil {
				r.note("warning: %v", current.Err)
			}
			if current.Path == "" {
				return failed()
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&withSource, "source", false, "also say whose task it is")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (r taskRun) currentReport(current task.Current) any {
	type summary struct {
		Dir        string   `json:"dir"`
		ID         string   `json:"id"`
		Title      string   `json:"title"`
		Status     string   `json:"status"`
		Parent     *string  `json:"parent"`
		Children   []string `json:"children"`
		Branch     *string  `json:"branch"`
		BaseBranch *string  `json:"base_branch"`
		Error      string   `json:"error,omitempty"`
	}
	report := struct {
		Task   *summary `json:"current_task"`
		Source string   `json:"source"`
		Stale  bool     `json:"stale"`
	}{Source: current.Source(), Stale: current.Stale}
	if current.Path != "" {
		t := cmp.Or(current.Task, current.Damaged, r.Read(task.Dir+"/"+current.Name))
		report.Task = &summary{current.Path, t.ID, t.Title, t.Status, task.OrNull(t.Parent), t.ChildNames(),
			task.OrNull(t.Branch), task.OrNull(t.BaseBranch), t.Problem()}
	}
	return report
}

type taskListOptions struct {
	mine, asJSON  bool
	status, order string
}

func newTaskListCommand() *cobra.Command {
	var options taskListOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the active tasks, each parent with its subtasks",
		Example: "  trellis-gen task list --mine --status in_progress",
		Args:    cobra.NoArgs,
		RunE:    withTasks(func(r taskRun, _ []string) error { return r.list(options) }),
	}
	cmd.Flags().BoolVarP(&options.mine, "mine", "m", false, "only the developer's tasks")
	cmd.Flags().StringVarP(&options.status, "status", "s", "", "only the tasks with this `STATUS`")
	cmd.Flags().StringVar(&options.order, "sort", "name", "the `ORDER`: name, or created for oldest first")
	cmd.Flags().BoolVar(&options.asJSON, "json", false, "print JSON")
	return cmd
}

func (r taskRun) list(options taskListOptions) (err error) {
	heading, developer := "All active tasks:", ""
	if options.mine {
		if developer, err = r.Developer(); err != nil {
			return err
		}
		heading = "My tasks (assignee: " + developer + "):"
	}
	tasks := r.List()
	if options.order == "created" {
		task.SortByCreation(tasks)
	} else if options.order != "name" {
		return exit.UnknownName("order", options.order, []string{"name", "created"})
	}
	keep := func(row task.Row) bool {
		wanted := (!options.mine || row.AssignedTo(developer)) && (options.status == "" || row.Shows(options.status))
		if !wanted && row.Err != nil {
			r.note("warning: %v", row.Err) // it may be one of those asked for
		}
		return wanted
	}
	if options.asJSON {
		return r.sayJSON(r.listReport(r.Rows(tasks, keep)))
	}
	current, rows := r.Current(r.Session), r.Tree(tasks, keep)
	out := bufio.NewWriter(r.out)
	fmt.Fprintf(out, "%s\n\n", heading)
	for _, row := range rows {
		fmt.Fprintln(out, row.Line(!options.mine, row.Name == current.Name))
	}
	if len(rows) == 0 {
		fmt.Fprintln(out, "  (no tasks)")
	}
	fmt.Fprintf(out, "\nTotal: %d task(s)\n", len(rows))
	return out.Flush()
}

func (r taskRun) listReport(rows []task.Row) any {
	type listed struct {
		Dir      string   `json:"dir"`
		ID       string   `json:"id"`
		Title    string   `json:"title"`
		Status   string   `json:"status"`
		Display  string   `json:"display_status"`
		Priority string   `json:"priority"`
		Assignee *string  `json:"assignee"`
		Parent   *string  `json:"parent"`
		Children []string `json:"children"`
		Package  *string  `json:"package"`
		Error    string   `json:"error,omitempty"`
	}
	tasks := make([]listed, len(rows))
	for i, row := range rows {
		tasks[i] = listed{r.Show(row.Task), row.ID, row.Title, row.Status, row.Display, row.Priority,
			task.OrNull(row.Assignee), task.OrNull(row.Parent), row.ChildNames(), task.OrNull(row.Package), row.Problem()}
	}
	return map[string]any{"tasks": tasks}
}

func newTaskListArchiveCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list-archive [YYYY-MM]",
		Short:   "Count the archived tasks by month, or list those of one month",
		Example: "  trellis-gen task list-archive 2026-03",
		Args:    cobra.MaximumNArgs(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			byMonth := r.ArchivedByMonth()
			maps.DeleteFunc(byMonth, func(month string, _ []string) bool { return len(args) > 0 && month != args[0] })
			months := slices.Sorted(maps.Keys(byMonth))
			if asJSON {
				return r.sayJSON(map[string]any{"archive": byMonth})
			}
			for _, month := range months {
				r.say("[%s] - %d task(s)", month, len(byMonth[month]))
				if len(args) > 0 {
					for _, name := range byMonth[month] {
						r.say("  - %s/", name)
					}
				}
			}
			if len(months) == 0 && len(args) > 0 {
				r.note("No tasks were archived in %s; months are written YYYY-MM", args[0])
			} else if len(months) == 0 {
				r.note("No archived tasks")
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
