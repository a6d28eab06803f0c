package generators

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// checkPlatformNames reports every mention of a platform that does not exist.
func checkPlatformNames(project *spec.Project, catalog *platforms.Catalog) (problems schemas.Diagnostics) {
	known, successors := catalog.Names(), map[string]string{}
	check := func(name string, at schemas.Position) {
		name = strings.ToLower(name)
		if slices.Contains(known, name) {
			return
		}
		if _, asked := successors[name]; !asked {
			successors[name] = catalog.Successor(name)
		}
		if unknown := schemas.Errorf(at, "unknown platform %q", name); successors[name] != "" {
			problems.Add(unknown.WithHint("it is now called %q", successors[name]))
		} else {
			problems.Add(unknown.Suggesting(name, known))
		}
	}
	checkList := func(doc *schemas.Document) {
		list := doc.Find("platforms")
		for i := 0; list != nil && i < len(list.Content); i++ {
			if name := list.Content[i].Value; !strings.EqualFold(name, spec.AllPlatforms) {
				check(name, doc.At("platforms", strconv.Itoa(i)))
			}
		}
	}
	config := project.Config
	checkList(config.Document)
	for name := range config.Dispatch {
		check(name, config.Document.KeyAt("dispatch", name))
	}
	for model, byPlatform := range config.Models {
		for name := range byPlatform {
			check(name, config.Document.KeyAt("models", model, name))
		}
	}
	for _, item := range project.Items() {
		checkList(item.Header)
		for name := range item.Overrides {
			check(name, item.Header.KeyAt("overrides", name))
		}
	}
	for _, server := range project.Settings.Servers {
		named := slices.AppendSeq(slices.Clone(server.Platforms), maps.Keys(server.Names))
		for _, name := range slices.AppendSeq(named, maps.Keys(server.Overrides)) {
			check(name, server.At)
		}
	}
	for _, hook := range project.Hooks {
		for _, name := range hook.Platforms {
			check(name, hook.At)
		}
		if hook.Origin != "" {
			check(hook.Origin, hook.At)
		}
	}
	return problems
}
