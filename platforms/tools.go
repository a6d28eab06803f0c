package platforms

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// toolTable returns an entry of [tools] in its long form.
func toolTable(entry any) table {
	if long, ok := entry.(table); ok {
		return long
	}
	if entry == nil {
		return table{}
	}
	return table{"names": entry}
}

// nameTools gives agents' lists, hooks and import their names from [tools], so
// that a file states each name once.
func (p *Platform) nameTools(tools table) {
	p.Tools, p.Hooks.Tools, p.Import.Tools = map[string][]string{}, map[string][]string{}, map[string][]string{}
	p.Hooks.alsoCanonical = map[string]bool{}
	firstNames := map[string]string{}
	for tool, entry := range tools {
		long := toolTable(entry)
		names, inAgents, inHooks := texts(long["names"]), texts(long["agents"]), texts(long["hooks"])
		firstNames[tool] = firstName(long)
		switch {
		case names == nil || p.Limits.Style == VerbatimList: // there the source's names are written
			if inAgents != nil {
				p.Tools[tool] = inAgents
			}
		case p.Limits.Style == Flags: // there an agent has no list, and only the key counts
			p.Tools[tool] = append([]string{}, inAgents...)
		default:
			p.Tools[tool] = append(slices.Clone(names), inAgents...)
		}
		shells := texts(long["powershell"])
		p.Hooks.powerShell = append(p.Hooks.powerShell, shells...)
		shells = slices.DeleteFunc(shells, func(name string) bool { return slices.Contains(slices.Concat(names, inHooks), name) })
		if seen := slices.Concat(names, shells, inHooks); len(seen) > 0 {
			p.Hooks.Tools[tool] = seen
		}
		// A project's file may give the names of agents' lists for a client that sends
		// hooks the canonical ones. A matcher without them would never run the guard.
		if p.own && inHooks == nil {
			p.Hooks.alsoCanonical[tool] = true
		}
		if older := texts(long["import"]); older != nil {
			p.Import.Tools[tool] = older
		}
	}
	if p.Limits.AlwaysList {
		for _, tool := range spec.KnownTools() {
			p.Limits.All = append(p.Limits.All, p.Tools[tool]...)
		}
	}
	fillToolNames(p.Hooks.PowerShellOnWindows, firstNames)
	for _, forms := range p.Permissions.Forms {
		fillToolNames(forms, firstNames)
	}
}

// firstName is the name that a placeholder for the tool stands for, or "".
func firstName(tool table) string {
	return cmp.Or(slices.Concat(texts(tool["names"]), texts(tool["hooks"]), texts(tool["agents"]))...)
}

// fillToolNames replaces a placeholder such as {Bash} by that tool's first name.
func fillToolNames(list []string, firstNames map[string]string) {
	for i, text := range list {
		for _, rest := range strings.Split(text, "{")[1:] {
			if tool, _, _ := strings.Cut(rest, "}"); firstNames[tool] != "" {
				list[i] = strings.ReplaceAll(list[i], "{"+tool+"}", firstNames[tool])
			}
		}
	}
}

// toolPlaceholders lists the tools that a text names by placeholder.
func toolPlaceholders(text string) (tools []string) {
	for _, found := range regexp.MustCompile(`\{([A-Z]\w*)\}`).FindAllStringSubmatch(text, -1) {
		tools = append(tools, found[1])
	}
	return tools
}
