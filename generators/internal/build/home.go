package build

import (
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// A project's outputs name each other from its root, which is the client's working folder. A
// person's outputs are read in any repository, so they need the whole path.

// Mention spells a file for a model to open. In a home it starts with "~" if it can, so that
// machines can share the text.
func (r *Repo) Mention(name string) string { return fsx.HomeOf(r.files).Show(name) }

// OnDisk spells a file for a program, which may not know "~".
func (r *Repo) OnDisk(name string) string {
	if home := fsx.HomeOf(r.files); home != nil {
		name, _ = home.Path(name)
	}
	return filepath.ToSlash(name)
}
