package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/personal"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
)

const (
	globalFlag  = "global"
	globalUsage = "work on your personal source and the clients' home folders"
)

// offerGlobal adds -g to a top-level command that can work on the personal source.
func offerGlobal(cmd *cobra.Command) {
	if slices.Contains(personal.Commands(), cmd.Name()) {
		cmd.PersistentFlags().BoolP(globalFlag, "g", false, globalUsage)
	}
}

func isGlobal(cmd *cobra.Command) bool {
	flag := cmd.Flags().Lookup(globalFlag)
	return flag != nil && flag.Usage == globalUsage && flag.Value.String() == "true" // mem has a --global of its own
}

// followGlobal makes the personal source stand for the project, if -g was given.
func followGlobal(cmd *cobra.Command) error {
	if !isGlobal(cmd) {
		return nil
	}
	root, err := personal.Open()
	if err != nil {
		return err
	}
	workdir.UseHome(root)
	cmd.Root().SetOut(personal.NewWriter(cmd.OutOrStdout(), root))
	cmd.Root().SetErr(personal.NewWriter(cmd.ErrOrStderr(), root))
	return nil
}

// verbatim returns the stream behind out, for text that -g must not respell.
func verbatim(out io.Writer) io.Writer {
	if respelling, ok := out.(*personal.Writer); ok {
		return respelling.Verbatim
	}
	return out
}

// respelled returns text as out would print it, for a line that is otherwise verbatim.
func respelled(out io.Writer, text string) string {
	if respelling, ok := out.(*personal.Writer); ok {
		return respelling.Respell(text)
	}
	return text
}
