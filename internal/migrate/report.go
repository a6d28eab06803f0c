package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// A Report says what an import does. Paths start at the project root.
type Report struct {
	// Imported counts what is new in the source, by kind.
	Imported map[string]int `json:"imported"`
	// Enabled lists the platforms that are added to the config.
	Enabled []string `json:"enabled,omitempty"`
	// Written lists the source files that are created or changed.
	Written []string `json:"written,omitempty"`
	// TakenOver lists the clients' files that are generated from now on, whole or in part.
	TakenOver []string `json:"takenOver,omitempty"`
	// Removed lists the generated files, ours or another tool's, that nothing replaces.
	Removed     []string     `json:"removed,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Skipped     []Skipped    `json:"skipped,omitempty"`
	// Clients says what the import changes for each enabled client.
	Clients []Effect `json:"clients,omitempty"`
}

// A Difference is a way in which two copies of an item disagreed, or in which a client now differs.
type Difference struct {
	Summary string `json:"summary"`
}

// Skipped is a file, or a part of one, that stays as it is.
type Skipped struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Empty reports whether the import has nothing to do.
func (r *Report) Empty() bool { return len(r.Written)+len(r.TakenOver) == 0 }

// Skip lists something that stays as it is.
func (r *Report) Skip(file, why string) { r.Skipped = append(r.Skipped, Skipped{file, why}) }

// Note lists a Difference.
func (r *Report) Note(format string, args ...any) {
	r.Differences = append(r.Differences, Difference{Summary: fmt.Sprintf(format, args...)})
}

// Reason returns an error's text without the file's name, which the caller prints.
func Reason(err error) string {
	if problems, ok := errors.AsType[schemas.Diagnostics](err); ok {
		why := problems[0].Message
		if problems[0].Line > 1 {
			why = fmt.Sprintf("line %d: %s", problems[0].Line, why)
		}
		if problems[0].Hint != "" {
			why += " (" + problems[0].Hint + ")"
		}
		return why
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return err.Error()
}

// Abridge makes one line of many that differ only in a rule's number, or in the file of one folder.
func Abridge(skipped []Skipped) (lines []Skipped) {
	const listedAtMost = 3
	numbered := regexp.MustCompile(`^rule \d+: `)
	kindOf := func(s Skipped) Skipped {
		parts := strings.SplitN(s.Path, "/", 3)
		if why := numbered.ReplaceAllString(s.Why, ""); why != s.Why {
			return Skipped{s.Path, why}
		}
		return Skipped{path.Join(parts[:min(len(parts), 2)]...), s.Why}
	}
	counts := map[Skipped]int{}
	for _, s := range skipped {
		counts[kindOf(s)]++
	}
	for _, s := range skipped {
		switch kind := kindOf(s); {
		case counts[kind] > listedAtMost:
			s.Why += fmt.Sprintf(" (likewise %d more, which --json lists)", counts[kind]-1)
			lines, counts[kind] = append(lines, s), 0
		case counts[kind] > 0:
			lines = append(lines, s)
		}
	}
	return lines
}
