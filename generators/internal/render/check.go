package render

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// checkPaths refuses two outputs with one path. Paths that differ only in letter
// case count as one, since they are one file on most Macs and Windows machines.
func (r *renderer) checkPaths() {
	written := make(map[string]*output.File, len(r.Output.Files))
	reported := map[[2]string]bool{}
	for _, file := range r.Output.Files {
		folded := strings.ToLower(file.Path)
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
}
