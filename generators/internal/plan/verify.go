package plan

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// Verify finds what would keep an output from being written to an empty project. Rendering
// leaves these faults to the plan, since finding them means laying out every file.
func Verify(out *output.Output) error {
	laidOut := parallel.Map(out.Files, func(file *output.File) comparison {
		if file.Copied != nil {
			return comparison{} // the loader has checked it
		}
		buffers := bufferPool.Get().(*fileBuffers)
		defer bufferPool.Put(buffers)
		content, err := file.BytesIn(&buffers.wanted)
		if err == nil {
			err = checkSize(int64(len(content)))
		}
		return comparison{path: file.Path, err: err}
	})
	blocks := parallel.Map(out.Blocks, func(b *output.Block) comparison {
		return comparison{path: b.Path, err: checkSize(int64(len(b.Text())))}
	})
	merges := parallel.Map(out.Merges, func(m *output.Merge) comparison {
		_, err := merge.Apply(m.Path, m.Format, nil, m.Entries, nil, false)
		return comparison{path: m.Path, err: err}
	})
	var problems schemas.Diagnostics
	for _, f := range slices.Concat(laidOut, blocks, merges) {
		problems.Add(f.problems()...)
	}
	return problems.Sorted().Err()
}
