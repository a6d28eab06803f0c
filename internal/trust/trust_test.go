package trust

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/platforms"
)

func TestARecordMaySpellTheFolderAsTheDiskAllows(t *testing.T) {
	root := filepath.Join(t.TempDir(), "Shop")
	if err := os.MkdirAll(filepath.Join(root, ".trellis"), 0o777); err != nil {
		t.Fatal(err)
	}
	r := recordsAt(nil, platforms.Trust{}, root)
	for recorded, want := range map[string]bool{
		root:                   true,
		filepath.ToSlash(root): true,
		strings.ToLower(root):  fsx.Exists(strings.ToLower(root)),
		root + "2":             false,
		filepath.Dir(root):     false,
	} {
		content := map[string]any{"projects": map[string]any{recorded: true}}
		if asKey := r.lookup(content, []string{"projects", root}) != nil; asKey != want {
			t.Errorf("%s as a key: found is %v", recorded, asKey)
		}
		if inList := r.isOneOf([]any{recorded}, []string{root}); inList != want {
			t.Errorf("%s in a list: found is %v", recorded, inList)
		}
	}
}
