package fromtrellis

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// check hands the changes and their backups to the migration. It fails if generate would refuse
// the project once it has moved over: Trellis's hooks would be gone, with nothing in their place.
func (p *planner) check() error {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(p.writes)), p.removals) {
		backup := inFolder(BackupDir, name)
		if strings.HasPrefix(name, BackupDir) || fsx.ExistsIn(p.tree, backup) {
			continue
		}
		if original, err := p.read(name); err == nil {
			p.WriteMode(backup, original.content, original.mode)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for name, f := range p.writes {
		p.WriteMode(name, f.content, f.mode)
	}
	for _, name := range p.removals {
		p.Delete(name)
	}
	outcome, err := p.Check()
	if !errors.Is(err, generators.ErrConflicts) {
		return err
	}
	var inTheWay []error
	for _, conflict := range outcome.Plan.Conflicts {
		inTheWay = append(inTheWay,
			fmt.Errorf("%s is in the way of %s; move it, and import again", conflict.Path, conflict.Source))
	}
	return errors.Join(inTheWay...)
}
