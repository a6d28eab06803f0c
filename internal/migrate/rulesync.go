package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Rulesync names a rulesync project as an origin.
const Rulesync = "rulesync"

const rulesyncDir = ".rulesync"

// A rulesync is a rulesync project that is being read. Its sources become ours. A
// client's file or entry that repeats one of them is its output, which ours replace.
// The methods that the import from clients calls do nothing on nil.
type rulesync struct {
	*importer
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
func readRulesync(im *importer) (*rulesync, error) {
	if !im.exists(rulesyncDir) {
		return nil, exit.Errorf(exit.Usage, "there is no %s/ here", rulesyncDir)
	}
	r := &rulesync{importer: im, bodies: map[string]bool{}, servers: map[string]bool{}}
	config, file, err := r.readFile("rulesync")
	if err != nil {
		return nil, err
	}
	targets := config.Get("targets")
	if byName, ok := targets.(spec.Fields); ok {
		var names []any
		for _, member := range byName {
			names = append(names, member.Key)
		}
		targets = names
	}
	enabled := r.targets(file, targets)
	for _, p := range r.all {
		r.used[p.Name] = slices.Contains(enabled, p.Name) || enabled == nil && (targets != nil && p.Import.Rulesync != nil || p.Default)
	}
	read := func(kind spec.Kind, folder string) []*view.Item {
		target := &platforms.Target{Path: rulesyncDir + "/" + folder + "/{name}.md", ImportVerbatim: true}
		return r.reader.Items(rulesyncFormat(), kind, target)
	}
	for _, it := range slices.Concat(
		read(spec.KindRule, "rules"), read(spec.KindAgent, "subagents"), read(spec.KindCommand, "commands"),
		r.reader.Skills(rulesyncDir+"/skills"),
	) {
		if err := r.convert(it); err != nil {
			r.Skip(it.Path, Reason(err))
		}
	}
	if err := r.readSettings(); err != nil {
		return nil, err
	}
	r.listUnread([]string{rulesyncDir})
	return r, nil
}

// platform returns the platform that rulesync has a name for, or nil.
func (r *rulesync) platform(name string) *platforms.Platform {
	hasName := func(p *platforms.Platform) bool { return slices.Contains(p.Import.Rulesync, name) }
	if i := slices.IndexFunc(r.all, hasName); i >= 0 {
		return r.all[i]
	}
	return nil
}

// targets translates a list of targets. Nil is all of them.
func (r *rulesync) targets(file string, targets any) []string {
	if targets == nil || slices.Contains(document.Words(targets), "*") {
		return nil
	}
	names := []string{}
	for _, target := range document.Words(targets) {
		if p := r.platform(target); p == nil {
			r.Skip(file, "the target "+target+": there is no such platform")
		} else if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}

// convert adds one of rulesync's sources to ours.
func (r *rulesync) convert(it *view.Item) error {
	for _, file := range append([]view.File{it.File}, it.Beside...) {
		r.seen[file.Path] = true
	}
	if it.Err() != nil {
		return it.Err()
	}
	if it.Page.Get("localRoot") == true {
		return errors.New("it is personal")
	}
	c := &clientCopy{candidate: candidate{path: it.Path}, Item: it, source: r.header(it)}
	if err := r.readAssets(c); err != nil {
		return err
	}
	if err := CheckSecrets(it.Page, c.assets); err != nil {
		return err
	}
	body := trimmed(it.Page.Body)
	if c.source.Body = body; body == "" && len(it.Page.Entries) == 0 {
		return errors.New("it is empty")
	}
	if r.bodies[strings.TrimSpace(body)] = body != ""; it.Kind == spec.KindRule && body != "" {
		r.rules = append(r.rules, body)
	}
	v := c.asVersion(nil)
	if v.copies = nil; c.source.Has("platforms") {
		v.offered = document.Words(c.source.Get("platforms"))
	}
	id := identityOf(it.Kind, it.Name)
	switch isRoot := it.Page.Get("root") == true; {
	case isRoot && !slices.ContainsFunc(r.source().Rules, func(rule *spec.Rule) bool { return sameText(rule.Body.Text, body) }):
		r.texts = append(r.texts, &instruction{candidate: c.candidate, text: body, readers: v.offered})
	case isRoot:
	case r.items.existing[id] == nil:
		r.items.family(id).given = append(r.items.family(id).given, v)
	case !sameText(r.items.existing[id][0].Body.Text, body):
		return errors.New(r.items.existing[id][0].Source + " has the same name")
	}
	return nil
}

// header lifts Claude's section to the top, so that its tools limit an
// agent on every client, and makes overrides of the other sections.
func (r *rulesync) header(it *view.Item) *document.Document {
	d := &document.Document{Lead: it.Page.Lead}
	for _, e := range it.Page.Entries {
		section, isSection := e.Value.(spec.Fields)
		switch p := r.platform(e.Key); {
		case e.Key == "root" || e.Key == "localRoot" || e.Value == nil || e.Value == "":
		case e.Key == "targets":
			if names := r.targets(it.Path, e.Value); names != nil {
				d.Set("platforms", document.List(names))
			}
		case e.Key == "globs":
			if globs := document.Words(e.Value); len(globs) > 0 && !slices.Contains(globs, "**/*") && !slices.Contains(globs, "**") {
				d.Set("paths", document.List(globs))
			}
		case !isSection || e.Key == "metadata":
			d.Entries = append(d.Entries, e)
		case p == nil || it.Page.Get("root") == true || it.Kind == spec.KindSkill && !p.Import.RulesyncShared:
			r.Skip(it.Path, "its section "+e.Key+": the source has no place for it")
		default:
			readRulesyncSection(d, it.Kind, p, section)
		}
	}
	if it.Kind == spec.KindAgent && !d.Has("description") {
		d.Set("description", it.Name)
	}
	return d
}

func readRulesyncSection(d *document.Document, kind spec.Kind, p *platforms.Platform, section spec.Fields) {
	for _, field := range section {
		if globs, isList := field.Value.([]any); kind == spec.KindRule && isList && len(globs) == 0 {
			field.Value = nil
		}
		switch {
		case p.Import.RulesyncShared && field.Value != nil:
			d.Set(field.Key, field.Value)
		case !p.Import.RulesyncShared:
			d.Override(p.Name, field.Key, field.Value)
		}
	}
}

// takesOutput removes a client's file that has the text of one of rulesync's sources.
func (r *rulesync) takesOutput(c *clientCopy) bool {
	if r == nil || c.Embedded || !r.bodies[strings.TrimSpace(c.Page.Body)] && !r.bodies[strings.TrimSpace(c.source.Body)] {
		return false
	}
	// A file that someone added to a generated skill is not rulesync's.
	source := rulesyncDir + "/skills/" + c.Name + "/"
	for _, asset := range c.assets {
		theirs, _ := fsx.ReadFile(r.Tree, source+asset.Path, trellisdir.MaxAssetBytes)
		if theirs != nil && fsx.Same(fsx.Bytes(theirs), asset.Content) {
			r.Remove(path.Dir(c.Path) + "/" + asset.Path)
		}
	}
	r.use(c.owners...)
	r.removeOutput(c.Path)
	return true
}

// takesInstructions removes an instruction file that has nothing but rulesync's rules
// and its index of them. From any other, only those parts go.
func (r *rulesync) takesInstructions(file view.Text) bool {
	if r == nil || r.locked[file.Real] != nil {
		return false
	}
	slices.SortFunc(r.rules, func(a, b string) int { return len(b) - len(a) })
	whole := "\n" + trimmed(strings.ReplaceAll(file.Content, "\r\n", "\n"))
	rest := whole
	for _, rule := range r.rules {
		rest = strings.Replace(rest, "\n"+rule, "\n", 1)
	}
	if rest == whole {
		return false
	}
	rest = withoutIndex(rest)
	if rest == "" {
		r.Remove(file.Real)
		for _, root := range r.texts {
			if root.files == nil && strings.Contains(whole, root.text) {
				root.places = append(root.places, file.Real)
			}
		}
		return true
	}
	r.WriteText(file.Real, rest)
	r.Skip(file.Path, "the text that is not rulesync's; `trellis-gen import` takes it next time")
	return true
}

// withoutIndex drops rulesync's list of rules from a text, with the paragraph that introduces it.
func withoutIndex(content string) string {
	paragraphs := strings.Split(trimmed(content), "\n\n")
	i := slices.IndexFunc(paragraphs, func(paragraph string) bool { return strings.HasPrefix(paragraph, "rules[") })
	if i > 0 && strings.Contains(paragraphs[i-1], "TOON format") {
		paragraphs = slices.Delete(paragraphs, i-1, i+1)
	} else if i >= 0 {
		paragraphs = slices.Delete(paragraphs, i, i+1)
	}
	return trimmed(strings.Join(paragraphs, "\n\n"))
}

// isProgram spots the plugins and files of rules that rulesync names after itself, in the folders where ours go.
func (r *rulesync) isProgram(file string) bool {
	return r != nil && strings.HasPrefix(path.Base(file), Rulesync) && slices.ContainsFunc(r.all, func(p *platforms.Platform) bool {
		beside := func(ours string) bool { return path.Dir(ours) == path.Dir(file) && strings.Count(ours, "/") > 1 }
		return beside(p.Hooks.Entries.File) || slices.ContainsFunc(p.Permissions.Files, beside)
	})
}

// takeOtherOutputs removes the outputs in places where we would not have looked.
func (r *rulesync) takeOtherOutputs() {
	if r == nil {
		return
	}
	for _, file := range r.unseenFiles(r.clientFolders()) {
		data, _ := fsx.ReadFile(r.Tree, file.Path, trellisdir.MaxTextBytes) // one that cannot be read stays
		switch page, err := document.Parse(spec.KindRule, file.Path, data); {
		case r.isProgram(file.Path) && r.leftHooks && strings.Contains(file.Path, "hook"):
			r.Skip(file.Path, "it runs a hook that could not move; the others run twice until you delete it")
		case r.locked[file.Real] == nil && (r.isProgram(file.Path) || err == nil && r.bodies[strings.TrimSpace(page.Body)]):
			r.removeOutput(file.Path)
		default:
			delete(r.seen, file.Path)
		}
	}
}

// removeOutput also drops the file from the lists in clients' settings.
func (r *rulesync) removeOutput(file string) {
	r.Remove(file)
	for _, client := range r.clients {
		for _, settingsFile := range client.Platform.MCP.Files {
			for _, member := range r.reader.Settings(settingsFile) {
				if names, _ := member.Value.([]any); slices.Contains(names, any(file)) {
					r.claim(settingsFile, merge.Entry{Path: []string{member.Key}, Value: file, Element: true}.Claim())
				}
			}
		}
	}
}

// takeSettings claims a client's copies of the servers, rules and hooks that moved.
func (r *rulesync) takeSettings(client *view.View) {
	if r == nil {
		return
	}
	for _, server := range client.Servers {
		if r.servers[server.Name] {
			r.claim(server.File, server.Claims...)
		}
	}
	r.claimRules(client)
	for _, element := range client.Hooks {
		if handlers := element.Handlers(); handlers != nil && !slices.ContainsFunc(handlers, r.isOthersHook) {
			r.claim(element.File, element.Claims...)
		}
	}
	file := client.Platform.Hooks.Entries.File
	if group := r.reader.Settings(file).Get(Rulesync); group != nil && !r.leftHooks {
		r.claim(file, merge.Entry{Path: []string{Rulesync}, Value: group}.Claim())
	}
}

// isOthersHook reports whether a command is none of rulesync's, which respells the path of a script.
func (r *rulesync) isOthersHook(handler spec.Fields) bool {
	command := cmp.Or(handler.Get("command"), handler.Get("bash"))
	return !slices.ContainsFunc(r.settings.hooks, func(found *foundHook) bool {
		return found.element == nil && strings.HasSuffix(fmt.Sprint(command), strings.TrimPrefix(found.hooks[0].Command, "./"))
	})
}

// claim takes over entries, unless they are ours already.
func (r *rulesync) claim(file string, claims ...merge.Claim) {
	for _, claim := range claims {
		if !r.ownsEntry(r.resolved(file), claim) {
			r.Claim(file, claim)
		}
	}
}
