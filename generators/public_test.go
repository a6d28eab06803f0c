package generators_test

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// Whatever another module can import, we must keep working.
func TestOnlyFourPackagesArePublic(t *testing.T) {
	var public []string
	err := fs.WalkDir(os.DirFS(".."), ".", func(file string, entry fs.DirEntry, err error) error {
		notLibraries := []string{"internal", "testdata", "cmd", "bench", "npm", "conformance", "golden", "node_modules"}
		switch {
		case err != nil:
		case entry.IsDir() && file != "." && (entry.Name()[0] == '.' || slices.Contains(notLibraries, entry.Name())):
			return fs.SkipDir
		case strings.HasSuffix(file, ".go") && !slices.Contains(public, path.Dir(file)):
			public = append(public, path.Dir(file))
		}
		return err
	})
	if want := []string{"generators", "platforms", "schemas", "spec"}; err != nil || !slices.Equal(public, want) {
		t.Errorf("got %v (%v), want %v", public, err, want)
	}
}
