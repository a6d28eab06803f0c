package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

type platformRow struct {
	Name     string              `json:"name"`
	Title    string              `json:"title"`
	Enabled  bool                `json:"enabled"`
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
			for _, row := range rows {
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
	all, problems := platforms.Open(files).Select([]string{spec.AllPlatforms})
	for _, p := range all {
		enabled := slices.Contains(config.Platforms, p.Name) || slices.Contains(config.Platforms, spec.AllPlatforms)
		rows = append(rows, platformRow{p.Name, p.Title, enabled, p.Features(config)})
	}
	return rows, problems.Err()
}

// completePlatforms completes the last name of a comma-separated list.
func completePlatforms(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, name := range append(platforms.Open(workdir.ProjectFiles()).Names(), spec.AllPlatforms) {
		lists = append(lists, earlier+name)
	}
	return lists, cobra.ShellCompDirectiveNoFileComp
}
