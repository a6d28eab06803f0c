package migrate

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
)

//go:embed others.txt
var othersList string

// otherTools yields the path and the name of each tool whose files we do not read.
func otherTools(yield func(root, name string) bool) {
	for line := range strings.Lines(othersList) {
		if root, name, _ := strings.Cut(strings.TrimSpace(line), " "); root != "#" && !yield(root, name) {
			return
		}
	}
}

// otherTool names the tool that a file belongs to, if it is one of those.
func otherTool(file string) string {
	for root, name := range otherTools {
		if strings.HasPrefix(file+"/", root+"/") {
			return name
		}
	}
	return ""
}

// listLeftovers names whatever in the clients' folders was not read.
func (im *importer) listLeftovers() {
	if im.atHome {
		return // most of those files are the clients' own: logs, caches and logins
	}
	for _, client := range im.clients {
		p := client.Platform
		for _, file := range slices.Concat(p.MCP.Files, p.Permissions.Files, p.Hooks.Entries.Files()) {
			im.seen[file] = true
		}
	}
	im.listUnread(im.clientFolders())
	if im.paths != nil {
		return
	}
	for root, name := range otherTools {
		if im.exists(root) && (im.rulesync == nil || root != rulesyncDir) {
			im.Skip(root, "it belongs to "+name+", whose files are not read")
		}
	}
	byReason := map[string][]string{}
	for _, file := range im.nestedFiles() {
		if strings.Count(path.Base(file), ".") > 1 {
			im.Skip(file, "it is personal")
		} else if !im.seen[file] && strings.Contains(file, "/") {
			why := cmp.Or(im.below.reasonFor(file), "it applies to its own folder, where clients still read it")
			byReason[why] = append(byReason[why], file)
		}
	}
	for why, files := range byReason {
		im.skipAll(files, why)
	}
}

func (im *importer) clientFolders() (roots []string) {
	for _, client := range im.clients {
		roots = slices.Concat(roots, client.Platform.Detect, client.Platform.Skill.Folders, client.Platform.Import.Unread)
	}
	return sortedSet(roots)
}

// skipAll lists a few files one by one, and more in one line.
func (im *importer) skipAll(files []string, why string) {
	const listedAtMost = 3
	if len(files) > listedAtMost {
		files, why = files[:1], why+" (likewise "+text.Count(len(files)-1, "other file")+")"
	}
	for _, file := range files {
		im.Skip(file, why)
	}
}

// listUnread names the files below some paths that nothing looked at, a line for each folder directly in a client's own.
func (im *importer) listUnread(roots []string) {
	byFolder := map[string][]string{}
	for _, file := range im.unseenFiles(roots) {
		switch {
		case !im.includes(file.Path) || im.locked[file.Real] != nil:
		case strings.Contains(path.Base(file.Path), ".local."):
			im.Skip(file.Path, "it is personal")
		case slices.Contains(im.textLinks, file.Real):
			im.Skip(file.Path, git.LinkAsTextReason)
		case !im.isIgnored(file.Real):
			parts := strings.SplitN(file.Path, "/", 3)
			folder := path.Join(parts[:min(len(parts), 2)]...)
			byFolder[folder] = append(byFolder[folder], file.Path)
		}
	}
	for _, files := range byFolder {
		im.skipAll(files, "the source has no place for it")
	}
}

// unseenFiles lists the files at or below some paths that nothing has looked at yet.
func (im *importer) unseenFiles(roots []string) (unseen []view.File) {
	for _, root := range roots {
		files, _ := im.reader.List(root) // the views have named what cannot be read
		if target, info, _ := im.Tree.Resolve(root); info != nil && !info.IsDir() {
			files = []view.File{{Path: root, Real: target}}
		}
		for _, file := range files {
			if !im.seen[file.Path] && !im.seen[file.Real] {
				im.seen[file.Path], unseen = true, append(unseen, file)
			}
		}
	}
	return unseen
}

// nestedFiles lists the instruction files in all folders, personal ones included.
func (im *importer) nestedFiles() []string {
	if im.paths != nil {
		return im.findFolders(true).texts
	}
	return im.below.texts
}
