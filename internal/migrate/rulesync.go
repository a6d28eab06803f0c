package migrate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Rulesync names a rulesync project as an origin.
const Rulesync = "rulesync"

const rulesyncDir = ".rulesync"

// rulesyncOutputs is what lets us tell rulesync's outputs from the team's files.
type rulesyncOutputs struct {
	// bodies has the text of each of its sources.
	bodies  map[string]bool
	rules   []string
	servers map[string]bool
	// permissions has the rules that moved, as rulesync's source spells them.
	permissions []rulesyncPermission
	// leftHooks is true if some hook stays behind, and may need rulesync's plugins.
	leftHooks bool
}

// readRulesync converts .rulesync/, which it leaves as it is.
func (m *migrator) readRulesync() error {
	if !m.exists(rulesyncDir) {
		return exit.Errorf(exit.Usage, "there is no %s/ here", rulesyncDir)
	}
	m.rulesync = rulesyncOutputs{bodies: map[string]bool{}, servers: map[string]bool{}}
	config, file, err := m.rulesyncFile("rulesync")
	if err != nil {
		return err
	}
	targets := config.Get("targets")
	if byName, ok := targets.(spec.Fields); ok {
		var names []any
		for _, member := range byName {
			names = append(names, member.Key)
		}
		targets = names
	}
	enabled := m.rulesyncTargets(file, targets)
	for _, p := range m.all {
		if slices.Contains(enabled, p.Name) || enabled == nil && (targets != nil && p.Import.Rulesync != nil || p.Default) {
			m.use(p)
		}
	}
	m.readRulesyncItems(spec.KindRule, rulesyncDir+"/rules")
	m.readRulesyncItems(spec.KindAgent, rulesyncDir+"/subagents")
	m.readRulesyncItems(spec.KindCommand, rulesyncDir+"/commands")
	for _, f := range m.findSkills(platforms.Plain(), rulesyncDir+"/skills") {
		m.convertRulesync(f)
	}
	if err := m.readRulesyncSettings(); err != nil {
		return err
	}
	m.listUnread(rulesyncDir, slices.DeleteFunc(m.filesIn(rulesyncDir), func(file string) bool { return m.seen[file] }))
	return nil
}

func (m *migrator) readRulesyncItems(kind spec.Kind, folder string) {
	for _, file := range m.filesIn(folder) {
		place, ok := strings.CutSuffix(file[len(folder)+1:], ".md")
		if ok && !strings.Contains("/"+place, "/.") && !spec.IsDocumentation(path.Base(place)) {
			m.seen[file] = true
			for _, f := range m.appendRead(nil, &clientFile{platform: platforms.Plain(), kind: kind, path: file, place: place}) {
				m.convertRulesync(f)
			}
		}
	}
}

// rulesyncPlatform returns the platform that rulesync has a name for, or nil.
func (m *migrator) rulesyncPlatform(name string) *platforms.Platform {
	hasName := func(p *platforms.Platform) bool { return slices.Contains(p.Import.Rulesync, name) }
	if i := slices.IndexFunc(m.all, hasName); i >= 0 {
		return m.all[i]
	}
	return nil
}

