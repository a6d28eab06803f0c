package generators_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

func TestAFolderWithManyIgnoredOutputsTakesOneLine(t *testing.T) {
	root := fstest.MapFS{
		".trellis/config.yaml":   {Data: []byte("outputs: ignored")},
		".trellis/commands/c.md": {Data: []byte("Do it.")},
	}
	for i := range 51 {
		root[fmt.Sprintf(".trellis/agents/a%d.md", i)] = &fstest.MapFile{Data: []byte("---\ndescription: d\n---\nA")}
	}
	project, _ := spec.Load(root)
	enabled, _ := platforms.Open(root).Select([]string{"claude"})
	output, _ := generators.Render(project, enabled, root)
	if got, want := output.Blocks[0].Parts[0].Text, "/.claude/agents/\n/.claude/commands/c.md\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
