package spec

import (
	"io/fs"
	"path"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// An ItemFile is a file of the source that should hold an item.
type ItemFile struct {
	Kind Kind
	// Name is the one that the file's path gives. It is the item's, unless its header has another.
	Name   string
	Source string
}

// ItemFiles lists the files of some kinds of item, or of all, in the project's source, its packs and
// the built-in pack. It opens none of them, and so is quick enough for a shell's completion.
func ItemFiles(root fs.FS, kinds ...Kind) (files []ItemFile) {
	sources := []trellisdir.Source{{FS: fsx.Sub(root, trellisdir.Name), Dir: trellisdir.Name}}
	packs, _ := packpin.Read(root) // Load reports what is wrong
	for _, pack := range packs {
		sources = append(sources, pack.Source)
	}
	if config, _ := ReadConfig(root); config.Builtin {
		sources = append(sources, Builtin())
	}
	for _, source := range sources {
		w := walker{source: source, only: kinds, hasty: true}
		for _, file := range w.discover() {
			if w.wants(file.kind) && !IsDocumentation(path.Base(file.path)) {
				files = append(files, ItemFile{file.kind, file.plainName(), file.file()})
			}
		}
	}
	return files
}

func (f itemFile) plainName() string {
	name := f.name
	if f.kind == KindAgent && name == "AGENT" {
		name = path.Base(path.Dir(f.path))
	}
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = Slug(f.kind, part)
	}
	if name = strings.Join(parts, "/"); f.kind != KindSkill {
		return folderNamespace(f.folder) + name
	}
	return name
}
