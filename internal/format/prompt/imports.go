package prompt

import (
	"path"
	"strings"
)

// MaxImportDepth is how far clients follow one import to the next.
const MaxImportDepth = 5

// Imports lists the paths that a file's text may import: the words outside code fences that start with mark.
func Imports(file, content, mark string) (paths []string) {
	for i, part := range strings.Split(content, "```") {
		if inCode := i%2 == 1; inCode || !strings.Contains(part, mark) {
			continue
		}
		for word := range strings.FieldsSeq(part) {
			if name, isImport := strings.CutPrefix(strings.TrimRight(word, ".,;:"), mark); isImport {
				paths = append(paths, path.Join(path.Dir(file), name))
			}
		}
	}
	return paths
}
