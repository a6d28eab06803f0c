// Package personal opens a person's source and the clients' home folders as one project, so that
// every command works on them as it does on a repository.
package personal

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// Open returns the root under which the rest of the program finds the user's source and home
// folders, as the environment places them now. It writes nothing.
func Open() (root string, err error) {
	dir, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(dir) {
		return "", exit.Errorf(exit.Usage, "the home folder is unknown; set HOME to its absolute path")
	}
	root, _ = trellisdir.PersonalState() // these two need only the home folder
	source, _ := trellisdir.PersonalSource()
	shared := path.Dir(prompt.PointedRulesDir)
	mounts := map[string]string{trellisdir.Name: source, shared: filepath.Join(dir, shared)}
	for _, name := range []string{trellisdir.Runtime, trellisdir.Policy, trellisdir.ScopeIndex, trellisdir.Receipts, lock.File} {
		mounts[name] = filepath.Join(root, path.Base(name))
	}
	// The source comes first, since it may describe platforms of its own.
	fsx.Mount(root, &fsx.Home{Dir: filepath.Clean(dir), Mounts: maps.Clone(mounts)})
	catalog := platforms.Open(fsx.Files(root))
	all, _ := catalog.Select(catalog.Names()) // loading the source reports a fault
	for _, p := range all {
		for _, name := range slices.Sorted(maps.Keys(p.Home.Folders)) {
			if mounts[name] != "" {
				continue
			}
			if mounts[name], err = locate(dir, name, p.Home.Folders[name]); err != nil {
				return "", exit.Errorf(exit.Usage, "%v", err)
			}
		}
	}
	fsx.Mount(root, &fsx.Home{Dir: filepath.Clean(dir), Mounts: mounts})
	return root, nil
}

// locate returns the first of the moves whose variables are all set, or else the usual place.
func locate(home, name string, moves []string) (string, error) {
	for _, move := range moves {
		variable, unset := "", false
		file := os.Expand(move, func(name string) string {
			variable, unset = name, unset || os.Getenv(name) == ""
			return os.Getenv(name)
		})
		if rest, fromHome := strings.CutPrefix(file, "~/"); fromHome {
			file = filepath.Join(home, rest)
		}
		switch {
		case unset:
		case filepath.IsAbs(file):
			return filepath.Clean(file), nil
		case !strings.HasPrefix(variable, "XDG_"): // their standard says to pass over a relative path
			return "", fmt.Errorf("%s is %q, which means another folder wherever a client starts; make it an absolute path",
				variable, os.Getenv(variable))
		}
	}
	return filepath.Join(home, filepath.FromSlash(name)), nil
}
