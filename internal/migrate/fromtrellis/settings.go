package fromtrellis

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// planInstructions takes Trellis's block out of the files that it shares with
// the team. Their hashes prove nothing, since they cover the team's text too.
func (p *planner) planInstructions() error {
	block := regexp.MustCompile(`(?s)(\r?\n)?<!-- TRELLIS:([\w-]+:)?START -->.*?<!-- TRELLIS:([\w-]+:)?END -->(\r?\n)?`)
	for _, name := range p.layout.Instructions {
		before, err := p.readText(name)
		if err != nil {
			return err
		}
		after := block.ReplaceAllString(before, "$1")
		switch {
		case after == before && p.isUnedited(name) && path.Dir(name) != ".":
			p.removeUnedited(name)
		case after == before && strings.Contains(before, "<!-- TRELLIS:"):
			p.note("%s: Trellis's block lacks one of its markers; remove it by hand", name)
		case after == before:
		case strings.Trim(after, bom+" \t\r\n") == "":
			p.removeUnedited(name)
		default:
			p.write(name, strings.TrimRight(after, "\r\n")+text.LineEnd(before))
			p.step("take Trellis's block out of %s", name)
		}
	}
	return nil
}

// settingsFiles lists the files that may hold hook entries beside the team's own.
func (p *planner) settingsFiles() []string {
	found := map[string]bool{}
	for _, name := range p.present() {
		if _, _, isItem := p.layout.classify(name); isItem || !p.inClientFolder(name) {
			continue
		}
		isHookFile := path.Ext(name) == ".json" && path.Base(path.Dir(name)) == "hooks"
		found[name] = p.layout.isSettings(name) || p.edited[name] && isHookFile
	}
	for folder := range p.layout.Folders {
		for _, base := range p.layout.Settings {
			found[folder+"/"+base] = fsx.ExistsIn(p.tree, folder+"/"+base)
		}
	}
	maps.DeleteFunc(found, func(_ string, isSettings bool) bool { return !isSettings })
	return slices.Sorted(maps.Keys(found))
}

// planSettings takes Trellis's hook entries out, so that nothing fires twice.
func (p *planner) planSettings() error {
	targets := slices.Clone(p.layout.PluginEntries)
	for _, name := range p.listed {
		if slices.Contains(p.layout.HookScripts, path.Base(name)) {
			targets = append(targets, name)
		}
	}
	commands := regexp.MustCompile(`"(command\w*|bash|powershell)"\s*:\s*"([^"\\]|\\.)*"`)
	for _, name := range p.settingsFiles() {
		before, err := p.readText(name)
		if err != nil {
			return err
		}
		remover := &hookRemover{targets: targets}
		after, err := remover.removeFrom(before)
		if err != nil {
			return fmt.Errorf("%s does not parse, so Trellis's hooks cannot be taken out of it: %w", name, err)
		}
		switch {
		case remover.entriesLeft && !p.layout.isSettings(name):
			continue // the whole file is one hook, which planPrograms sets aside
		case remover.removed == nil:
		case remover.emptied:
			p.removals = append(p.removals, name)
		default:
			p.write(name, after)
			p.step("take Trellis's entries out of %s", name)
		}
		p.keptCommands[name] = strings.Join(commands.FindAllString(after, -1), "\n")
		for _, command := range remover.removed {
			if strings.ContainsAny(command, "&;|") {
				p.note("%s: the hook %q did more than call Trellis; put the rest in .trellis/hooks.yaml", name, command)
			}
		}
	}
	return nil
}
