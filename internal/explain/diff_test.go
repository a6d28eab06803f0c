package explain

import (
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

func TestTheDiffOfANewFileIsTheLibrarys(t *testing.T) {
	for _, added := range []string{"a", "a\n", "\n", "\n\n", "a\nb", "a\n\nb\n"} {
		var got strings.Builder
		err := Diff(&got, t.TempDir(), []generators.Change{{Path: "f", After: fsx.Bytes(added)}})
		if want := udiff.Unified("/dev/null", "b/f", "", added); err != nil || got.String() != want {
			t.Errorf("%q: got %q (%v), want %q", added, got.String(), err, want)
		}
	}
}
