package fromtrellis

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// planPrograms removes Trellis's hook scripts, plugins and runtime, but for
// what something that stays still runs.
func (p *planner) planPrograms() error {
	var otherClients []string
	scriptsUser := p.configuredScript()
	for _, name := range p.present() {
		_, _, isItem := p.layout.classify(name)
		_, isSettings := p.survivors[name]
		atTop := strings.Count(name, "/") == 1
		switch user := p.settingsRunning(name); {
		case topFolder(name) == trellisdir.Name || slices.Contains(p.layout.Instructions, name) || topFolder(name) == name:
		case !p.inClientFolder(name):
			otherClients = append(otherClients, topFolder(name))
		case isItem || isSettings || atTop && p.edited[name]:
		case user != "":
			p.note("%s is kept, since %s still runs it", name, user)
			scriptsUser = name
		case !p.edited[name]:
			p.replace(name)
			p.removeCompiled(name)
		default:
			p.note("the edited %s no longer runs, and is now %s; put what it added in .trellis/hooks.yaml", name, inFolder(asideDir, name))
			if err := p.setAside(name); err != nil {
				return err
			}
		}
	}
	for _, folder := range slices.Compact(otherClients) {
		p.note("%s/ is left as it is: trellis-gen has no platform for it", folder)
		scriptsUser = folder + "/"
	}
	for _, name := range slices.Sorted(maps.Keys(p.unreachable)) {
		p.note("left as it is: %v", p.unreachable[name])
	}
	if user := p.settingsRunning(scriptsDir + "/"); user != "" {
		scriptsUser = user
	}
	return p.planScripts(scriptsUser)
}

// settingsRunning returns a settings file that will still run something at a path, or "".
func (p *planner) settingsRunning(name string) string {
	for _, settings := range slices.Sorted(maps.Keys(p.survivors)) {
		if strings.Contains(p.survivors[settings], name) {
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

// planScripts removes Trellis's runtime. Its scripts import each other, so one
// that is in use, or that the team wrote or edited, keeps them all.
func (p *planner) planScripts(user string) error {
	if _, err := p.tree.Stat(scriptsDir); err != nil {
		return nil // they are gone, or noted as unreachable
	}
	scripts, err := p.filesIn(scriptsDir)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(scripts, func(name string) bool { return !p.pristine(name) && !isLitter(name) })
	switch {
	case user != "":
		p.note("%s/ is kept, since %s needs it", scriptsDir, user)
	case own >= 0:
		p.note("%s/ is kept, since %s is not as Trellis wrote it; trellis-gen runs nothing there", scriptsDir, scripts[own])
	default:
		for _, name := range scripts {
			p.replace(name)
		}
	}
	return nil
}
