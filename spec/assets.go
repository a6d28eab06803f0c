package spec

import (
	"io/fs"
	"sync/atomic"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// Each asset has several copies, so holding the small ones saves reading them again. These
// limits, for one asset and for all of a source, keep that from costing much memory.
const (
	maxHeldAssetBytes = 64 << 10
	maxHeldBytes      = 4 << 20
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
			content, info, err := assetContent(w.source.FS, file, held)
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

func assetContent(source fs.FS, file string, held *atomic.Int64) (Content, fs.FileInfo, error) {
	if held.Load() < maxHeldBytes {
		if data, info, err := fsx.ReadFileInfo(source, file, maxHeldAssetBytes); err == nil {
			held.Add(info.Size())
			return fsx.Bytes(data), info, nil
		}
	}
	return fsx.Store(source, file, trellisdir.MaxAssetBytes)
}
