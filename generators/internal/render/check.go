package render

import (
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A pathChecker refuses two outputs with one path. Paths that differ only in letter
// case count as one, since they are one file on most Macs and Windows machines.
type pathChecker struct {
	// written and folders have the first file at or below a path, in lower case.
	written, folders map[string]*output.File
	reported         map[[2]string]bool
	problems         schemas.Diagnostics
}

func newPathChecker(files int) *pathChecker {
	return &pathChecker{
		written: make(map[string]*output.File, files), folders: make(map[string]*output.File, files*2/5),
		reported: map[[2]string]bool{},
	}
}

func (c *pathChecker) add(files []*output.File) {
	for _, file := range files {
		if why := unwritable(file.Path); why != "" && !c.reported[[2]string{file.Source}] {
			c.reported[[2]string{file.Source}] = true
			c.problems.Add(schemas.Errorf(schemas.FileStart(file.Source), "this would be written to %s, %s",
				text.Shorten(file.Path, 60), why).WithHint("rename it"))
		}
		folded := strings.ToLower(file.Path)
		for folder := parentOf(folded); folder != "" && c.folders[folder] == nil; folder = parentOf(folder) {
			c.folders[folder] = file
			c.refuseAsFolder(c.written[folder], file)
		}
		first := c.written[folded]
		if first == nil {
			c.written[folded] = file
			c.refuseAsFolder(file, c.folders[folded])
			continue
		}
		pair := [2]string{first.Source, file.Source}
		// The loader has reported two items of one kind and name.
		namesakes := first.Item != nil && file.Item != nil && first.Item != file.Item && first.Item.Clashes(file.Item)
		if !c.reported[pair] && !namesakes {
			c.problems.Add(schemas.Errorf(schemas.FileStart(file.Source),
				"this and %s would both be written to %s", first.Source, file.Path).
				WithHint("rename one of them"))
		}
		c.reported[pair] = true
	}
}

// refuseAsFolder reports a file whose path is the folder of another, if there are both.
func (c *pathChecker) refuseAsFolder(file, inside *output.File) {
	if file != nil && inside != nil {
		c.problems.Add(schemas.Errorf(schemas.FileStart(file.Source),
			"this would be written to %s, where %s needs a folder", file.Path, inside.Source).WithHint("rename one of them"))
	}
}

func parentOf(name string) string { return name[:max(0, strings.LastIndexByte(name, '/'))] }

// Limits on an output's path. The second leaves room for the project's own within the 1,024
// bytes that macOS allows.
const (
	maxNameBytes = 255
	maxPathBytes = 800
)

// unwritable says why a path cannot be written on every system, if it cannot.
func unwritable(name string) string {
	if len(name) > maxPathBytes {
		return fmt.Sprintf("which is longer than the limit of %d bytes", maxPathBytes)
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > maxNameBytes {
			return fmt.Sprintf("where a name is longer than the limit of %d bytes", maxNameBytes)
		}
	}
	if fsx.InGit(name) {
		return "and .git is a name that git keeps for itself"
	}
	return ""
}
