package spec

import (
	"sync/atomic"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// assets finds the files beside a skill's SKILL.md. held counts the bytes that are in memory.
func (w *walker) assets(skillDir, dir string, held *atomic.Int64) []Asset {
	var assets []Asset
	for _, entry := range w.list(dir) {
		file := dir + "/" + entry.name
		switch {
		case entry.isDir:
			assets = append(assets, w.assets(skillDir, file, held)...)
		case dir != skillDir || !isSkillFile(entry.name):
			content, info, err := fsx.HoldOrStore(w.source.FS, file, trellisdir.MaxAssetBytes, held)
			if err != nil {
				w.problems.Add(trellisdir.ReadError(w.source.Dir+"/"+file, err))
				continue
			}
			assets = append(assets, Asset{
				Path: file[len(skillDir)+1:], Source: w.source.Dir + "/" + file,
				Executable: info.Mode()&0o100 != 0, Content: content,
			})
		}
	}
	return assets
}
