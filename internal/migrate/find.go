package migrate

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

const skillFile = "SKILL.md"

func targetOf(p *platforms.Platform, kind spec.Kind) *platforms.Target {
	return map[spec.Kind]*platforms.Target{spec.KindAgent: &p.Agent, spec.KindCommand: &p.Command, spec.KindRule: &p.Rule}[kind]
}

// findItems reads a client's agents, commands, rules and skills.
func (m *migrator) findItems(p *platforms.Platform) (found []*clientFile) {
	for _, kind := range []spec.Kind{spec.KindAgent, spec.KindCommand, spec.KindRule} {
		target, patterns := targetOf(p, kind), p.Import.Paths[string(kind)]
		if target.Path != "" && target.As == "" {
			patterns = slices.Concat([]string{target.Path}, patterns)
		}
		for _, pattern := range patterns {
			folder := (&platforms.Target{Path: pattern}).Folder()
			_, suffix, _ := strings.Cut(pattern, "}")
			for _, file := range m.filesIn(folder) {
				place, fits := strings.CutSuffix(file[len(folder)+1:], suffix)
				if fits && !isHidden(place) && !spec.IsDocumentation(path.Base(place)) && m.claimFile(file, true) {
					found = m.appendRead(found, &clientFile{platform: p, kind: kind, target: target, path: file, place: place})
				}
			}
		}
	}
	found = append(found, m.findEmbedded(p, spec.KindAgent)...)
	found = append(found, m.findEmbedded(p, spec.KindCommand)...)
	// A client's own folder comes last among its Folders, and should win over shared ones.
	for _, folder := range slices.Backward(slices.Concat(p.Import.Paths[string(spec.KindSkill)], p.Skill.Folders)) {
		found = append(found, m.findSkills(p, folder)...)
	}
	return found
}

func isHidden(place string) bool {
	return strings.Contains("/"+place, "/.") || strings.HasSuffix(place, ".local")
}

func (m *migrator) appendRead(found []*clientFile, f *clientFile) []*clientFile {
	data, err := fsx.ReadFile(m.tree, f.path, trellisdir.MaxTextBytes)
	if err == nil {
		f.page, err = parseNative(f.kind, f.target, f.path, data)
	}
	switch {
	case err != nil:
		m.skipFor(f.path, err)
	case f.path == f.platform.Instructions.Bridge && len(strings.Fields(f.page.body)) == 1:
		m.adopt(f.path)
	case f.kind == spec.KindAgent && len(f.page.entries) == 0:
		m.skip(f.path, "an agent needs a header")
	case f.kind == spec.KindAgent && f.target != nil && f.page.body == "" && !f.page.has("description"):
		m.skip(f.path, "it has neither a prompt nor a description")
	case f.isSwitchedOff():
		m.skip(f.path, "it is switched off")
	default:
		f.realPaths = append(f.realPaths, m.resolved(f.path))
		f.restoreKind()
		return append(found, f)
	}
	return found
}

// findSkills reads each skill's folder whole, or not at all.
func (m *migrator) findSkills(p *platforms.Platform, folder string) (found []*clientFile) {
	files := m.filesIn(folder)
	isSkill := map[string]bool{}
	for _, file := range files {
		if dir := path.Dir(file); strings.EqualFold(path.Base(file), skillFile) && dir != folder {
			isSkill[dir] = true
		}
	}
	for len(files) > 0 {
		dir := outermost(files[0], isSkill)
		end := 1
		for dir != "" && end < len(files) && strings.HasPrefix(files[end], dir+"/") {
			end++
		}
		if dir != "" && !isHidden(dir[len(folder)+1:]) {
			found = m.appendSkill(found, p, dir, files[:end])
		}
		files = files[end:]
	}
	return found
}

func outermost(file string, isSkill map[string]bool) (outer string) {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if isSkill[dir] {
			outer = dir
		}
	}
	return outer
}

func (m *migrator) appendSkill(found []*clientFile, p *platforms.Platform, dir string, files []string) []*clientFile {
	main := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(file, dir+"/"+skillFile) })
	if !m.claimFile(files[main], false) {
		return found
	}
	f := &clientFile{platform: p, kind: spec.KindSkill, path: files[main], place: path.Base(dir)}
	for _, file := range files {
		if m.seen[file] = true; file == f.path {
			continue
		}
		if m.isPersonal(file) {
			continue
		}
		asset, err := m.readAsset(file)
		if err != nil {
			m.skip(f.path, "its file "+file[len(dir)+1:]+" cannot be read: "+reason(err))
			return found
		}
		asset.Path = file[len(dir)+1:]
		f.assets = append(f.assets, asset)
		// A link to a file elsewhere in the repository takes nothing away from there.
		if target := m.resolved(file); strings.HasPrefix(target, m.resolved(dir)+"/") {
			f.realPaths = append(f.realPaths, target)
		}
	}
	return m.appendRead(found, f)
}

func (m *migrator) readAsset(file string) (asset spec.Asset, err error) {
	info, err := m.tree.Stat(file)
	if err == nil {
		asset.Executable = info.Mode()&0o100 != 0
		asset.Content, err = fsx.ReadFile(m.tree, file, trellisdir.MaxAssetBytes)
	}
	return asset, err
}

