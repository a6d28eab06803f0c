package task

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

func TestAManifestThatAnAgentNamesIsInUse(t *testing.T) {
	root := t.TempDir()
	compiled := policy.Policy{Agents: []policy.AgentPolicy{{Name: "tester", Context: "test.jsonl"}}}
	if err := fsx.WriteFile(filepath.Join(root, trellisdir.Policy), compiled.Marshal(), 0o666); err != nil {
		t.Fatal(err)
	}
	if names := Open(root).ManifestsInUse(); !slices.Contains(names, "test") {
		t.Errorf("got %q", names)
	}
}
