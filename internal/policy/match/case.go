package match

import (
	"path/filepath"
	"sync/atomic"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// diskIgnoresCase is one value for the process, since a run judges the paths of one project.
var diskIgnoresCase atomic.Bool

// FollowDisk makes paths match in any letter case if the disk of the project at root ignores it.
// Call it before that project's globs are parsed. Where worktrees lie on several disks, one
// that ignores case decides.
func FollowDisk(root string) {
	if !diskIgnoresCase.Load() && fsx.IgnoresCase(filepath.Join(root, trellisdir.Name)) {
		diskIgnoresCase.Store(true)
	}
}

// FoldPath lowers a path's letter case if the disk ignores it, so that two spellings of one
// file are equal.
func FoldPath(file string) string { return PathGlob{ignoreCase: diskIgnoresCase.Load()}.fold(file) }
