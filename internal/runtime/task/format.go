package task

import (
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

// maxIndent keeps a very deep hierarchy from filling a listing with spaces.
const maxIndent = 16

const maxTitleRunes = 80

// Line lays the row out for a listing.
func (r Row) Line(withAssignee, isCurrent bool) string {
	line := fmt.Sprintf("%s/ (%s)", r.Name, r.Display)
	if r.Package != "" {
		line += " @" + r.Package
	}
	if len(r.Children) > 0 {
		line += fmt.Sprintf(" [%d/%d done]", r.Completed+r.InArchive, len(r.Children))
	}
	if withAssignee && r.Assignee != "" {
		line += " [" + r.Assignee + "]"
	}
	if len(r.WaitsFor) > 0 {
		line += " [after " + abridge(Describe(r.WaitsFor)) + "]"
	}
	if isCurrent {
		line += " <- current"
	}
	if r.Title != "" {
		line += " - " + text.Shorten(text.OneLine(r.Title), maxTitleRunes)
	}
	if r.Err != nil {
		line += " " + r.Err.Error()
	}
	return strings.Repeat("  ", min(r.Depth, maxIndent)+1) + "- " + text.Printable(text.OneLine(line))
}

// ChildNames is Children, but never nil: JSON readers expect a list.
func (t *Task) ChildNames() []string { return append([]string{}, t.Children...) }

// Problem is Err as text, or "".
func (t *Task) Problem() string {
	if t.Err == nil {
		return ""
	}
	return t.Err.Error()
}
