package migrate

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An Effect is what an import changes for one client.
type Effect struct {
	Platform string `json:"platform"`
	// Gains counts, by kind, what the client loads that it did not before.
	Gains map[string]int `json:"gains"`
	// AlwaysOnBefore and AlwaysOnAfter count the bytes that it sends with every request.
	AlwaysOnBefore int `json:"alwaysOnBefore"`
	AlwaysOnAfter  int `json:"alwaysOnAfter"`
	// NeedsProgram names what works there only with trellis-gen installed.
	NeedsProgram []string `json:"needsProgram"`
}

// compareViews checks that each client would still load all that it loads now.
// The team's files are unchanged by now, so only a new file can take something away, by hiding it.
func (t *trial) compareViews() {
	changes := map[string]*fsx.Planned{}
	for _, change := range t.plan.Changes {
		if changes[change.Path] = nil; change.Action != generators.Remove {
			changes[change.Path] = &fsx.Planned{Content: change.After, Mode: 0o666}
		}
	}
	for _, next := range t.texts {
		for _, file := range next.files {
			if !next.left {
				changes[file.Real] = t.instructionsAfter(file.Real)
			}
		}
	}
	var befores []*view.View
	for _, p := range t.planned.Platforms {
		if i := slices.IndexFunc(t.clients, func(client *view.View) bool { return client.Platform.Name == p.Name }); i >= 0 {
			befores = append(befores, t.clients[i])
		} else {
			befores = append(befores, t.reader.Of(p))
		}
	}
	reader := t.reader.After(changes)
	t.Clients = nil
	for i, p := range t.planned.Platforms {
		before, after := befores[i], reader.Of(p)
		t.keepItems(before, after, changes)
		t.keepInstructions(before, after)
		t.keepServers(before, after)
		t.keepDormant(before, after)
		effect := t.effect(before, after)
		t.compareFolders(reader, before, after, changes, &effect)
		t.Clients = append(t.Clients, effect)
	}
}

// instructionsAfter returns an instruction file as the import leaves it. The plan
// is made from the disk, where the team's text still stands outside our block.
func (t *trial) instructionsAfter(file string) *fsx.Planned {
	content, _ := fsx.ReadAll(t.writes[file].Content) // it is in memory
	for _, ours := range t.planned.Output.Blocks {
		if ours.Path == file && t.locked[file] != nil {
			at, _ := block.Find(file, content) // a file with a broken block has been left
			content = block.Put(content, at, ours.Text())
		}
	}
	return &fsx.Planned{Content: fsx.Bytes(content), Mode: 0o666}
}

// keepItems withholds a new file that would take the name of an item of the team's.
func (t *trial) keepItems(before, after *view.View, changes map[string]*fsx.Planned) {
	loaded := map[string]bool{}
	for _, it := range before.Items {
		loaded[it.Real] = true
	}
	for _, hidden := range after.Hidden {
		if _, changed := changes[hidden.Real]; !loaded[hidden.Real] || changed {
			continue
		}
		winner := after.Item(hidden.Kind, hidden.Name)
		if winner == nil {
			winner = after.Item(spec.KindSkill, hidden.Name)
		}
		if winner == nil || loaded[winner.Real] {
			continue
		}
		// A client may get its own copy of an item that it has read in another's folder.
		source := t.sourceOf(winner.Path)
		v := t.items.versions[source]
		if v == nil || !slices.ContainsFunc(v.copies, func(c *clientCopy) bool { return c.Real == hidden.Real }) {
			t.withhold(t.candidateOf(source), []string{after.Platform.Name}, "it would hide "+hidden.Path+" from "+after.Platform.Title)
		}
	}
}

func (t *trial) sourceOf(output string) string {
	files := t.planned.Output.Files
	if i := slices.IndexFunc(files, func(file *generators.File) bool { return file.Path == output }); i >= 0 {
		return files[i].Source
	}
	return ""
}

// keepInstructions withholds what would create a file that hides a client's fallback,
// unless the client gets all of that text anyway and no sub-folder that we pass over has such a file.
func (t *trial) keepInstructions(before, after *view.View) {
	if !before.FallsBack || after.FallsBack {
		return
	}
	fallback := before.Platform.Instructions.Fallback
	isUnchecked := func(file string) bool {
		return file != fallback && path.Base(file) == fallback && !slices.Contains(t.below.paths, path.Dir(file))
	}
	if t.losesText(before, after) || slices.ContainsFunc(t.nestedFiles(), isUnchecked) {
		t.keepFallback("", before)
	}
}

// losesText reports whether a client would no longer get the text of one of the team's instruction files.
func (t *trial) losesText(before, after *view.View) bool {
	var loaded strings.Builder
	for _, file := range after.Instructions {
		loaded.WriteString(file.Content)
	}
	for _, it := range after.Items {
		if it.IsAlwaysOn() {
			loaded.WriteString(it.Page.Body)
		}
	}
	return slices.ContainsFunc(before.Instructions, func(file view.Text) bool {
		content := strings.TrimSpace(strings.ReplaceAll(file.Content, "\r", ""))
		return t.locked[file.Real] == nil && !strings.Contains(loaded.String(), content)
	})
}

// keepFallback withholds what would create a client's own file in a folder, given its view of that folder.
func (t *trial) keepFallback(folder string, v *view.View) {
	own := v.Platform.Instructions
	for _, file := range []string{own.File, own.Private} {
		t.avoidBlock(folder, file, "it would need "+file+", which hides "+own.Fallback+" from "+v.Platform.Title)
	}
}

