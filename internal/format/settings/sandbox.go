package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// AddSandboxes puts the denied and protected paths into each client's own sandbox,
// if the project asks for that. Read returns a file of the repository, or nil.
func (o *Output) AddSandboxes(project *spec.Project, enabled []*platforms.Platform, read func(path string) []byte) {
	if project.Settings.Sandbox == nil {
		return
	}
	source, paths := project.Settings.Sandbox.File, sandboxPaths(project)
	for _, p := range enabled {
		lose := func(name, format string, args ...any) {
			o.Losses = append(o.Losses, loss.Loss{
				Class: loss.Lost, Kind: "sandbox", Name: name, Source: source, Platform: p.Name, Detail: fmt.Sprintf(format, args...),
			})
		}
		sandbox := &p.Permissions.Sandbox
		if sandbox.File == "" {
			lose("paths", "a project cannot give paths to a sandbox of %s, so a script can reach them", p.Title)
			continue
		}
		if key := teamsChoice(sandbox, read(sandbox.File)); key != "" {
			lose("paths", "%s sets %s, which stays in force; remove it to get the sandbox with these paths", sandbox.File, key)
			continue
		}
		entries := sandboxEntries(sandbox, paths, lose)
		for i := range entries {
			entries[i].Source = source
		}
		o.Merges = append(o.Merges, Merge{p, sandbox.File, formatOf(sandbox.Format), entries})
	}
}

// ReplacesMode reports whether AddSandboxes chooses the client's sandbox mode, in place of the user's.
func ReplacesMode(project *spec.Project, p *platforms.Platform, read func(path string) []byte) bool {
	sandbox := &p.Permissions.Sandbox
	return project.Settings.Sandbox != nil && len(sandbox.YieldsTo) > 0 && teamsChoice(sandbox, read(sandbox.File)) == ""
}

// teamsChoice returns a key with which the team has chosen a sandbox of its own, or "".
func teamsChoice(sandbox *platforms.PathSandbox, content []byte) string {
	values, _ := merge.Decode(sandbox.File, formatOf(sandbox.Format), content) // the plan reports an error
	for _, key := range sandbox.YieldsTo {
		value := values.Get(key)
		isOurs := func(s platforms.SandboxSetting) bool {
			return s.Path[0] == key && fmt.Sprint(s.Value) == fmt.Sprint(value)
		}
		if value != nil && !slices.ContainsFunc(sandbox.Settings, isOurs) {
			return key
		}
	}
	return ""
}

// A sandboxPath is a glob that commands may not read, or else may not change.
type sandboxPath struct {
	spec.PathPattern
	hidden bool
	rule   string // as the source has it
}

// sandboxPaths lists the hidden paths first.
func sandboxPaths(project *spec.Project) []sandboxPath {
	var hidden, protected []sandboxPath
	for _, rule := range project.Settings.Permissions {
		if rule.Effect != spec.Deny || rule.Scope == "" || rule.PathTool() == "" {
			continue
		}
		choices := rule.Expanded()
		for _, choice := range choices[min(1, len(choices)-1):] { // not the braces themselves
			if rule.PathTool() == "Read" {
				hidden = append(hidden, sandboxPath{choice.Path(), true, rule.String()})
			} else {
				protected = append(protected, sandboxPath{choice.Path(), false, rule.String()})
			}
		}
	}
	for _, rule := range project.Guard.Paths {
		for _, glob := range match.ExpandBraces(match.RootedGlob(rule.Glob.Text)) {
			protected = append(protected, sandboxPath{spec.PathPattern{Base: spec.FromProject, Glob: glob}, false, rule.Glob.Text})
		}
	}
	return append(hidden, protected...)
}

func sandboxEntries(sandbox *platforms.PathSandbox, paths []sandboxPath, lose func(string, string, ...any)) []merge.Entry {
	var entries []merge.Entry
	for _, setting := range sandbox.Settings {
		entries = append(entries, merge.Entry{Path: setting.Path, Value: setting.Value, Default: setting.Default})
	}
	var hidden match.PathGlobs
	for _, path := range paths {
		places, start := sandbox.Project, ""
		if path.Base != spec.FromProject {
			places, start = sandbox.Outside, strings.Replace(string(path.Base), "//", "/", 1)
		}
		name := strings.TrimSuffix(path.Glob, "/**")
		atRoot := strings.TrimPrefix(name, "**/")
		switch {
		case strings.HasPrefix(name, ".."):
			lose(path.rule, "a sandbox takes no path above the project, so a script can reach it")
		case path.hidden:
			hidden = append(hidden, match.PermissionGlob(start+name))
			if hasWildcard(name) { // a glob matches only files, and the name may be a folder's
				entries = append(entries, pathEntries(places.Hide, start+name+"/**")...)
			}
			entries = append(entries, pathEntries(places.Hide, start+name)...)
		case hasWildcard(atRoot):
			lose(path.rule, "a sandbox cannot keep a path with a wildcard from being changed, so a script can change it")
		case !hidden.Match(start + atRoot): // or this entry could make it readable again
			entries = append(entries, pathEntries(places.Protect, start+atRoot)...)
		}
	}
	return entries
}

func hasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?[") }

// pathEntries fills in a setting for one path, if the platform has the setting.
func pathEntries(setting platforms.SandboxSetting, path string) []merge.Entry {
	if setting.Path == nil {
		return nil
	}
	if value, _ := setting.Value.(string); strings.Contains(value, "{path}") {
		return []merge.Entry{{Path: setting.Path, Value: strings.ReplaceAll(value, "{path}", path), Element: true}}
	}
	keys := slices.Clone(setting.Path)
	keys[len(keys)-1] = strings.ReplaceAll(keys[len(keys)-1], "{path}", path)
	return []merge.Entry{{Path: keys, Value: setting.Value}}
}
