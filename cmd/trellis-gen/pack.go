package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/pack"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

func newPackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack",
		Short: "Vendor prompts, guardrails and policy from other git repositories",
		Example: `  trellis-gen pack add https://example.com/team/rules.git@v2
  trellis-gen pack update`,
	}
	cmd.AddCommand(newPackAddCommand(), newPackUpdateCommand(), newPackListCommand(), newPackAcceptCommand(),
		newPackOutdatedCommand(), newPackRemoveCommand())
	return cmd
}

// withPacks opens the project's packs, and checks that it has the named ones.
func withPacks(names []string, run func(*pack.Store) error) error {
	root, err := workdir.Project()
	if err != nil {
		return err
	}
	store, err := pack.Open(root)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.CheckNames(names); err != nil {
		return err
	}
	store.Unattended = !isTerminal(os.Stderr)
	return run(store)
}

func newPackAddCommand() *cobra.Command {
	var pin packpin.Pack
	cmd := &cobra.Command{
		Use:   "add GIT-URL[@REF]",
		Short: "Copy a pack into the project and pin it",
		Example: `  trellis-gen pack add https://example.com/team/rules.git@v2
  trellis-gen pack add git@example.com:team/plugins.git --path plugins/review`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pin.URL, pin.Ref = pack.SplitRef(args[0])
			return withPacks(nil, func(store *pack.Store) error {
				return fetchPack(cmd, func() (pack.Report, error) { return store.Add(pin) })
			})
		},
	}
	cmd.Flags().StringVar(&pin.Path, "path", "", "take the pack from `DIR` within the repository")
	cmd.Flags().StringVar(&pin.Name, "name", "", "call the pack `NAME`, in place of its folder's or repository's name")
	return cmd
}

func newPackUpdateCommand() *cobra.Command {
	var pinned bool
	cmd := &cobra.Command{
		Use:   "update [NAME[@REF]...]",
		Short: "Move packs (all, or the named ones) to the newest commit of their ref",
		Example: `  trellis-gen pack update
  trellis-gen pack update rules@v3
  trellis-gen pack update rules --pinned`,
		RunE: func(cmd *cobra.Command, args []string) error {
			refs := map[string]string{}
			for _, arg := range args {
				name, ref, _ := strings.Cut(arg, "@")
				if refs[name] = ref; pinned && ref != "" {
					return usageError(cmd, errors.New("--pinned takes no ref"))
				}
			}
			names := slices.Sorted(maps.Keys(refs))
			return withPacks(names, func(store *pack.Store) (err error) {
				if len(names) == 0 {
					names = store.Names()
				}
				for i := 0; i < len(names) && err == nil; i++ {
					err = fetchPack(cmd, func() (pack.Report, error) {
						if pinned {
							return store.Restore(names[i])
						}
						return store.Update(names[i], refs[names[i]])
					})
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&pinned, "pinned", false, "fetch the pinned commit again, to restore files that are edited or missing")
	return cmd
}

func newPackListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show each pack's origin and contents, and what it runs or allows",
		Example: "  trellis-gen pack list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withPacks(nil, func(store *pack.Store) error {
				list, out := store.List(), cmd.OutOrStdout()
				if asJSON {
					return printJSON(out, list)
				}
				if len(list) == 0 {
					fmt.Fprintln(out, "The project has no packs.")
				}
				for _, p := range list {
					origin := strings.TrimSuffix(p.URL+"@"+p.Ref, "@") + strings.TrimSuffix(" --path "+p.Path, " --path ")
					printLine(out, "%s at %.7s, from %s: %s", p.Name, p.Commit, origin, packContents(p))
					if p.Problem != "" {
						printLine(out, "  %s", p.Problem)
					}
					printPackPolicy(out, p)
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the packs as JSON")
	return cmd
}

func newPackAcceptCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "accept NAME",
		Short:   "Switch on a pack's hooks, MCP servers, allows and shell commands",
		Example: "  trellis-gen pack accept rules",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return withPacks(names, func(store *pack.Store) error {
				status, err := store.Accept(names[0])
				if err == nil {
					printLine(cmd.OutOrStdout(), "Accepted %s of %s.", cmp.Or(strings.Join(countGrants(status.On, true), ", "), "nothing"),
						status.Name)
					printPackPolicy(cmd.OutOrStdout(), status)
					printLine(cmd.OutOrStdout(), "Run `trellis-gen generate` to bring the clients up to date.")
				}
				return err
			})
		},
	}
}

func newPackOutdatedCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "outdated",
		Short:   "Exit with 1 if a pack's pin is behind its ref; change nothing",
		Example: "  trellis-gen pack outdated --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := workdir.Project()
			if err != nil {
				return err
			}
			done := showProgress("fetching the packs")
			list, err := pack.Outdated(root, !isTerminal(os.Stderr))
			if done(); err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), list)
			} else {
				printOutdated(cmd.OutOrStdout(), list)
			}
			if err == nil && slices.ContainsFunc(list, func(p pack.Comparison) bool { return p.Behind || p.Problem != "" }) {
				return exit.Silently(exit.Failure)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each pack's pinned and newest commit as JSON")
	return cmd
}

