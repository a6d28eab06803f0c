// Package task keeps a project's tasks, in Trellis's formats: a folder for each task under
// .trellis/tasks, and for each conversation a "pointer", a small file that names its current
// task. A task's manifests are JSON-lines files that list what a sub-agent should read.
//
// Readers take no lock, since files are only ever replaced whole. Every change holds the
// store's lock from its read to its last write.
package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// Where tasks live, as slash-separated paths from the project root.
const (
	Dir        = trellisdir.Name + "/tasks"
	ArchiveDir = Dir + "/archive"
	recordName = "task.json"
)

// The statuses that commands set. A task may have any other.
const (
	Planning   = "planning"
	InProgress = "in_progress"
	Completed  = "completed"
	// Broken is shown for a task whose task.json cannot be read.
	Broken = "broken"
)

// A Task is a task's folder and what we use of its task.json. A missing or
// null field is empty.
type Task struct {
	Name string // the folder's name
	Root string // the project's root in the checkout that holds this copy, absolute
	Dir  string // the folder, from Root

	ID, Title, Description string
	Status, Priority       string
	DevType, Package       string
	Assignee, CreatedAt    string
	Branch, BaseBranch     string
	Parent                 string   // a folder name
	Children               []string // folder names
	Meta                   json.RawMessage

	// Err says why task.json cannot be read. Then only Name, Root, Dir, ID and
	// Status are set.
	Err error
}

// File is the path of the task's task.json, from the project root.
func (t *Task) File() string { return t.Dir + "/" + recordName }

// Abs returns the path of a file in the task's folder, whichever checkout holds it.
func (t *Task) Abs(file string) string { return filepath.Join(t.Root, t.Dir, file) }

// Archived reports whether the task lies in the archive.
func (t *Task) Archived() bool { return path.Dir(t.Dir) != Dir }

// Is reports whether the task has a status, in any letter case.
func (t *Task) Is(status string) bool { return strings.EqualFold(t.Status, status) }

// Done reports whether the task needs no more work.
func (t *Task) Done() bool { return t.Archived() || t.Is(Completed) || t.Is("done") }

// A scalar is a field as people edit it: text, a number or null.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch {
	case string(data) == "null":
	case data[0] != '"':
		*s = scalar(data)
	case !strings.Contains(string(data), `\`):
		*s = scalar(data[1 : len(data)-1])
	default:
		return json.Unmarshal(data, (*string)(s))
	}
	return nil
}

// names is a list of folder names, or one string of them with commas.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) == nil {
		*n = text.SplitList(line)
	} else if json.Unmarshal(data, (*[]string)(n)) != nil {
		return errors.New(`"children" must be a list of folder names`)
	}
	return nil
}

// parse fills the task from the text of its task.json.
func (t *Task) parse(source string) error {
	var fields struct {
		ID, Title, Description, Status, Priority, Package scalar
		Assignee, CreatedAt, Branch, Parent               scalar
		DevType                                           scalar `json:"dev_type"`
		BaseBranch                                        scalar `json:"base_branch"`
		Children                                          names
		Meta                                              json.RawMessage
	}
	if !strings.HasPrefix(strings.TrimSpace(source), "{") {
		return fmt.Errorf("%s:1: a task must be a JSON object", t.File())
	}
	if err := json.Unmarshal([]byte(source), &fields); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(source[:max(syntax.Offset-1, 0)], "\n")
		}
		return fmt.Errorf("%s:%d: %w", t.File(), line, err)
	}
	word := func(s scalar) string { return strings.TrimSpace(string(s)) }
	t.ID, t.Title, t.Description = word(fields.ID), string(fields.Title), string(fields.Description)
	t.Status, t.Priority = word(fields.Status), word(fields.Priority)
	t.DevType, t.Package = word(fields.DevType), word(fields.Package)
	t.Assignee, t.CreatedAt = word(fields.Assignee), word(fields.CreatedAt)
	t.Branch, t.BaseBranch = word(fields.Branch), word(fields.BaseBranch)
	t.Parent, t.Children, t.Meta = word(fields.Parent), fields.Children, fields.Meta
	return nil
}

// slugOf returns a folder's name without its MM-DD- prefix.
func slugOf(name string) string {
	if ok, _ := path.Match("[01][0-9]-[0-3][0-9]-?*", name); ok {
		return name[len("MM-DD-"):]
	}
	return name
}
