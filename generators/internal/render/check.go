package render

import (
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// checkPaths refuses two outputs with one path. Paths that differ only in letter
// case count as one, since they are one file on most Macs and Windows machines.
func (r *renderer) checkPaths() {
	written := make(map[string]*output.File, len(r.Output.Files))
	folders := make(map[string]*output.File, len(r.Output.Files)/2)
	reported := map[[2]string]bool{}
	for _, file := range r.Output.Files {
		if why := unwritable(file.Path); why != "" && !reported[[2]string{file.Source}] {
			reported[[2]string{file.Source}] = true
			r.Problems.Add(schemas.Errorf(schemas.FileStart(file.Source), "this would be written to %s, %s",
				text.Shorten(file.Path, 60), why).WithHint("rename it"))
		}
		folded := strings.ToLower(file.Path)
		for folder := parentOf(folded); folder != "" && folders[folder] == nil; folder = parentOf(folder) {
			folders[folder] = file
		}
		first := written[folded]
		if first == nil {
			written[folded] = file
			continue
		}
		pair := [2]string{first.Source, file.Source}
		// The loader has reported two items of one kind and name.
		namesakes := first.Item != nil && file.Item != nil && first.Item != file.Item && first.Item.Clashes(file.Item)
		if !reported[pair] && !namesakes {
			r.Problems.Add(schemas.Errorf(schemas.FileStart(file.Source),
				"this and %s would both be written to %s", first.Source, file.Path).
				WithHint("rename one of them"))
		}
		reported[pair] = true
	}
	for folder, inside := range folders {
		if file := written[folder]; file != nil {
			r.Problems.Add(schemas.Errorf(schemas.FileStart(file.Source),
				"this would be written to %s, where %s needs a folder", file.Path, inside.Source).WithHint("rename one of them"))
		}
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
