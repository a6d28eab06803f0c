package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"golang.org/x/term"
)

// printJSON writes the --json form of a report.
func printJSON(out io.Writer, report any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// isTerminal reports whether a person is watching out.
func isTerminal(out io.Writer) bool {
	file, ok := verbatim(out).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// useColour reports whether out may be coloured.
func useColour(out io.Writer) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && isTerminal(out)
}

// printDiagnostics shows each finding with its source line and its hint.
func printDiagnostics(out io.Writer, problems schemas.Diagnostics) {
	root, _ := workdir.Project() // without one there are no lines to quote
	var file string
	var lines []string
	for _, d := range problems.Sorted() {
		if d.File != file {
			file, lines = d.File, trellisdir.Lines(root, d.File)
		}
		headline := text.Printable(d.String())
		if useColour(out) {
			headline = severityColour(d.Severity) + headline + "\x1b[0m"
		}
		fmt.Fprintln(out, headline)
		if d.Severity == schemas.Error && !d.Sensitive && d.Line >= 1 && d.Line <= len(lines) {
			printExcerpt(out, lines[d.Line-1], d.Col)
		}
		if d.Hint != "" {
			fmt.Fprintln(out, "  hint:", text.Printable(d.Hint))
		}
		annotate(d)
	}
}

func severityColour(severity schemas.Severity) string {
	return map[schemas.Severity]string{schemas.Error: "\x1b[31m", schemas.Warning: "\x1b[33m"}[severity]
}

func printExcerpt(out io.Writer, line string, col int) {
	const width = 120
	// A line that does not parse may still hold a secret, and this goes to CI logs.
	if strings.Trim(line, " \t:=") == "" || secret.MayBeIn(line) {
		return
	}
	fmt.Fprintln(out, "  |", text.Printable(strings.ReplaceAll(text.Shorten(line, width), "\t", " ")))
	if col <= width {
		fmt.Fprintf(out, "  | %*s\n", max(col, 1), "^")
	}
}

// printLine prints one line, with anything that would steer a terminal escaped.
func printLine(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, text.Printable(fmt.Sprintf(format, args...)))
}

// newTable lines up the tab-separated cells written to it, once it is flushed.
func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// printJSONLines writes each value as one line of JSON.
func printJSONLines[T any](out io.Writer, values []T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// orEmpty makes a list print as [] rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