// avoidBlock withholds what would be written in a folder's instruction file, or be pointed to from it.
func (t *trial) avoidBlock(folder, file, why string) {
	var writers []string
	for _, p := range t.planned.Platforms {
		if folder != "" {
			p = p.In(folder)
		}
		if file != "" && (p.Instructions.File == file || p.Instructions.Private == file) {
			writers = append(writers, p.Name)
		}
	}
	for _, placed := range t.planned.Output.Placements {
		elsewhere := func(name string) bool { return !slices.Contains(writers, name) }
		concerned := slices.DeleteFunc(slices.Clone(placed.Platforms), elsewhere)
		pointed := folder == "" && strings.HasPrefix(placed.Path, prompt.PointedRulesDir+"/")
		if len(concerned) > 0 && (placed.Path == file || pointed) {
			t.withhold(t.candidateOf(placed.Item.Source), concerned, why)
		}
	}
}

// keepServers withholds new servers from a file that would hide the client's own.
func (t *trial) keepServers(before, after *view.View) {
	mcp := before.Platform.MCP
	if !mcp.FirstOnly || t.exists(mcp.Files[0]) || !slices.ContainsFunc(mcp.Files, t.exists) {
		return
	}
	for _, m := range t.planned.Output.Merges {
		if m.Path == mcp.Files[0] && len(after.Servers) > 0 {
			writers := slices.DeleteFunc(slices.Clone(m.Platforms), func(name string) bool { return name == before.Platform.Name })
			why := m.Path + " would hide the servers of " + after.Platform.Title
			t.avoidSettings(&generators.Merge{Platforms: writers, Entries: m.Entries}, why)
		}
	}
}

// keepDormant leaves the new rules if the setting that they need would switch on a file of the
// team's. That file may allow what the client has asked about so far.
func (t *trial) keepDormant(before, after *view.View) {
	for _, file := range before.Dormant {
		if after.Dormant == nil && t.locked[t.resolved(file)] == nil && !t.rulesync.isProgram(file) {
			for _, rule := range t.settings.rules {
				t.leave(&rule.candidate, "it needs a setting that would make "+after.Platform.Title+" load "+file+" too")
			}
		}
	}
}

func (t *trial) effect(before, after *view.View) Effect {
	p := after.Platform
	e := Effect{
		Platform: p.Name, Gains: map[string]int{}, AlwaysOnBefore: before.AlwaysOn(), AlwaysOnAfter: after.AlwaysOn(),
		NeedsProgram: []string{},
	}
	had := map[identity]bool{}
	for _, it := range before.Items {
		had[identityOf(it.Kind, it.Name)] = true
	}
	for _, it := range after.Items {
		if id := identityOf(it.Kind, it.Name); !had[id] {
			had[id] = true
			e.Gains[string(it.Kind)]++
		}
	}
	e.Gains[string(spec.KindInstructions)] = len(after.Instructions) - len(before.Instructions)
	e.Gains[kindServer] = countServers(after) - countServers(before)
	hadRule := map[spec.Tool]bool{}
	for _, own := range before.Rules {
		hadRule[own.Identity()] = true
	}
	for _, rule := range t.settings.rules {
		if !rule.left && !hadRule[rule.Identity()] {
			e.Gains[kindRule]++
		}
	}
	if before.HidesDescriptions && !after.HidesDescriptions {
		e.Gains[kindDescription] = len(after.SkillDescriptions())
	}
	e.Gains[kindHook] = t.addNeeds(&e, p)
	maps.DeleteFunc(e.Gains, func(_ string, count int) bool { return count <= 0 })
	return e
}

func countServers(v *view.View) int {
	var names []string
	for _, server := range v.Servers {
		names = text.AppendNew(names, server.Name)
	}
	return len(names)
}

// addNeeds names what calls this program on a platform, and counts the new hooks among that.
func (t *trial) addNeeds(e *Effect, p *platforms.Platform) (newHooks int) {
	hooks := 0
	for _, entry := range t.planned.Output.HookEntries[p.Name] {
		for _, command := range entry.Commands {
			if hooks++; !slices.ContainsFunc(t.source().Hooks, func(h spec.Hook) bool { return h.Command == command }) {
				newHooks++
			}
		}
		if len(entry.Commands) == 0 && entry.Event == spec.PreToolUse {
			e.NeedsProgram = text.AppendNew(e.NeedsProgram, "the check of rules and limits")
		} else if len(entry.Commands) == 0 && t.source().Config.Builtin {
			e.NeedsProgram = text.AppendNew(e.NeedsProgram, "the workflow")
		}
	}
	if t.planned.Output.Imports[p.Name] != nil {
		e.NeedsProgram = append(e.NeedsProgram, "sending imported files")
	}
	if t.planned.Output.SendsScoped(p.Name) {
		e.NeedsProgram = append(e.NeedsProgram, "sending scoped rules")
	}
	if hooks > 0 {
		e.NeedsProgram = append(e.NeedsProgram, text.Count(hooks, kindHook))
	}
	for _, lost := range t.planned.Output.Losses {
		if lost.Platform == p.Name && lost.Kind == "mcp" && lost.Class == generators.Changed { // it starts through our launcher
			e.NeedsProgram = text.AppendNew(e.NeedsProgram, "the MCP server "+lost.Name)
		}
	}
	return newHooks
}
