package fromtrellis

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// Trellis gives each client an agent with a text and settings of its own, so an edit
// of one client's agent says nothing about the others.

// editedAlikeForAll reports whether one source file can take the place of the edited copies.
func (p *planner) editedAlikeForAll(it item, edited []*itemCopy) bool {
	var versions []file
	var clients []string
	for _, c := range edited {
		files, _ := p.convert(it, c) // moveToSource reports an error
		versions, clients = append(versions, files[it.sourceFile()]), append(clients, p.platformOf(c))
	}
	covered := !slices.ContainsFunc(p.enabled, func(name string) bool { return !slices.Contains(clients, name) })
	if saved, err := p.readText(it.sourceFile()); err == nil && saved != "" && !hasKey(saved, "platforms") {
		return true // the source has a version for every client already
	}
	return covered && len(slices.CompactFunc(versions, sameText)) <= 1 && !p.hasVersions(it)
}

func (p *planner) platformOf(c *itemCopy) string { return p.layout.Folders[topFolder(c.place)] }

func (it item) versionFile(platform string) string {
	return strings.TrimSuffix(it.sourceFile(), "md") + platform + ".md"
}

func (p *planner) hasVersions(it item) bool {
	return slices.ContainsFunc(p.enabled, func(name string) bool { return p.exists(it.versionFile(name)) })
}

// planAgentVersions keeps each edited copy for its own client. An agent in the source hides the
// built-in one of that name from all clients, so the others get a copy of the built-in one.
func (p *planner) planAgentVersions(it item, edited []*itemCopy) error {
	for _, c := range edited {
		platform := p.platformOf(c)
		files, err := p.convert(it, c)
		markdown := withKey(withKey(string(files[it.sourceFile()].content), "name", it.name), "platforms", "["+platform+"]")
		version := map[string]file{it.versionFile(platform): {[]byte(markdown), 0o666}}
		if err := p.moveToSource(c, it.versionFile(platform), version, err); err != nil {
			return err
		}
	}
	others := slices.DeleteFunc(slices.Clone(p.enabled), func(name string) bool {
		_, planned := p.writes[it.versionFile(name)]
		return planned || p.exists(it.versionFile(name))
	})
	someEdited := 0 < len(others) && len(others) < len(p.enabled)
	if standard := builtinAgent(it.name); standard != "" && someEdited && !p.exists(it.sourceFile()) {
		p.write(it.sourceFile(), withKey(standard, "platforms", "["+strings.Join(others, ", ")+"]"))
		p.step("copy the built-in agent to %s, for %s", it.sourceFile(), strings.Join(others, ", "))
	}
	return nil
}

// builtinAgent returns the source of the built-in agent with that name, or "".
func builtinAgent(name string) string {
	source, _ := fs.ReadFile(spec.Builtin().FS, "agents/"+name+".md")
	return string(source)
}

// builtinManifest returns the `context` key of the built-in agent with that name, or "".
func builtinManifest(agent string) string {
	_, rest, _ := strings.Cut(builtinAgent(agent), "\ncontext: ")
	manifest, _, _ := strings.Cut(rest, "\n")
	return manifest
}
