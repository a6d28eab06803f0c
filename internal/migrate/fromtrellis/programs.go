package fromtrellis

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// planPrograms removes Trellis's hook scripts, plugins and runtime, except those
// that a remaining setting still runs.
func (p *planner) planPrograms() error {
	var otherClients []string
	scriptsNeededBy := p.configuredScript()
	for _, name := range p.present() {
		_, _, isItem := p.layout.classify(name)
		_, isSettings := p.keptCommands[name]
		atTop := strings.Count(name, "/") == 1
		switch user := p.settingsRunning(name); {
		case topFolder(name) == trellisdir.Name || slices.Contains(p.layout.Instructions, name) || topFolder(name) == name:
		case !p.inClientFolder(name):
			otherClients = append(otherClients, topFolder(name))
		case isItem || isSettings || atTop && p.edited[name]:
		case user != "":
			p.note("%s is kept, since %s still runs it", name, user)
			scriptsNeededBy = name
		case !p.edited[name]:
			p.removeUnedited(name)
			p.removeCompiled(name)
		default:
			aside := p.aside(name)
			p.note("the edited %s no longer runs, and is now %s; put what it added in .trellis/hooks.yaml", name, aside)
			if err := p.setAside(name); err != nil {
				return err
			}
		}
	}
	for _, folder := range slices.Compact(otherClients) {
		p.note("%s/ is left as it is: trellis-gen has no platform for it", folder)
		scriptsNeededBy = folder + "/"
	}
	for _, name := range slices.Sorted(maps.Keys(p.unreachable)) {
		p.note("left as it is: %v", p.unreachable[name])
	}
	if user := p.settingsRunning(scriptsDir + "/"); user != "" {
		scriptsNeededBy = user
	}
	return p.planScripts(scriptsNeededBy)
}

// settingsRunning returns a settings file that will still run something at a path, or "".
func (p *planner) settingsRunning(name string) string {
	for _, settings := range slices.Sorted(maps.Keys(p.keptCommands)) {
		if strings.Contains(p.keptCommands[settings], name) {
			return settings
		}
	}
	return ""
}

// configuredScript returns the config's name if a lifecycle hook runs one of
// Trellis's scripts.
func (p *planner) configuredScript() string {
	hooks := p.config.Tasks.Hooks
	for _, line := range slices.Concat(hooks.AfterCreate, hooks.AfterStart, hooks.AfterFinish, hooks.AfterArchive) {
		if strings.Contains(strings.ReplaceAll(string(line), `\`, "/"), scriptsDir+"/") {
			return trellisdir.Config
		}
	}
	return ""
}

// removeCompiled removes what Python cached of a script.
func (p *planner) removeCompiled(script string) {
	cached, _ := p.filesIn(path.Dir(script) + "/__pycache__") // most folders have none
	for _, name := range cached {
		if strings.HasPrefix(path.Base(name), strings.TrimSuffix(path.Base(script), "py")) {
			p.removals = append(p.removals, name)
		}
	}
}

// planScripts removes Trellis's runtime. Its scripts import each other, so all stay
// if the team wrote or edited one, or if neededBy names something that runs one.
func (p *planner) planScripts(neededBy string) error {
	if !fsx.ExistsIn(p.tree, scriptsDir) || p.catchingUp {
		return nil // they are gone, noted as unreachable, or were kept for the whole team
	}
	scripts, err := p.filesIn(scriptsDir)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(scripts, p.isTeamsWork)
	switch {
	case neededBy != "":
		p.note("%s/ is kept, since %s needs it", scriptsDir, neededBy)
	case own >= 0:
		p.note("%s/ is kept, since %s is not as Trellis wrote it; trellis-gen runs nothing there", scriptsDir, scripts[own])
	default:
		p.scriptsGone = true
		for _, name := range scripts {
			p.removeUnedited(name)
		}
	}
	return nil
}
