package task

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Finding is a problem in a task. Line is 0 if it is about a whole file.
type Finding struct {
	Line    int    `json:"line"`
	Warning bool   `json:"warning"`
	Message string `json:"message"`
}

// A FileReport is the result of checking one file of a task.
type FileReport struct {
	File     string    `json:"file"` // its name within the task
	Manifest bool      `json:"manifest"`
	Entries  int       `json:"entries"`
	Findings []Finding `json:"findings"`
}

// Errors counts the findings that are not warnings.
func (r FileReport) Errors() int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Warning }))
}

func (r *FileReport) add(line int, warning bool, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{line, warning, fmt.Sprintf(format, args...)})
}

// Validate checks a task's task.json and every manifest. Files larger than
// maxFileBytes, unless it is 0, get a warning.
func (s *Store) Validate(t *Task, maxFileBytes int) []FileReport {
	reports := []FileReport{s.validateRecord(t)}
	for _, name := range s.Manifests(t) {
		report := FileReport{File: name + manifestSuffix, Manifest: true, Findings: []Finding{}}
		entries, err := s.Manifest(t, name)
		if err != nil {
			report.add(0, false, "%v", err)
		}
		for _, entry := range entries {
			s.validateEntry(t, entry, int64(maxFileBytes), &report)
		}
		reports = append(reports, report)
	}
	return reports
}

func (s *Store) validateRecord(t *Task) FileReport {
	report := FileReport{File: recordName, Findings: []Finding{}}
	if t.Err != nil {
		report.add(0, false, "it cannot be read: %v", t.Err)
	}
	if t.Branch != "" && !t.Archived() && !git.HasBranch(s.Root, t.Branch) {
		report.add(0, true, "the branch %s does not exist here", t.Branch)
	}
	for _, name := range t.Children {
		if err := s.home(name).Read(Dir + "/" + name).Err; err != nil && !s.isArchived(name) {
			report.add(0, true, "the subtask %s cannot be read: %v", name, err)
		}
	}
	for _, ref := range t.After() {
		if _, err := s.FindAny(ref); err != nil {
			report.add(0, true, "it comes after a task that is not there, so it is never ready: %v", err)
		}
	}
	return report
}

func (s *Store) validateEntry(t *Task, entry Entry, limit int64, report *FileReport) {
	if entry.Err != nil {
		report.add(entry.Line, false, "%v", entry.Err)
		return
	}
	report.Entries++
	if _, _, err := s.locateFor(t, s.followArchive(t, path.Clean(entry.Path)), ""); err != nil {
		report.add(entry.Line, false, "%s: %v", entry.Path, err)
		return
	}
	files, omitted := s.expand(t, entry)
	for _, omission := range omitted {
		report.add(entry.Line, true, "%s: %s", omission.Path, omission.Why)
	}
	for _, file := range files {
		switch err := checkText(file.Abs); {
		case err != nil:
			report.add(entry.Line, true, "%s will be left out: %v", file.Path, err)
		case limit > 0 && file.Size > limit:
			report.add(entry.Line, true, "%s has %d bytes, and will be cut to %d", file.Path, file.Size, limit)
		case isCode(file.Path):
			report.add(entry.Line, true, "%s looks like code; list specs and research, since agents read code themselves",
				file.Path)
		}
	}
}

// checkText says why the start of a file is not text, if it is not.
func checkText(name string) error {
	const sample = 64 << 10
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, sample))
	if err != nil {
		return err
	}
	_, err = text.Decode(data)
	// The sample may end within a character.
	bad, notText := errors.AsType[*text.EncodingError](err)
	if notText && len(data) == sample && bad.Line > strings.Count(string(data), "\n") {
		return nil
	}
	return err
}

func isCode(file string) bool {
	const extensions = ".c .cc .cpp .cs .go .h .java .js .jsx .kt .mjs .php .py .rb .rs .swift .ts .tsx .vue"
	return slices.Contains(strings.Fields(extensions), strings.ToLower(path.Ext(file)))
}
