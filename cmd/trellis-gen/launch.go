package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/runtime/launch"
)

func newLaunchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "launch [NAME=VALUE...] -- COMMAND [ARG...]",
		Short: "Start an MCP server with its variable references expanded",
		Long: `Start an MCP server with ${NAME} and ${NAME:-default} expanded.

Generated files call this for a client that cannot expand them itself.`,
		Example: `  trellis-gen runtime launch 'TOKEN=${DOCS_TOKEN}' -- docs-mcp --zone '${ZONE:-north}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = slices.Insert(args, dash, "--")
			}
			line, err := callback.ParseLaunch(args)
			if err != nil {
				return usageError(cmd, err)
			}
			return launch.Run(line)
		},
	}
}
