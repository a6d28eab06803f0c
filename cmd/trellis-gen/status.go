package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/status"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"golang.org/x/term"
)

// What a terminal is told. The second screen leaves the user's own as it was.
const (
	enterSecondScreen = "\x1b[?1049h\x1b[?25l"
	leaveSecondScreen = "\x1b[?25h\x1b[?1049l"
	startOfRow        = "\x1b[%d;1H\x1b[J"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show who is doing what: conversations, their tasks, and workers", Args: cobra.NoArgs,
		Example: "  trellis-gen status --watch",
	}
	watch := cmd.Flags().Bool("watch", false, "show it again on each change, until interrupted")
	asJSON := cmd.Flags().Bool("json", false, "print JSON; with --watch, a line for each change")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *watch {
			return watchStatus(cmd, *asJSON)
		}
		out := cmd.OutOrStdout()
		report, err := status.Read(".")
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(out, report)
		}
		screen := screenOf(out)
		screen.Rows = 0 // it can scroll
		_, err = fmt.Fprintln(out, strings.Join(report.Lines(screen), "\n"))
		return err
	}
	return cmd
}

func screenOf(out io.Writer) status.Screen {
	screen := status.Screen{Colour: useColour(out)}
	if file, ok := out.(*os.File); ok {
		screen.Columns, screen.Rows, _ = term.GetSize(int(file.Fd())) // a pipe has no size
	}
	return screen
}

func watchStatus(cmd *cobra.Command, asJSON bool) error {
	out := cmd.OutOrStdout()
	ctx, cancel := untilSignal(cmd)
	defer cancel()
	redraws := !asJSON && isTerminal(out) && os.Getenv("TERM") != "dumb"
	if redraws {
		fmt.Fprint(out, enterSecondScreen)
		defer fmt.Fprint(out, leaveSecondScreen)
	}
	var shown string
	var shownOn status.Screen
	return status.Watch(ctx, ".", func(report *status.Report) (err error) {
		var frame string
		screen := screenOf(out)
		switch {
		case asJSON:
			frame = text.JSON(report) + "\n"
		case redraws:
			for row, line := range report.Lines(screen) {
				frame += fmt.Sprintf(startOfRow, row+1) + line
			}
		default:
			frame = strings.Join(report.Lines(screen), "\n") + "\n\n"
		}
		if frame != shown || screen != shownOn {
			shown, shownOn = frame, screen
			_, err = io.WriteString(out, frame)
		}
		return err
	})
}
