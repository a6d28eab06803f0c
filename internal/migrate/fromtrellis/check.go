package fromtrellis

import (
	"errors"
	"fmt"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// check fails if generate would refuse the project once it has moved over. Trellis's hooks
// would be gone by then, with nothing in their place.
func (p *planner) check() error {
	files := map[string]*fsx.Planned{}
	for name, f := range p.writes {
		target, _, _ := p.tree.Resolve(name) // plan has done this
		files[target] = &fsx.Planned{Content: f.content, Mode: f.mode}
	}
	project, err := generators.Preview(p.tree.Abs("."), p.tree.With(files), generators.Options{Adopt: p.removals})
	if err != nil {
		return err
	}
	planned, err := project.Plan()
	if err != nil {
		return err
	}
	var inTheWay []error
	for _, conflict := range planned.Conflicts {
		inTheWay = append(inTheWay,
			fmt.Errorf("%s is in the way of %s; move it, and import again", conflict.Path, conflict.Source))
	}
	return errors.Join(inTheWay...)
}
