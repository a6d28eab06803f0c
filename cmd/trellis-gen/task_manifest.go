package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

func newTaskAddContextCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "add-context TASK MANIFEST PATH [REASON]",
		Short:             "Add a file or folder to what a task's sub-agent reads",
		Example:           `  trellis-gen task add-context login-timeout implement .trellis/spec/backend/ "API rules"`,
		Args:              cobra.RangeArgs(3, 4),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			manifest := strings.TrimSuffix(args[1], ".jsonl")
			entry, added, err := r.AddContext(args[0], manifest, args[2], strings.Join(args[3:], ""))
			switch {
			case err != nil:
				return err
			case !added:
				r.note("warning: %s is already in %s.jsonl", entry.Path, manifest)
			case entry.Folder:
				r.say("Added directory: %s", entry.Path)
			default:
				r.say("Added file: %s", entry.Path)
			}
			r.warnOfUnreadManifest(manifest)
			return nil
		}),
	}
}

func newTaskRemoveContextCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "remove-context TASK MANIFEST PATH",
		Short:             "Take a file or folder out of what a task's sub-agent reads",
		Example:           "  trellis-gen task remove-context login-timeout implement .trellis/spec/backend/",
		Args:              cobra.ExactArgs(3),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			entry, err := r.RemoveContext(args[0], strings.TrimSuffix(args[1], ".jsonl"), args[2])
			if err == nil {
				r.say("Removed: %s", entry.Path)
			}
			return err
		}),
	}
}

func (r taskRun) warnOfUnreadManifest(name string) {
	known := r.ManifestsInUse()
	if slices.Contains(known, name) {
		return
	}
	advice := fmt.Sprintf("an agent receives it with `context: %s.jsonl`", name)
	if nearest := schemas.Nearest(name, known); nearest != "" {
		advice = fmt.Sprintf("did you mean %s?", nearest)
	}
	r.note("warning: no agent reads %s.jsonl; %s", name, advice)
}

func newTaskListContextCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "list-context TASK",
		Short:             "List the entries of a task's manifests",
		Example:           "  trellis-gen task list-context login-timeout",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			t, err := r.Find(args[0])
			if err != nil {
				return err
			}
			manifests := map[string][]task.Entry{}
			for _, name := range r.Manifests(t) {
				entries, err := r.Manifest(t, name)
				if err != nil {
					return err
				}
				manifests[name] = slices.DeleteFunc(append([]task.Entry{}, entries...), func(entry task.Entry) bool {
					if entry.Err != nil {
						r.note("warning: %s:%d: %v", t.ManifestFile(name), entry.Line, entry.Err)
					}
					return entry.Err != nil
				})
				if !asJSON {
					r.sayManifest(name, manifests[name])
				}
			}
			if asJSON {
				return r.sayJSON(map[string]any{"manifests": manifests})
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (r taskRun) sayManifest(name string, entries []task.Entry) {
	r.say("[%s.jsonl]", name)
	for i, entry := range entries {
		kind := ""
		if entry.Folder {
			kind = "[DIR] "
		}
		r.say("  %d. %s%s\n     → %s", i+1, kind, entry.Path, text.OneLine(entry.Reason))
	}
	if len(entries) == 0 {
		r.say("  (no entries)")
	}
}

func newTaskValidateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "validate TASK",
		Short:             "Check a task's task.json and manifests; exit 1 on errors",
		Example:           "  trellis-gen task validate login-timeout",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			config, err := r.Config()
			if err != nil {
				return err
			}
			t, err := r.Find(args[0])
			if err != nil {
				return err
			}
			reports, failures := r.Validate(t, config.ContextInjection.MaxFileBytes), 0
			for _, report := range reports {
				failures += report.Errors()
				if !asJSON {
					r.sayFindings(report)
				}
			}
			if asJSON {
				err = r.sayJSON(map[string]any{"dir": r.Show(t), "files": reports})
			}
			if failures > 0 {
				return fmt.Errorf("%s in %s", text.Count(failures, "error"), r.Show(t))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (r taskRun) sayFindings(report task.FileReport) {
	for _, finding := range report.Findings {
		place := report.File
		if finding.Line > 0 {
			place += fmt.Sprintf(":%d", finding.Line)
		}
		if finding.Warning {
			place += ": warning"
		}
		r.say("%s: %s", place, finding.Message)
	}
	if report.Manifest && report.Errors() == 0 {
		r.say("%s: ✓ (%d entries)", report.File, report.Entries)
	}
}
