package spec

import (
	"errors"
	"io/fs"
	"sync/atomic"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A loader fills a Project, a stage for each part of the source.
type loader struct {
	root     fs.FS // the project's root folder
	project  *Project
	pins     []packpin.Pack
	problems schemas.Diagnostics
	// heldBytes counts the assets that are in memory.
	heldBytes atomic.Int64
}

// Load reads and validates the source of the project whose root folder is
// root. It returns every finding at once, with as much as it could read.
func Load(root fs.FS) (*Project, schemas.Diagnostics) {
	l := &loader{root: root, project: new(Project)}
	l.project.Config, l.problems = readConfig(root, schemas.Load)
	packs := l.packs()
	l.checkStrays()
	l.items(packs)
	l.settings()
	l.confinePacks()
	l.workflow()
	l.guard()
	l.checkPersonal()
	return l.project, l.problems.Sorted()
}

func (l *loader) ownSource() trellisdir.Source {
	return trellisdir.Source{FS: fsx.Sub(l.root, trellisdir.Name), Dir: trellisdir.Name}
}

// document loads KIND.yaml of the project's source or a pack, or the same under .yml,
// through the schema of that kind. It returns nil if there is no such file.
func (l *loader) document(source trellisdir.Source, kind schemas.Kind, into any) *schemas.Document {
	var doc *schemas.Document
	for _, extension := range []string{".yaml", ".yml"} {
		file := source.Dir + "/" + string(kind) + extension
		data, err := fsx.ReadFile(source.FS, string(kind)+extension, schemas.MaxDocumentBytes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			l.problems.Add(trellisdir.ReadError(file, err))
		case doc != nil:
			l.problems.Add(schemas.Errorf(schemas.FileStart(file), "%s exists too", doc.File).WithHint("keep one of them"))
		default:
			var problems schemas.Diagnostics
			doc, problems = schemas.Load(kind, file, data, into)
			l.problems.Add(problems...)
		}
	}
	return doc
}

func (l *loader) guard() {
	rules, _, problems := guardrules.Load(l.root)
	l.project.Guard = *rules
	l.problems.Add(problems...)
}
