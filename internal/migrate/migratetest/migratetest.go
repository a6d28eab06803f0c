// Package migratetest holds what the tests of import's packages share.
package migratetest

import (
	"io/fs"
	"os"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// A Test is a test, or one case of a property test.
type Test interface {
	Helper()
	Fatal(args ...any)
}

// Outputs returns the content of each file of a project that is not in its source.
func Outputs(t Test, root string) map[string]string {
	t.Helper()
	project, files := os.DirFS(root), map[string]string{}
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == trellisdir.Name {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(project, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
