package scaffold

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

func TestEnablingAPlatformKeepsTheRestOfTheConfig(t *testing.T) {
	for before, want := range map[string]string{
		"# ours\nplatforms: [claude] # why\n\nbuiltin: no\n": "# ours\nplatforms: [claude, pi] # why\n\nbuiltin: no\n",
		"Platforms: claude, codex\r\nbuiltin: no":            "platforms: [claude, codex, pi]\r\nbuiltin: no\r\n",
		"platforms:\n  - claude # ours\n# next\nbuiltin: no": "platforms:\n  - claude # ours\n  - pi\n# next\nbuiltin: no\n",
		"platforms: [\n  claude,\n]\nbuiltin: no\n":          "platforms: [claude, pi]\nbuiltin: no\n",
		"platforms:\nbuiltin: no\n":                          "platforms: [pi]\nbuiltin: no\n",
		"builtin: no\n":                                      "builtin: no\nplatforms: [pi]\n",
		"platforms: all":                                     "platforms: all",
		"platforms: [PI]":                                    "platforms: [PI]",
	} {
		root := t.TempDir()
		config := filepath.Join(root, trellisdir.Config)
		if err := os.Mkdir(filepath.Dir(config), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(config, []byte(before), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := EnablePlatforms(root, []string{"pi"})
		if got, _ := os.ReadFile(config); err != nil || string(got) != want {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}
