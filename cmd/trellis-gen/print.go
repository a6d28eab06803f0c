package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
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
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// useColour reports whether out may be coloured.
func useColour(out io.Writer) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && isTerminal(out)
}

// printDiagnostics shows each finding with its source line and its hint.
func printDiagnostics(out io.Writer, problems schemas.Diagnostics) {
	root, _ := projectRoot() // without one there are no lines to quote
	var file string
	var lines []string
	for _, d := range problems.Sorted() {
		if d.File != file {
			file, lines = d.File, sourceLines(root, d.File)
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

func sourceLines(root, file string) []string {
	data, err := fsx.ReadFile(os.DirFS(root), file, trellisdir.MaxTextBytes)
	if err != nil {
		return nil
	}
	source, _ := text.Decode(data) // a file that is not text has no lines to show
	return strings.Split(source, "\n")
}

func printExcerpt(out io.Writer, line string, col int) {
	const width = 120
	// A line that does not parse may still hold a secret, and this goes to CI logs.
	words := strings.Fields(strings.NewReplacer(":", " ", "=", " ").Replace(line))
	if len(words) == 0 || secret.Find(line) != nil || slices.ContainsFunc(words, secret.NamesSecret) {
		return
	}
	fmt.Fprintln(out, "  |", text.Printable(strings.ReplaceAll(text.Shorten(line, width), "\t", " ")))
	if col <= width {
		fmt.Fprintf(out, "  | %*s\n", max(col, 1), "^")
	}
}
