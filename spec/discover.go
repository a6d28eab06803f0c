package spec

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/usertemplate"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// An itemFile is a file that should hold an item.
type itemFile struct {
	source trellisdir.Source
	kind   Kind
	path   string // within the source
	name   string // the name that its path gives it
	folder string // the project's folder that it is for, if any
}

func (f itemFile) file() string { return f.source.Dir + "/" + f.path }

// Folder returns where a source keeps items of a kind.
func (k Kind) Folder() string { return string(k) + "s" }

// A walker lists a source's files, following links.
type walker struct {
	source   trellisdir.Source
	problems schemas.Diagnostics
	links    []fs.FileInfo // the linked folders entered so far
	// only, if set, has the kinds that are looked for. hasty takes a folder with a SKILL.md for a
	// skill without listing it, so the file's name may have the wrong letter case.
	only  []Kind
	hasty bool
	// listed has the skills' folders that were read ahead.
	listed map[string][]fs.DirEntry
}

func (w *walker) wants(kind Kind) bool { return w.only == nil || slices.Contains(w.only, kind) }

// discover lists the item files of a source.
func (w *walker) discover() []itemFile {
	var files []itemFile
	for _, entry := range w.list(".") {
		if stem, ok := markdownStem(entry.name); ok && !entry.isDir && isInstructions(stem) {
			files = append(files, itemFile{w.source, KindInstructions, entry.name, stem, ""})
		}
		if entry.isDir && strings.EqualFold(entry.name, foldersDir) {
			files = append(files, w.folders(entry.name)...)
		}
		for _, kind := range []Kind{KindRule, KindAgent, KindSkill, KindCommand} {
			if entry.isDir && strings.EqualFold(entry.name, kind.Folder()) && w.wants(kind) {
				files = append(files, w.items(kind, entry.name)...)
			}
		}
	}
	return files
}

func (w *walker) items(kind Kind, dir string) []itemFile {
	mayBeSkill := kind == KindSkill && strings.Contains(dir, "/")
	if mayBeSkill && w.hasty && fsx.ExistsIn(w.source.FS, dir+"/SKILL.md") {
		return []itemFile{{source: w.source, kind: kind, path: dir + "/SKILL.md", name: path.Base(dir)}}
	}
	entries := w.list(dir)
	if mayBeSkill {
		for _, entry := range entries {
			if isSkillFile(entry.name) {
				return []itemFile{{w.source, kind, dir + "/" + entry.name, path.Base(dir), ""}}
			}
		}
	}
	if kind == KindSkill && !w.hasty {
		w.listAhead(dir, entries)
	}
	files := make([]itemFile, 0, len(entries))
	for _, entry := range entries {
		file := dir + "/" + entry.name
		stem, isMarkdown := markdownStem(entry.name)
		switch {
		case strings.HasPrefix(entry.name, "."):
		case entry.isDir:
			files = append(files, w.items(kind, file)...)
		case isMarkdown && kind == KindAgent:
			files = append(files, itemFile{w.source, kind, file, strings.TrimSuffix(stem, ".agent"), ""})
		case IsDocumentation(entry.name):
		case isMarkdown && kind != KindSkill:
			_, name, _ := strings.Cut(dir+"/"+strings.TrimSuffix(stem, ".instructions"), "/")
			files = append(files, itemFile{w.source, kind, file, name, ""})
		case kind == KindSkill:
			w.skip(file, "a skill is a folder with a SKILL.md")
		default:
			w.skip(file, "it is not a .md file")
		}
	}
	return files
}

// listAhead reads the folders among the entries of dir in parallel, since each skill has one.
func (w *walker) listAhead(dir string, entries []dirEntry) {
	var folders []string
	for _, entry := range entries {
		if entry.isDir {
			folders = append(folders, dir+"/"+entry.name)
		}
	}
	if w.listed == nil {
		w.listed = make(map[string][]fs.DirEntry, len(folders))
	}
	for i, found := range parallel.Map(folders, func(folder string) []fs.DirEntry {
		found, err := fs.ReadDir(w.source.FS, folder)
		if err != nil {
			return nil // list reports it
		}
		return found
	}) {
		w.listed[folders[i]] = found
	}
}

func (w *walker) skip(file, why string) {
	w.problems.Add(schemas.Notef(schemas.FileStart(w.source.Dir+"/"+file), "skipped: %s", why))
}

type dirEntry struct {
	name  string
	isDir bool
}

