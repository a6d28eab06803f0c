package render

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Layout tells Render about the few paths that platforms declare, so that no
// output hides a file of the team's. The zero Layout is an empty repository.
type Layout struct {
	tree   *fsx.Tree
	absent map[string]bool
	// teamFiles remembers the instruction files, which are asked about often.
	teamFiles map[string]teamFile
}

// LayoutOf looks at the repository whose root folder is root.
func LayoutOf(root string) (Layout, error) {
	tree, err := fsx.OpenTree(root)
	return NewLayout(tree, nil), err
}

// NewLayout looks at a tree as if the absent files were not there.
func NewLayout(tree *fsx.Tree, absent []string) Layout {
	layout := Layout{tree: tree, absent: map[string]bool{}, teamFiles: map[string]teamFile{}}
	for _, path := range absent {
		layout.absent[path] = true
	}
	return layout
}

// Real returns where the links in path lead.
func (l Layout) Real(path string) string {
	if l.tree != nil && path != "" {
		if target, _, err := l.tree.Resolve(path); err == nil { // the plan reports an error
			return target
		}
	}
	return path
}

// Read returns a file's bytes, or nil if it is absent.
func (l Layout) Read(path string) []byte {
	if l.tree == nil || path == "" || l.absent[l.Real(path)] {
		return nil
	}
	data, _ := fsx.ReadFile(l.tree, path, output.MaxBytes) // the plan reports an error
	return data
}

// Exists reports whether a file is there.
func (l Layout) Exists(path string) bool { return l.Read(path) != nil }

// A teamFile is an instruction file as it would be without us.
type teamFile struct {
	exists bool
	text   string
}

func (l Layout) teamFile(path string) teamFile {
	file, known := l.teamFiles[path]
	if known || l.tree == nil {
		return file
	}
	content := l.Read(path)
	own, _ := block.Remove(path, content) // the plan reports a broken block
	decoded, err := text.Decode(own)
	if err != nil {
		decoded = string(own)
	}
	file.text = strings.TrimSpace(decoded)
	file.exists = file.text != "" || content != nil && !block.StartsFile(path, content)
	l.teamFiles[path] = file
	return file
}
