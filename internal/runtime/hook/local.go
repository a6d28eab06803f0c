package hook

import (
	"errors"
	"io/fs"
	"os"

	"github.com/trellis-gen/trellis-gen/internal/localhook"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// LocalEntry renews the personal copy of our enforcing entry when a session starts,
// so that a teammate who never runs generate has it too.
func LocalEntry() Handler {
	return Handler{Name: "the entry for sub-folders", Events: []Name{SessionStart}, Handle: func(e *Event) (Reply, error) {
		return Reply{}, localhook.Keep(e.Root, e.Platform)
	}}
}

// KeepLocalEntries renews that copy for every platform that the project was generated for.
func KeepLocalEntries(root string) error {
	compiled, err := policy.Read(os.DirFS(root))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	catalog := platforms.Open(os.DirFS(root))
	for name := range compiled.Platforms {
		p, failure := catalog.Get(name)
		if failure == nil {
			failure = localhook.Keep(root, p)
		}
		err = errors.Join(err, failure)
	}
	return err
}
