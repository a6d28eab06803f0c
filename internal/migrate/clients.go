package migrate

import (
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/scaffold"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// Options narrow an import. The zero value takes all that the clients in use have.
type Options struct {
	// From names the platforms whose files are read.
	From []string
	// Rulesync reads a rulesync project first, and knows its outputs for copies.
	Rulesync bool
	// Paths limits the import to these files or folders, from the project root.
	Paths []string
}

// An importer brings clients' own files into a Migration, in three steps. It
// gathers candidates from the clients' views. It drafts a source of them. And it
// proves the draft: whatever would not come out the same is adjusted or left, and
// the next draft is tried.
type importer struct {
	*Migration
	*scope
	all    []*platforms.Platform
	reader *view.Reader
	// clients are those whose files are read, the one with the source's own format first.
	clients []*view.View
	// used has the platforms that the config must list.
	used map[string]bool

	items    items
	texts    []*instruction
	settings foundSettings
	rulesync *rulesync // nil unless a rulesync project is read

	// below is what the sub-folders hold, and folders are the root and those to import from.
	below   *subFolders
	folders []*folder
	// drafted has the candidate behind each Markdown file of the current draft.
	drafted map[string]*candidate
	// heldBytes counts the assets that are in memory.
	heldBytes atomic.Int64
}

// A candidate is something of the team's that may go into the source.
type candidate struct {
	// path is the file that it is in, and what names it there, if the file has several.
	path, what string
	// without lists the platforms that must not get it.
	without []string
	// withheldIn is the trial that last added to those.
	withheldIn *trial
	left       bool
}

// Plan works out the import from clients into the folder root. It writes nothing.
func Plan(root string, options Options) (*Migration, error) {
	m, err := New(root)
	if err == nil {
		err = m.AddClients(options)
	}
	return m, err
}

// AddClients adds what the team wrote for its clients. It changes none of that,
// and lists as skipped whatever it could not take unchanged.
func (m *Migration) AddClients(options Options) error {
	im, err := newImporter(m, options)
	if err != nil {
		return err
	}
	im.gather()
	if err := im.prove(); err != nil {
		return err
	}
	im.listLeftovers()
	return nil
}

// Detect lists what `import --from` would find files of in the folder root.
func Detect(root string) (origins []string) {
	m, err := New(root)
	if err != nil {
		return nil // generating says what is wrong
	}
	if m.exists(rulesyncDir) {
		return []string{Rulesync}
	}
	im, err := newImporter(m, Options{})
	if err != nil {
		return nil
	}
	clear(im.used)
	im.gather()
	return slices.Sorted(maps.Keys(im.used))
}

func newImporter(m *Migration, options Options) (*importer, error) {
	// A rulesync project's source says more than its outputs do, so read that.
	options.Rulesync = options.Rulesync || m.Project == nil && options.From == nil && options.Paths == nil && m.exists(rulesyncDir)
	within, err := newScope(m, options)
	if err != nil {
		return nil, err
	}
	all, problems := platforms.Open(m.Tree).Every()
	if problems.HasErrors() {
		return nil, problems
	}
	im := &importer{Migration: m, scope: within, all: all, reader: view.NewReader(m.Tree, all), used: map[string]bool{}}
	im.items, im.settings = newItems(im.source()), newFoundSettings(im.source())
	if options.Rulesync {
		if im.rulesync, err = readRulesync(im); err != nil {
			return nil, err
		}
	}
	im.below = im.findFolders(false)
	im.chooseClients(options.From)
	im.openFolders()
	return im, nil
}

// source returns the project's source as it is now, which may be empty.
func (m *Migration) source() *spec.Project {
	if m.Project == nil {
		return &spec.Project{}
	}
	return m.Project.Source
}

func (im *importer) isEnabled(name string) bool {
	return im.Project != nil && slices.ContainsFunc(im.Project.Platforms, func(p *platforms.Platform) bool { return p.Name == name })
}

// chooseClients takes the clients that the team shows signs of. A default client
// joins them if it has a file, such as AGENTS.md, that none of those reads.
func (im *importer) chooseClients(from []string) {
	var presumed []*platforms.Platform
	for _, p := range im.all {
		detected := p.DetectedIn(im.Tree) || im.detectedBelow(p) || p.Import.MCP != nil && im.exists(p.Import.MCP.Files[0])
		switch {
		case from != nil && !slices.Contains(from, p.Name):
		case from != nil || detected || im.isEnabled(p.Name) || im.used[p.Name]:
			im.clients = append(im.clients, im.reader.Of(p))
			im.used[p.Name] = im.used[p.Name] || im.Project == nil
		case p.Default:
			presumed = append(presumed, p)
		}
	}
	for _, p := range presumed {
		read := map[string]bool{}
		for _, client := range im.clients {
			for _, file := range im.filesOf(client, true) {
				read[file] = true
			}
		}
		client := im.reader.Of(p)
		if slices.ContainsFunc(im.filesOf(client, false), func(file string) bool { return !read[file] }) {
			im.clients = append(im.clients, client)
		}
	}
	if i := slices.IndexFunc(im.clients, func(v *view.View) bool { return v.Platform.Agent.ImportVerbatim }); i > 0 {
		first := im.clients[i]
		im.clients = slices.Insert(slices.Delete(im.clients, i, i+1), 0, first)
	}
}

// detectedBelow reports whether a sub-folder has a path that only the client's users would make.
func (im *importer) detectedBelow(p *platforms.Platform) bool {
	return slices.ContainsFunc(p.Detect, func(sign string) bool {
		return slices.ContainsFunc(im.below.paths, func(dir string) bool {
			return im.exists(dir+"/"+sign) && !im.isIgnored(dir+"/"+sign)
		})
	})
}

// filesOf lists a client's files in all folders, given its view of the root.
func (im *importer) filesOf(root *view.View, withFallback bool) []string {
	files := filesOf(root, withFallback)
	for _, v := range im.viewsOf(im.reader, root) {
		files = append(files, slices.DeleteFunc(filesOf(v, withFallback), im.isIgnored)...)
	}
	return files
}

// filesOf lists the files of a view, with or without a fallback that it reads.
func filesOf(v *view.View, withFallback bool) (files []string) {
	for _, text := range v.Instructions {
		if withFallback || !v.FallsBack {
			files = append(files, text.Real)
		}
	}
	for _, it := range slices.Concat(v.Items, v.Hidden) {
		files = append(files, it.Real)
	}
	for _, server := range v.Servers {
		files = append(files, server.File)
	}
	return files
}

// use makes sure that one of a file's readers is enabled, or generating would remove the file.
func (im *importer) use(readers ...string) {
	if !slices.ContainsFunc(readers, func(name string) bool { return im.used[name] || im.isEnabled(name) }) {
		im.used[readers[0]] = true
	}
}

func (im *importer) gather() {
	if len(im.folders) > 1 {
		im.items.sharedNames = im.sharedSkillNames()
	}
	for _, f := range im.folders {
		im.skipUnreadable(f)
		im.gatherInstructions(f)
		im.gatherItems(f)
	}
	im.rulesync.takeOtherOutputs()
	im.gatherSettings()
}

func (im *importer) skipUnreadable(f *folder) {
	for _, client := range f.clients {
		for _, unreadable := range client.Unreadable {
			if im.includes(unreadable.Path) && im.locked[im.resolved(unreadable.Path)] == nil {
				im.seen[unreadable.Path] = true
				im.Skip(unreadable.Path, Reason(unreadable.Err))
			}
		}
	}
}

// leave keeps a candidate out of the source.
func (im *importer) leave(c *candidate, why string) {
	if !c.left {
		c.left = true
		im.Skip(c.path, c.what+why)
	}
}

// audience lists the platforms that pass a test, and is nil if all do.
func (im *importer) audience(gets func(name string) bool) []string {
	names := []string{}
	for _, p := range im.all {
		if gets(p.Name) {
			names = append(names, p.Name)
		}
	}
	if len(names) == len(im.all) {
		return nil
	}
	return names
}

// draft writes the source that the candidates make as they stand.
func (im *importer) draft() error {
	im.drafted = map[string]*candidate{}
	im.draftItems()
	im.draftInstructions()
	if err := im.draftSettings(); err != nil {
		return err
	}
	// A team whose files all stay its own still gets a project, to which it can add.
	startsProject := im.Project == nil && im.paths == nil && im.clients != nil && im.Skipped != nil
	if len(im.writes)+len(im.takeover.Adopt)+len(im.takeover.Claims) == 0 && !startsProject {
		return nil
	}
	if startsProject && !slices.Contains(slices.Collect(maps.Values(im.used)), true) {
		im.used[im.clients[0].Platform.Name] = true
	}
	return im.draftConfig()
}

const warnIfMissing = `
# On a machine without trellis-gen the clients work as they did before, and say what is not enforced.
# Delete this once everyone has it, and permission rules block there too.
runtime:
  if_missing: warn
`

func (im *importer) draftConfig() error {
	im.Enabled = nil
	for _, p := range im.all {
		if im.used[p.Name] && !im.isEnabled(p.Name) {
			im.Enabled = append(im.Enabled, p.Name)
		}
	}
	if im.Project == nil {
		im.WriteText(trellisdir.Config, scaffold.ConfigText(scaffold.InitOptions{Platforms: im.Enabled})+warnIfMissing)
		return nil
	}
	data, err := im.ReadSource(trellisdir.Config)
	// A project that has rules already has chosen what they do without the program.
	firstRules := im.Imported[kindRule] > 0 && len(im.source().Settings.Permissions) == 0
	if err == nil && (im.Enabled != nil || firstRules) {
		var config string
		config, err = configured(data, im.Enabled, firstRules)
		im.WriteText(trellisdir.Config, config)
	}
	return err
}

// configured returns a config with more platforms and, unless it has a `runtime`, with warnings in place of blocks.
func configured(config []byte, enabled []string, warn bool) (string, error) {
	source, _ := text.Decode(config) // the project has loaded
	root, problems := schemas.Parse(trellisdir.Config, source)
	if root == nil {
		return "", errors.Join(problems.Err(), errors.New(trellisdir.Config+" is empty"))
	}
	d := document.Split(source, 1, root)
	all := append(document.Words(d.Get("platforms")), enabled...)
	if root.Style&yaml.FlowStyle != 0 { // a config in braces is written anew
		d.Set("platforms", document.List(all))
		source = d.Header()
	} else if enabled != nil {
		source = yamledit.AddToList(source, root, "platforms", enabled, all)
	}
	if warn && !d.Has("runtime") {
		source = trimmed(source) + warnIfMissing
	}
	return source, nil
}
