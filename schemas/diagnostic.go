package schemas

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Position is a place in a source file. File is relative to the project
// root, with forward slashes. Line and Col count from 1, and are 0 if unknown.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Col  int    `json:"col"`
}

// FileStart is the position of a finding about a file as a whole.
func FileStart(file string) Position { return Position{File: file, Line: 1, Col: 1} }

func (p Position) String() string {
	return fmt.Sprintf("%s:%d:%d", p.File, max(p.Line, 1), max(p.Col, 1))
}

// Severity says whether a diagnostic stops the run: only an Error does.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Diagnostic is one finding about a source file.
type Diagnostic struct {
	Position
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"` // what to do about it
	// Sensitive keeps the source line, which holds a secret, out of reports.
	Sensitive bool `json:"-"`
	// FailsValidation marks a warning that changes no output. Generating goes on
	// past it, and validating does not.
	FailsValidation bool `json:"-"`
}

// Errorf makes a diagnostic that stops the run.
func Errorf(at Position, format string, args ...any) Diagnostic {
	return Diagnostic{Position: at, Severity: Error, Message: fmt.Sprintf(format, args...)}
}

// Warnf makes a diagnostic that lets the run go on.
func Warnf(at Position, format string, args ...any) Diagnostic {
	return Diagnostic{Position: at, Severity: Warning, Message: fmt.Sprintf(format, args...)}
}

// Notef makes a diagnostic that needs no action.
func Notef(at Position, format string, args ...any) Diagnostic {
	return Diagnostic{Position: at, Severity: Note, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns d with advice on what to do.
func (d Diagnostic) WithHint(format string, args ...any) Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// Suggesting returns d with the nearest choice to word as its hint, or the
// list of choices if none is near.
func (d Diagnostic) Suggesting(word string, choices []string) Diagnostic {
	if nearest := Nearest(word, choices); nearest != "" {
		return d.WithHint("did you mean %q?", nearest)
	}
	return d.WithHint("use one of: %s", strings.Join(choices, ", "))
}

func (d Diagnostic) String() string {
	if d.Severity == Error {
		return d.Position.String() + ": " + d.Message
	}
	return fmt.Sprintf("%s: %s: %s", d.Position, d.Severity, d.Message)
}

// Diagnostics are the findings of a run. As an error they mean invalid source.
type Diagnostics []Diagnostic

// Add appends findings.
func (ds *Diagnostics) Add(more ...Diagnostic) { *ds = append(*ds, more...) }

// HasErrors reports whether any finding stops the run.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns ds if any finding stops the run, else nil.
func (ds Diagnostics) Err() error {
	if ds.HasErrors() {
		return ds
	}
	return nil
}

// Validated returns the findings as validation judges them. When it is strict,
// every warning is an error.
func (ds Diagnostics) Validated(strict bool) Diagnostics {
	ds = slices.Clone(ds)
	for i := range ds {
		if ds[i].Severity == Warning && (strict || ds[i].FailsValidation) {
			ds[i].Severity = Error
		}
	}
	return ds
}

// Sorted returns the findings in file order, without repeats.
func (ds Diagnostics) Sorted() Diagnostics {
	return slices.Compact(slices.SortedFunc(slices.Values(ds), func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Col-b.Col, cmp.Compare(a.Message, b.Message))
	}))
}

func (ds Diagnostics) Error() string {
	var lines []string
	for _, d := range ds.Sorted() {
		line := d.String()
		if d.Hint != "" {
			line += "; " + d.Hint
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Nearest returns the choice that word is most likely a slip for, or "".
func Nearest(word string, choices []string) string {
	nearest, best := "", 3
	if len(word) < 4 {
		best = 2
	}
	for _, choice := range choices {
		if len(word) > len(choice)+8 {
			continue // also bounds the cost of a huge word
		}
		if distance := levenshtein.ComputeDistance(text.FoldName(word), text.FoldName(choice)); distance < best {
			nearest, best = choice, distance
		}
	}
	return nearest
}
