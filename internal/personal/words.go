package personal

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// Commands lists those that take -g.
func Commands() []string {
	return []string{"init", "import", "generate", "validate", "new", "eject", "explain", "pack", "doctor", "clean"}
}

// A Writer puts messages that were written for a project into a person's terms: each path is
// spelt as it is on disk, and each command that is suggested has -g.
type Writer struct {
	// Verbatim takes text that must stay as it is, such as a diff.
	Verbatim io.Writer

	home            *fsx.Home
	paths, commands *regexp.Regexp
	line            []byte // not yet ended
}

// NewWriter returns a Writer for the root that Open gave. It writes whole lines.
func NewWriter(out io.Writer, root string) *Writer {
	return &Writer{
		Verbatim: out, home: fsx.HomeAt(root),
		paths:    regexp.MustCompile("(^|[ \t\"`]| \\()([.@][\\w./-]*[\\w/-])"),
		commands: regexp.MustCompile("`trellis-gen (" + strings.Join(Commands(), "|") + `)\b( -g\b)?`),
	}
}

func (w *Writer) Write(data []byte) (int, error) {
	w.line = append(w.line, data...)
	end := bytes.LastIndexByte(w.line, '\n') + 1
	var out strings.Builder
	for line := range strings.Lines(string(w.line[:end])) {
		out.WriteString(w.Respell(line))
	}
	w.line = w.line[end:]
	_, err := io.WriteString(w.Verbatim, out.String())
	return len(data), err
}

// quoteMark starts a line that quotes the user's own file.
const quoteMark = "  | "

// Respell returns one line as Write would print it.
func (w *Writer) Respell(line string) string {
	if strings.HasPrefix(line, quoteMark) {
		return line
	}
	line = w.paths.ReplaceAllStringFunc(line, func(found string) string {
		at := strings.IndexAny(found, ".@")
		name, isFolder := strings.CutSuffix(found[at:], "/")
		if isFolder {
			return found[:at] + w.home.Show(name) + "/"
		}
		return found[:at] + w.home.Show(name)
	})
	return w.commands.ReplaceAllString(line, "`trellis-gen $1 -g")
}
