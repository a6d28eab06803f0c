package hook

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy"
)

// maxImportedBytes bounds all the imported text of one session.
const maxImportedBytes = 128 << 10

// Imports sends the files that always-on text imports, to a client that does not expand an @path.
func Imports() Handler {
	return Handler{Name: "the imported files", Events: []Name{SessionStart}, Handle: func(e *Event) (Reply, error) {
		return e.sendFiles(e.enforced().Imports, e.Platform.InstructionFiles())
	}}
}

// sendFiles answers with the text of some files, but for those that the client has loaded.
func (e *Event) sendFiles(imports policy.Imports, loaded []string) (Reply, error) {
	files, err := ReadImports(e.Root, loaded, imports, e.ContextLimit)
	var context strings.Builder
	for _, file := range files {
		context.WriteString(file.Text)
	}
	return Reply{Context: strings.TrimSpace(context.String())}, err
}

// An Imported is what the model is told of one file.
type Imported struct{ Path, Text string }

// ReadImports reads the files, and those that they import in turn, in at most limit bytes (0 is the
// most that we send). A file that does not fit is only named. One that is missing, is no text,
// lies outside the project or may not be read is passed over, as are those that the client has loaded.
func ReadImports(root string, loaded []string, imports policy.Imports, limit int) (files []Imported, _ error) {
	if imports.Files == nil {
		return nil, nil
	}
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	if limit == 0 || limit > maxImportedBytes {
		limit = maxImportedBytes
	}
	seen := map[string]bool{}
	for _, file := range loaded {
		resolved, _, _ := tree.Resolve(file) // one that cannot be resolved cannot be sent twice
		seen[resolved] = true
	}
	names := imports.Files
	for range prompt.MaxImportDepth {
		var next []string
		for _, name := range names {
			resolved, info, err := tree.Resolve(name)
			if err != nil || info == nil || !info.Mode().IsRegular() || seen[resolved] || fsx.InGit(resolved) ||
				imports.HoldsBack(root, tree.Abs(name)) {
				continue
			}
			seen[resolved] = true
			data, err := fsx.ReadFile(tree, name, int64(limit))
			if !utf8.Valid(data) || slices.Contains(data, 0) {
				continue
			}
			content := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
			text := fmt.Sprintf("The project's instructions import %s:\n\n%s\n\n", name, content)
			if err != nil || len(text) > limit {
				text, content = fmt.Sprintf("The project's instructions import %s. Read it before you start.\n\n", name), ""
			}
			if len(text) <= limit {
				files, limit = append(files, Imported{name, text}), limit-len(text)
				next = append(next, prompt.Imports(name, content, "@")...)
			}
		}
		names = next
	}
	return files, nil
}