// rulesyncTargets translates a list of targets. Nil is all of them.
func (m *migrator) rulesyncTargets(file string, targets any) []string {
	if targets == nil || slices.Contains(words(targets), "*") {
		return nil
	}
	names := []string{}
	for _, target := range words(targets) {
		if p := m.rulesyncPlatform(target); p == nil {
			m.skip(file, "the target "+target+": there is no such platform")
		} else if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}

// convertRulesync adds one of rulesync's sources to ours.
func (m *migrator) convertRulesync(f *clientFile) {
	if f.page.get("localRoot") == true {
		m.skip(f.path, "it is personal")
		return
	}
	it := &item{kind: f.kind, file: sourceFile(f.kind, f.place), doc: m.rulesyncHeader(f), assets: f.assets, origin: f.path}
	it.doc.body = trimmed(f.page.body)
	if err := it.check(); err != nil {
		m.skipFor(f.path, err)
		return
	}
	if m.rulesync.bodies[strings.TrimSpace(it.doc.body)] = true; f.kind == spec.KindRule {
		m.rulesync.rules = append(m.rulesync.rules, it.doc.body)
	}
	if f.page.get("root") == true {
		m.saveInstruction(it.doc.body, it.model().Platforms, spec.Slug(spec.KindSkill, f.place))
		m.hasInstructions = true
		return
	}
	family := m.family(identity{it.kind, it.name()})
	clashes := func(other *item) bool { return other.doc == nil || other.model().Clashes(it.model()) }
	switch i := slices.IndexFunc(family.members, clashes); {
	case i < 0:
		family.members = append(family.members, it)
	case family.members[i].doc == nil || !sameText(family.members[i].doc.body, it.doc.body):
		m.skip(f.path, family.members[i].origin+" has the same name")
	}
}

// rulesyncHeader lifts Claude's section to the top, so that its tools limit an
// agent on every client, and makes overrides of the other sections.
func (m *migrator) rulesyncHeader(f *clientFile) *document {
	d := &document{lead: f.page.lead}
	for _, e := range f.page.entries {
		section, isSection := e.value.(spec.Fields)
		switch p := m.rulesyncPlatform(e.key); {
		case e.key == "root" || e.key == "localRoot" || isEmpty(e.value):
		case e.key == "targets":
			if names := m.rulesyncTargets(f.path, e.value); names != nil {
				d.set("platforms", list(names))
			}
		case e.key == "globs":
			if globs := words(e.value); len(globs) > 0 && !slices.Contains(globs, "**/*") && !slices.Contains(globs, "**") {
				d.set("paths", list(globs))
			}
		case !isSection || e.key == "metadata":
			d.entries = append(d.entries, e)
		case p == nil || f.page.get("root") == true || f.kind == spec.KindSkill && !p.Import.RulesyncShared:
			m.skip(f.path, "its section "+e.key+": the source has no place for it")
		default:
			readRulesyncSection(d, f.kind, p, section)
		}
	}
	if f.kind == spec.KindAgent && !d.has("description") {
		d.set("description", cmp.Or(d.text("name"), path.Base(f.place)))
	}
	return d
}

func readRulesyncSection(d *document, kind spec.Kind, p *platforms.Platform, section spec.Fields) {
	for _, field := range section {
		if globs, isList := field.Value.([]any); kind == spec.KindRule && isList && len(globs) == 0 {
			field.Value = nil
		}
		switch {
		case p.Import.RulesyncShared && field.Value != nil:
			d.set(field.Key, field.Value)
		case !p.Import.RulesyncShared:
			d.override(p.Name, field.Key, field.Value)
		}
	}
}

// isRulesyncOutput takes over a client's file that has the text of one of
// rulesync's sources. Any other is the team's own.
func (m *migrator) isRulesyncOutput(f *clientFile) bool {
	if !m.rulesync.bodies[strings.TrimSpace(f.page.body)] && !m.rulesync.bodies[strings.TrimSpace(f.canonical().body)] {
		return false
	}
	m.use(f.platform)
	m.adopt(f.realPaths...)
	m.forgetMentions(f.path)
	return true
}

// isRulesyncProgram spots the plugins and files of rules that rulesync names
// after itself.
func (m *migrator) isRulesyncProgram(file string) bool {
	return m.options.Rulesync && strings.HasPrefix(path.Base(file), Rulesync)
}

// claimRulesyncHooks takes the hooks that a client's file groups under rulesync's name.
func (m *migrator) claimRulesyncHooks(file string) {
	if group := m.settingsIn(file).Get(Rulesync); group != nil && m.options.Rulesync && !m.rulesync.leftHooks {
		m.addClaims(file, claimOf(merge.Entry{Path: []string{Rulesync}, Value: group}))
	}
}

// takeRulesyncFile takes over an output in a place where we would not have looked.
func (m *migrator) takeRulesyncFile(file string) bool {
	if !m.options.Rulesync {
		return false
	}
	data, _ := fsx.ReadFile(m.tree, file, trellisdir.MaxTextBytes) // one that cannot be read stays
	page, err := parseMarkdown(spec.KindRule, file, data)
	isProgram := m.isRulesyncProgram(file)
	if isProgram && m.rulesync.leftHooks && strings.Contains(file, "hook") {
		m.skip(file, "it runs a hook that could not move; the others run twice until you delete it")
		return true
	}
	if !isProgram && (err != nil || page.body == "" || !m.rulesync.bodies[strings.TrimSpace(page.body)]) {
		return false
	}
	m.adopt(m.resolved(file))
	m.forgetMentions(file)
	return true
}

// forgetMentions drops a file from the lists in clients' settings.
func (m *migrator) forgetMentions(file string) {
	for _, p := range m.clients {
		for _, settingsFile := range p.MCP.Files {
			m.claimMentions(settingsFile, file)
		}
	}
}

func (m *migrator) claimMentions(settingsFile, file string) {
	for _, member := range m.settingsIn(settingsFile) {
		if names, _ := member.Value.([]any); slices.Contains(names, any(file)) {
			m.addClaims(settingsFile, claimOf(merge.Entry{Path: []string{member.Key}, Value: file, Element: true}))
		}
	}
}

// withoutRulesync leaves the team's own text of an instruction file that
// rulesync wrote: neither its rules nor its index of them.
func (m *migrator) withoutRulesync(text string) string {
	if !m.options.Rulesync {
		return text
	}
	slices.SortFunc(m.rulesync.rules, func(a, b string) int { return len(b) - len(a) })
	text = "\n" + text
	for _, rule := range m.rulesync.rules {
		text = strings.Replace(text, "\n"+rule, "\n", 1)
	}
	return trimmed(strings.Join(slices.DeleteFunc(strings.Split(text, "\n\n"), func(paragraph string) bool {
		return strings.HasPrefix(strings.TrimSpace(paragraph), "rules[") || strings.Contains(paragraph, "TOON format")
	}), "\n\n"))
}
