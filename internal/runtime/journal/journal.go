// Package journal keeps each developer's work log, in Trellis's format:
// numbered journal files under .trellis/workspace/NAME, and an index that is
// derived from them.
package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// workspaceDir holds a folder per developer.
const workspaceDir = trellisdir.Name + "/workspace"

// attributes tells git how to merge a workspace. The next entry rebuilds the index, so git may
// keep the lines of both sides there. In a journal file that would mix two entries, so those
// merge as usual.
const attributes = "*/index.md merge=union\n*/journal-*.md merge=text\n"

// A Journal is one developer's work log.
type Journal struct {
	Developer string
	Dir       string // from the project root
	root      string
}

// Open returns a developer's journal in the project at root.
func Open(root, developer string) *Journal {
	return &Journal{Developer: developer, Dir: workspaceDir + "/" + developer, root: root}
}

// Status says where the next entry goes.
type Status struct {
	File  string // from the project root; "" if there is no journal yet
	Lines int
	// NextSteps are those of the last entry, a line each.
	NextSteps []string
}

// Status describes the newest journal file.
func (j *Journal) Status() Status {
	numbers := j.numbers()
	if j.Developer == "" || len(numbers) == 0 {
		return Status{}
	}
	file := j.file(slices.Max(numbers))
	source, _ := readText(j.root, file) // writing to it reports the problem
	return Status{File: file, Lines: countLines(source), NextSteps: lastNextSteps(source)}
}

// A part is one journal file.
type part struct {
	number int
	text   string
}

func fileName(number int) string { return fmt.Sprintf("journal-%d.md", number) }

func (j *Journal) file(number int) string { return j.Dir + "/" + fileName(number) }

// numberOf returns the N of journal-N.md, or 0.
func numberOf(name string) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "journal-"), ".md"))
	if name != fileName(number) {
		return 0
	}
	return max(number, 0)
}

func (j *Journal) numbers() []int {
	entries, _ := os.ReadDir(filepath.Join(j.root, j.Dir)) // missing until the first entry
	var numbers []int
	for _, entry := range entries {
		if number := numberOf(entry.Name()); number > 0 {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// parts reads the journal files, oldest first.
func (j *Journal) parts() ([]part, error) {
	var parts []part
	for _, number := range j.numbers() {
		source, err := readText(j.root, j.file(number))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{number, source})
	}
	return parts, nil
}

func (j *Journal) newPart(number int) part {
	const header = "# Journal - %s (Part %d)\n\n> Work log\n> Started: %s\n\n---\n\n"
	return part{number, fmt.Sprintf(header, j.Developer, number, today())}
}

func (j *Journal) lock() (unlock func(), err error) {
	return fsx.Lock(filepath.Join(j.root, trellisdir.Runtime, "journal.lock"))
}

// create makes what is missing of the workspace.
func (j *Journal) create() error {
	unlock, err := j.lock()
	if err != nil {
		return err
	}
	defer unlock()
	parts, err := j.parts()
	if err != nil {
		return err
	}
	if len(parts) == 0 {
		parts = []part{j.newPart(1)}
		if err := writeText(j.root, j.file(1), parts[0].text); err != nil {
			return err
		}
	}
	index, err := readText(j.root, j.indexFile())
	if err != nil || hasRegions(index) {
		return err
	}
	return j.writeIndex(index, parts)
}

func countLines(source string) int {
	if source == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(source, "\n"), "\n") + 1
}

func today() string { return time.Now().Format(time.DateOnly) }
