package main

import (
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
)

func newGuardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Enforce the project's guardrails in clients, commits and CI",
		Example: `  trellis-gen guard init
  trellis-gen guard check --base origin/main`,
	}
	cmd.AddCommand(
		newGuardInitCommand(), newGuardInstallCommand(), newGuardStatusCommand(),
		newGuardCheckCommand(), newGuardCheckpointCommand(), newGuardStepCommand(), newGuardWaiveCommand(),
		newGuardLogCommand(), newGuardTestCommand(), newGuardLintCommand(),
	)
	return cmd
}

// A guardRun is one run of a guard command.
type guardRun struct {
	*cobra.Command
	root string
}

// withGuard finds the project. An interrupt ends the command's context, and
// with it whatever a rule has started.
func withGuard(run func(guardRun, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		root, err := workdir.Project()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		cmd.SetContext(ctx)
		dir, _ := os.Getwd() // the project was found from it
		return run(guardRun{cmd, guard.RootAt(root, dir)}, args)
	}
}

// withRules also loads the rules.
func withRules(run func(guardRun, *guard.Project, []string) error) func(*cobra.Command, []string) error {
	return withGuard(func(r guardRun, args []string) error {
		project, err := guard.Load(r.root)
		if err == nil {
			err = project.Join(currentSession(r.root))
		}
		if err != nil {
			return err
		}
		return run(r, project, args)
	})
}

func (r guardRun) say(format string, args ...any) { printLine(r.OutOrStdout(), format, args...) }

func (r guardRun) table(rows [][]string) {
	table := newTable(r.OutOrStdout())
	for _, row := range rows {
		fmt.Fprintln(table, text.Printable(strings.Join(row, "\t")))
	}
	table.Flush()
}

// task returns the task that ref names or, if it is empty, the current one.
func (r guardRun) task(project *guard.Project, ref string) (*task.Task, error) {
	if ref != "" {
		return task.Open(r.root).Find(ref)
	}
	if current, _ := project.Current(currentSession(r.root)); current != nil {
		return current, nil
	}
	return nil, exit.Errorf(exit.Usage, "there is no current task; start one, or name one with --task")
}

const noRulesAdvice = "There are no rules. `trellis-gen guard init` writes some to start with."

func newGuardStatusCommand() *cobra.Command {
	var asJSON, check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the rules, where they are enforced, and the current task's steps",
		Example: "  trellis-gen guard status --check",
		Args:    cobra.NoArgs,
		RunE: withRules(func(r guardRun, project *guard.Project, _ []string) error {
			status, err := project.Status(currentSession(r.root))
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(r.OutOrStdout(), status)
			} else {
				r.printStatus(status)
			}
			return failIf(check && len(status.Unhooked()) > 0, err)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if a platform lacks its hook entry")
	return cmd
}

func (r guardRun) printStatus(status *guard.Status) {
	for _, name := range status.Unaccepted {
		r.say("The commands of the pack %s are off: run `trellis-gen pack accept %s`", name, name)
	}
	if len(status.Rules) == 0 {
		r.say(noRulesAdvice)
		return
	}
	var rows [][]string
	for _, rule := range status.Rules {
		rows = append(rows, []string{fmt.Sprintf("%s:%d", rule.Source.File, rule.Source.Line), rule.ID})
		if row := rows[len(rows)-1]; !strings.HasSuffix(rule.ID, ":"+strings.ReplaceAll(rule.Detail, " ", "_")) {
			row[1] += " = " + rule.Detail
		}
	}
	r.table(rows)
	r.say("")
	lacksHook := func(name string) bool { return !status.Hooks[name] }
	if hooked := slices.DeleteFunc(slices.Sorted(maps.Keys(status.Hooks)), lacksHook); len(hooked) > 0 {
		r.say("Client hooks: %s", strings.Join(hooked, ", "))
	}
	for _, advice := range status.HookAdvice() {
		r.say("%s", advice)
	}
	if status.GitHook {
		r.say("Git hook: installed")
	} else {
		r.say("No git hook: run `trellis-gen guard install`")
	}
	for _, name := range slices.Sorted(maps.Keys(status.Checkpoints)) {
		r.say("Checkpoint %s: %s", name, status.Checkpoints[name])
	}
	if steps := status.Task; steps != nil {
		r.say("Task %s: %d of %s done", steps.Name, len(steps.Done), text.Count(len(steps.Done)+len(steps.Open), "step"))
		if steps.Next != "" {
			r.say("Next: %s", steps.Next)
		}
	}
	for _, waiver := range status.Waivers {
		r.say("Waived for task %s: %s (%s)", waiver.Task, waiver.Rule, waiver.Reason)
	}
}

func newGuardLogCommand() *cobra.Command {
	var asJSON, denied bool
	var last uint
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Show what each gate allowed, denied and waived in this repository's worktrees",
		Example: "  trellis-gen guard log --denied --last 10",
		Args:    cobra.NoArgs,
		RunE: withGuard(func(r guardRun, _ []string) error {
			wanted := func(d guard.Decision) bool { return !denied || d.Verdict == guard.Deny }
			decisions, err := guard.Log(r.root, int(last), wanted)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(r.OutOrStdout(), decisions)
			}
			var rows [][]string
			for _, d := range decisions {
				if len(d.Rules) > 0 {
					d.Subject += "  [" + strings.Join(d.Rules, ", ") + "]"
				}
				when, where := d.Time.Local().Format(time.DateTime), strings.TrimSpace(d.Gate+" "+d.Platform)
				rows = append(rows, []string{when, string(d.Verdict), where, d.Subject})
			}
			r.table(rows)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&denied, "denied", false, "show only denials")
	cmd.Flags().UintVarP(&last, "last", "n", 0, "show only the last `N` decisions")
	return cmd
}