// restoreKind handles clients that have no agents or commands, for which generate
// writes a skill or rule instead. It turns such a file back into what it came from.
func (f *clientFile) restoreKind() {
	p := f.platform
	writtenBy := func(target *platforms.Target) bool {
		return f.page.generated && target.As == f.kind && target.PathFor(f.place) == f.path
	}
	switch name, ok := strings.CutSuffix(f.place, prompt.StandInSuffix); {
	case ok && writtenBy(&p.Inline) && prompt.WithoutPreface(f.page.body) != f.page.body:
		f.kind, f.target, f.place = spec.KindAgent, &p.Inline, name
	case writtenBy(&p.Command) && f.looksLikeCommand():
		f.kind, f.target, f.assets = spec.KindCommand, &p.Command, nil
	}
}

// looksLikeCommand reports whether the file has the fixed fields that generate
// writes for a command, and no other keys or files.
func (f *clientFile) looksLikeCommand() bool {
	fields := f.platform.Command.Fields
	fixed := func(field platforms.Field) bool { return field.Value != nil }
	missing := func(field platforms.Field) bool { return fixed(field) && !f.holds(field) }
	otherKey := func(e entry) bool {
		return !slices.ContainsFunc(fields, func(field platforms.Field) bool { return field.Key == e.key })
	}
	otherFile := func(asset spec.Asset) bool { return asset.Path != f.platform.Skill.ManualFile }
	return slices.ContainsFunc(fields, fixed) && !slices.ContainsFunc(fields, missing) &&
		!slices.ContainsFunc(f.page.entries, otherKey) && !slices.ContainsFunc(f.assets, otherFile)
}

// claimFile reports whether a file is the team's own, within what was asked
// for, and met for the first time.
func (m *migrator) claimFile(file string, perClient bool) bool {
	if m.seen[file] || !m.inScope(file) {
		return false
	}
	target := m.resolved(file)
	again := m.read[target]
	m.seen[file], m.read[target] = true, cmp.Or(again, file)
	switch {
	case m.edited[target]:
		m.skip(file, "it is generated and was edited; `trellis-gen import "+file+"` keeps the edit")
	case m.generated[target] || m.isPersonal(target):
	case target != file && m.options.Paths == nil && !m.inClientFolder(target):
		hint := "`trellis-gen import " + path.Dir(file) + "` takes it anyway"
		m.skip(file, "it is a link to "+target+", which may have other uses; "+hint)
	case again == "":
		return true
	case perClient: // each client needs a file in its own format
		m.dropLink(file, again)
	}
	return false
}

func (m *migrator) inClientFolder(file string) bool {
	return slices.ContainsFunc(m.all, func(p *platforms.Platform) bool {
		contains := func(folder string) bool { return strings.HasPrefix(file, folder+"/") }
		return slices.ContainsFunc(slices.Concat(p.Detect, p.Skill.Folders), contains)
	})
}

// isPersonal reports, and lists as skipped, a file that git ignores: the source
// is committed. Naming a path overrules that, and so does rulesync, which has
// git ignore all its outputs.
func (m *migrator) isPersonal(file string) bool {
	if m.options.Paths != nil || m.options.Rulesync {
		return false
	}
	if m.ignored == nil {
		m.ignored = map[string]bool{}
		// Outside a git repository this fails, and nothing is ignored.
		paths, _ := git.Paths(m.tree.Abs("."), "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		for _, ignored := range paths {
			m.ignored[path.Clean(ignored)] = true
		}
	}
	for ; file != "."; file = path.Dir(file) {
		if m.ignored[file] {
			m.skip(file, "git ignores it; `trellis-gen import "+file+"` takes it anyway")
			return true
		}
	}
	return false
}

// filesIn lists the files below a folder in order, through links. One that
// cannot be followed is listed, so that reading it tells why.
func (m *migrator) filesIn(folder string) []string { return m.walk(folder, nil) }

func (m *migrator) walk(folder string, above []string) (files []string) {
	target := m.resolved(folder)
	if slices.Contains(above, target) || len(above) > trellisdir.MaxFolderDepth {
		return []string{folder}
	}
	entries, err := fs.ReadDir(m.tree, folder)
	if err != nil && above != nil {
		return []string{folder}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.skipFor(folder, err)
	}
	for _, entry := range entries {
		file, isDir := folder+"/"+entry.Name(), entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := m.tree.Stat(file)
			isDir = err == nil && info.IsDir()
		}
		switch {
		case slices.Contains([]string{".git", ".DS_Store", "Thumbs.db", "__pycache__", "node_modules"}, entry.Name()):
		case isDir:
			files = append(files, m.walk(file, append(above, target))...)
		default:
			files = append(files, file)
		}
	}
	return files
}

// resolved returns where the links in a path lead.
func (m *migrator) resolved(file string) string {
	if target, _, err := m.tree.Resolve(file); err == nil { // reading it reports an error
		return target
	}
	return file
}

func (m *migrator) exists(file string) bool { return fsx.ExistsIn(m.tree, file) }
