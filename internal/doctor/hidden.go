package doctor

import (
	"fmt"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/personal"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A hiddenCheck finds the personal items that keep a client from loading the project's, whether or
// not they come from a personal source. It is nil where there is nothing to compare.
type hiddenCheck struct {
	home       *fsx.Tree
	own, teams *view.Reader
}

func newHiddenCheck(project *generators.Project) *hiddenCheck {
	if project.Source.Config.Personal {
		return nil
	}
	root, err := personal.Open()
	if err != nil {
		return nil // `doctor -g` says why the home folders cannot be found
	}
	home, _ := fsx.OpenTree(root)         // a home always opens
	tree, _ := fsx.OpenTree(project.Root) // and the project has been read
	return &hiddenCheck{home, view.NewReader(home, nil), view.NewReader(tree, project.Platforms)}
}

func (c *hiddenCheck) of(p *platforms.Platform) (findings []Finding) {
	if c == nil {
		return nil
	}
	atHome, err := platforms.Open(c.home).Get(p.Name)
	if err != nil || atHome.Home.Hides == nil {
		return nil // the project's own platform has no known home
	}
	byName := map[string][]*view.Item{}
	for _, own := range c.own.ItemsOf(atHome) {
		if slices.Contains(atHome.Home.Hides, own.Kind) {
			byName[own.Name] = append(byName[own.Name], own)
		}
	}
	if len(byName) == 0 {
		return nil
	}
	for _, teams := range c.teams.ItemsOf(p) {
		i := slices.IndexFunc(byName[teams.Name], func(own *view.Item) bool {
			return own.Kind == teams.Kind || own.Kind == spec.KindSkill && teams.Kind == spec.KindCommand && p.Command.HiddenBySkill
		})
		if i >= 0 {
			own := byName[teams.Name][i]
			findings = append(findings, Finding{
				Check: "hidden", Platform: p.Name, Status: ToDo,
				Detail: fmt.Sprintf("your %s %s hides the project's %s", own.Kind, c.home.Home().Show(own.Path), teams.Path),
				Fix:    "rename yours; if `trellis-gen generate -g` wrote it, do so in your personal source",
			})
		}
	}
	return findings
}
