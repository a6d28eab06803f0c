package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

type platformRow struct {
	Name     string              `json:"name"`
	Title    string              `json:"title"`
	Enabled  bool                `json:"enabled"`
	OptIn    bool                `json:"optIn"`
	Features []platforms.Feature `json:"features"`
}

func newPlatformsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "platforms",
		Short:   "List the platforms, and how each takes each feature",
		Example: "  trellis-gen platforms",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			rows, err := platformRows()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), rows)
			}
			table := newTable(cmd.OutOrStdout())
			fmt.Fprintln(table, "PLATFORM\tCLIENT\tENABLED\t"+strings.ToUpper(strings.Join(platforms.FeatureNames(), "\t")))
			var optIn []string
			for _, row := range rows {
				if row.OptIn {
					optIn = append(optIn, row.Name)
				}
				cells := []string{row.Name, row.Title, map[bool]string{true: "yes", false: "-"}[row.Enabled]}
				for _, feature := range row.Features {
					cells = append(cells, feature.String())
				}
				fmt.Fprintln(table, text.Printable(strings.Join(cells, "\t")))
			}
			if err := table.Flush(); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "✓ marks what the real client was seen to do.")
			if optIn != nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "`all` leaves out %s. Name them beside it: `platforms: [all, %s]`.\n",
					text.Printable(strings.Join(optIn, ", ")), text.Printable(optIn[0]))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func platformRows() (rows []platformRow, err error) {
	var config spec.Config
	files := workdir.ProjectFiles()
	if files != nil {
		if config, err = spec.ReadConfig(files); err != nil {
			return nil, err
		}
	}
	catalog := platforms.Open(files)
	every, problems := catalog.Every()
	enabled := catalog.Enabled(config.Platforms)
	for _, p := range every {
		rows = append(rows, platformRow{p.Name, p.Title, slices.Contains(enabled, p.Name), p.OptIn, p.Features(config)})
	}
	return rows, problems.Err()
}

// unknownPlatform is exit.UnknownName for a word that may be a platform's former name.
func unknownPlatform(what, word string, choices []string) error {
	if name := platforms.Open(nil).Successor(strings.TrimSpace(word)); name != "" {
		return exit.Errorf(exit.Usage, "unknown %s %q; it is now called %q", what, word, name)
	}
	return exit.UnknownName(what, word, choices)
}

// completePlatforms completes the last name of a comma-separated list.
func completePlatforms(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, name := range append(platforms.Open(workdir.ProjectFiles()).Names(), spec.AllPlatforms) {
		lists = append(lists, earlier+name)
	}
	return lists, cobra.ShellCompDirectiveNoFileComp
}
