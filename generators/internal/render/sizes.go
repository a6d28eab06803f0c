package render

import (
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// countInstructions adds up each client's instruction files, and warns of one
// whose end the client would not read.
func (r *renderer) countInstructions(routes []route) {
	sizes := map[string]int{}
	for _, block := range r.Output.Blocks {
		sizes[block.Path] = len(block.Text())
	}
	for _, via := range routes {
		own := via.platform.Instructions
		files := text.AppendNew(nil, via.file, via.shared)
		for _, also := range append([]string{own.File}, own.AlsoReads...) {
			files = text.AppendNew(files, r.Repo.Real(also))
		}
		for _, file := range files {
			size := sizes[file] + len(r.Repo.TeamFile(file).Text)
			r.Output.AlwaysOn[via.platform.Name].Text += size
			if block := r.blockIn(file); block != nil && own.MaxBytes > 0 && size > own.MaxBytes {
				r.reportCut(block, via.platform, size)
			}
		}
	}
}

func (r *renderer) reportCut(block *output.Block, p *platforms.Platform, size int) {
	cut := schemas.Warnf(schemas.FileStart(block.Path),
		"%s reads only the first %d of this file's %d bytes, and will not see the end",
		p.Title, p.Instructions.MaxBytes, size).
		WithHint("give long rules `paths`, or move them to skills")
	r.Problems.Add(cut)
	r.Report(loss.Loss{
		Class: loss.Lost, Kind: string(spec.KindInstructions), Name: block.Path, Source: block.Source(),
		Platform: p.Name, Detail: cut.Message, Fix: cut.Hint,
	})
}