func printOutdated(out io.Writer, list []pack.Comparison) {
	if len(list) == 0 {
		fmt.Fprintln(out, "The project has no packs.")
	}
	for _, p := range list {
		switch {
		case p.Problem != "":
			printLine(out, "%s cannot be checked: %s", p.Name, p.Problem)
		case p.Behind:
			printLine(out, "%s is at %.7s, and %s is at %.7s. Run `trellis-gen pack update %s`.",
				p.Name, p.Commit, cmp.Or(p.Ref, "its default branch"), p.Newest, p.Name)
		default:
			printLine(out, "%s is up to date, at %.7s.", p.Name, p.Commit)
		}
	}
}

func newPackRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete a pack and its pin",
		Example: "  trellis-gen pack remove rules",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return withPacks(names, func(store *pack.Store) error {
				backup, err := store.Remove(names[0])
				if err == nil {
					printLine(cmd.OutOrStdout(), "Removed %s. Run `trellis-gen generate` to remove its outputs.", names[0])
					printPackBackup(cmd.OutOrStdout(), backup)
				}
				return err
			})
		},
	}
}

func fetchPack(cmd *cobra.Command, fetch func() (pack.Report, error)) error {
	done := showProgress("fetching the pack")
	report, err := fetch()
	if done(); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	switch {
	case !report.Changed:
		printLine(out, "%s is up to date, at %.7s.", report.Name, report.Commit)
		return nil
	case report.Previous == "":
		printLine(out, "Added %s at %.7s: %s.", report.Name, report.Commit, packContents(report.Status))
	case report.Previous == report.Commit:
		printLine(out, "Restored %s at %.7s.", report.Name, report.Commit)
	default:
		printLine(out, "Updated %s from %.7s to %.7s: %s.",
			report.Name, report.Previous, report.Commit, packContents(report.Status))
	}
	printPackBackup(out, report.Backup)
	for _, omission := range report.Omitted {
		printLine(out, "  left out %s (%s)", omission.Path, omission.Why)
	}
	for _, limit := range report.Lifted {
		printLine(out, "  no longer has the limit: %s %s", limit.Effect, limit.Rule)
	}
	printPackPolicy(out, report.Status)
	printDiagnostics(cmd.ErrOrStderr(), report.Findings)
	printLine(out, "Review %s, then run `trellis-gen generate`.", report.Dir)
	return nil
}

func packContents(p pack.Status) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(p.Items)) {
		if kind == spec.KindInstructions {
			parts = append(parts, string(kind))
		} else {
			parts = append(parts, text.Count(p.Items[kind], string(kind)))
		}
	}
	if p.Guardrails {
		parts = append(parts, "guardrails")
	}
	if p.Limits != nil {
		parts = append(parts, text.Count(len(p.Limits), "limit"))
	}
	if parts = append(parts, countGrants(slices.Concat(p.On, p.Off), false)...); parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

// countGrants says how many there are of each kind, as in "2 hooks".
func countGrants(grants []packpin.Grant, withCommands bool) (parts []string) {
	counts := map[string]int{}
	for _, grant := range grants {
		if !grant.Kind.IsCommand() {
			counts[string(grant.Kind)]++
		} else if withCommands {
			counts["command"]++
		}
	}
	for _, noun := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, text.Count(counts[noun], noun))
	}
	return parts
}

func printPackPolicy(out io.Writer, p pack.Status) {
	if p.Limits != nil {
		printLine(out, "  These limits hold at once:")
	}
	for _, limit := range p.Limits {
		printLine(out, "    %s: %s %s", limit.At, limit.Effect, limit.Rule)
	}
	printGrants(out, "These are on:", p.On)
	printGrants(out, "These stay off until `trellis-gen pack accept "+p.Name+"`:", p.Off)
}

func printGrants(out io.Writer, heading string, grants []packpin.Grant) {
	if len(grants) > 0 {
		printLine(out, "  %s", heading)
	}
	for _, grant := range grants { // verbatim, since the user accepts this very text
		first, rest, _ := strings.Cut(strings.TrimSpace(grant.Text), "\n")
		printLine(verbatim(out), "    %s: %s", respelled(out, grant.At), first)
		for line := range strings.Lines(rest) {
			printLine(verbatim(out), "      %s", strings.TrimSuffix(line, "\n"))
		}
	}
}

func printPackBackup(out io.Writer, backup string) {
	if backup != "" {
		printLine(out, "  The edited files are kept in %s.", backup)
	}
}
