package trust

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// RunsProjectsAgent reports whether the agent in a personal entry's event is the project's, which has
// the name of one of the person's. In doubt it is not, so that the person's limits hold.
func RunsProjectsAgent(e *hook.Event) bool {
	trust, err := e.Platform.Trust()
	if err != nil || slices.Contains(e.Platform.Home.Hides, spec.KindAgent) ||
		slices.Contains(trust.RootOnly, "agents") && shell.Real(e.StartDir()) != shell.Real(e.Root) ||
		trust.Steps != nil && !Trusts(e.Platform, e.Root) {
		return false
	}
	inProject, err := platforms.Open(nil).Get(e.Platform.Name)
	if err != nil {
		return false
	}
	tree, err := fsx.OpenTree(e.Root)
	if err != nil {
		return false
	}
	home := shell.Real(recordsAt(e.Platform, trust, e.Root).path(""))
	return slices.ContainsFunc(view.NewReader(tree, nil).ItemsOf(inProject), func(item *view.Item) bool {
		if item.Kind != spec.KindAgent || item.Name != e.Agent {
			return false
		}
		// After a start in the home folder, or in a repository of dotfiles, this is the person's own file.
		_, inHome := fsx.Within(home, shell.Real(tree.Abs(item.Path)))
		return !inHome || trust.Folder == ""
	})
}