func (w *walker) list(dir string) []dirEntry {
	if strings.Count(dir, "/") > trellisdir.MaxFolderDepth {
		w.problems.Add(
			schemas.Errorf(schemas.FileStart(w.source.Dir+"/"+dir), "folders nest deeper than the limit of %d", trellisdir.MaxFolderDepth),
		)
		return nil
	}
	found := w.listed[dir]
	if found == nil {
		var err error
		if found, err = fs.ReadDir(w.source.FS, dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			w.problems.Add(trellisdir.ReadError(path.Join(w.source.Dir, dir), err))
		}
	}
	entries := make([]dirEntry, 0, len(found))
	for _, entry := range found {
		if trellisdir.IsLitter(entry.Name()) {
			continue
		}
		isDir, ok := entry.IsDir(), true
		if entry.Type()&fs.ModeSymlink != 0 {
			isDir, ok = w.follow(path.Join(dir, entry.Name()))
		}
		if ok {
			entries = append(entries, dirEntry{entry.Name(), isDir})
		}
	}
	return entries
}

func (w *walker) follow(link string) (isDir, ok bool) {
	info, err := fs.Stat(w.source.FS, link)
	if err != nil && !strings.Contains(link, "/") {
		// Runtime data, such as tasks/, may be linked from elsewhere.
		stem, _ := markdownStem(link)
		if !slices.Contains(sourceFolders(), strings.ToLower(link)) && !isInstructions(stem) {
			return false, false
		}
	}
	if err == nil && info.IsDir() {
		if slices.ContainsFunc(w.links, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }) {
			err = errors.New("another link leads to the same folder")
		}
		w.links = append(w.links, info)
	}
	if err != nil {
		w.problems.Add(trellisdir.ReadError(w.source.Dir+"/"+link, err))
		return false, false
	}
	return info.IsDir(), true
}

func sourceFolders() []string {
	return []string{KindAgent.Folder(), KindSkill.Folder(), KindCommand.Folder(), KindRule.Folder(), foldersDir}
}

// markdownStem strips .md, .mdc or .markdown, and a .tmpl after it.
func markdownStem(name string) (stem string, ok bool) {
	name = strings.TrimSuffix(name, usertemplate.Extension)
	extension := path.Ext(name)
	return strings.TrimSuffix(name, extension), slices.Contains([]string{".md", ".mdc", ".markdown"}, strings.ToLower(extension))
}

// isInstructions accepts instructions.md, and further ones such as instructions.claude.md.
func isInstructions(stem string) bool {
	first, _, _ := strings.Cut(stem, ".")
	return strings.EqualFold(first, string(KindInstructions))
}

func isSkillFile(name string) bool {
	stem, ok := markdownStem(name)
	return ok && strings.EqualFold(stem, "SKILL")
}

// IsDocumentation spots a collection's own README or licence. Only the
// customary capitals count, since "readme.md" may well be a command.
func IsDocumentation(name string) bool {
	return strings.HasPrefix(name, "README") || strings.HasPrefix(name, "LICENSE")
}

// checkStrays reports files in .trellis/ that look like a misspelt source
// file, whose limits would otherwise be passed over.
func (l *loader) checkStrays() {
	entries, _ := fs.ReadDir(l.root, trellisdir.Name) // discover reports the error
	files := []string{"config.yaml", "mcp.yaml", "hooks.yaml", "permissions.yaml", "instructions.md", "workflow.md"}
	accepted := append([]string{"mcp.yml", "hooks.yml", "permissions.yml"}, files...)
	for _, entry := range entries {
		name, at := entry.Name(), schemas.FileStart(trellisdir.Name+"/"+entry.Name())
		if entry.IsDir() {
			meant := schemas.Nearest(name, append(sourceFolders(), "platforms"))
			if meant != "" && !strings.EqualFold(meant, name) && name[0] != '.' {
				l.problems.Add(schemas.Warnf(at, "this folder is not read").WithHint("did you mean %s/?", meant))
			}
			continue
		}
		respelt := strings.NewReplacer(".json", ".yaml", ".yml", ".yaml").Replace(name)
		meant := schemas.Nearest(respelt, files)
		stem, isMarkdown := markdownStem(name)
		isRead := slices.Contains(accepted, name) || isMarkdown && isInstructions(stem)
		isEditorsCopy := strings.ContainsAny(name, "~#") || name[0] == '.'
		if meant != "" && !isRead && !isEditorsCopy {
			l.problems.Add(schemas.Errorf(at, "this file is not read").WithHint("did you mean %s?", meant))
		}
	}
}
