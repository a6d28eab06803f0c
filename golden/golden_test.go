package golden

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

var (
	update  = flag.Bool("update", false, "rewrite the expected outputs")
	release = flag.Bool("release", false, "record the output revision and its goldens as released")
)

// lossesFile stands beside a platform's outputs, so that a new loss shows in review.
const lossesFile = "LOSSES.txt"

// A golden is one source compiled for one platform, or for all at once.
type golden struct{ sample, platform string }

func (g golden) dir() string { return filepath.Join("testdata", g.sample, "want", g.platform) }

func goldens() []golden {
	all := []golden{{"sample", spec.AllPlatforms}, {"builtin", "claude"}, {"builtin", "cursor"}}
	for _, name := range platforms.Open(nil).Names() {
		all = append(all, golden{"sample", name}, golden{"nasty", name})
	}
	return all
}

// generate compiles the sample in a folder of its own, and returns the project
// with all that was written.
func (g golden) generate(t *testing.T) (*generators.Project, map[string]string) {
	t.Helper()
	root := t.TempDir()
	must(t, os.CopyFS(root, os.DirFS(filepath.Join("testdata", g.sample, "source"))))
	config, err := os.ReadFile(filepath.Join(root, trellisdir.Config))
	must(t, err)
	config = []byte(strings.Replace(string(config), "platforms: all", "platforms: "+g.platform, 1))
	must(t, os.WriteFile(filepath.Join(root, trellisdir.Config), config, 0o666))
	project, err := generators.Open(root, generators.Options{})
	must(t, err)
	plan, err := project.Generate()
	must(t, err)
	written := readTree(t, root)
	maps.DeleteFunc(written, func(path, _ string) bool { return !slices.Contains(plan.Outputs, path) })
	return project, written
}

func TestOutputs(t *testing.T) {
	for _, g := range goldens() {
		t.Run(g.sample+"/"+g.platform, func(t *testing.T) {
			project, got := g.generate(t)
			for _, loss := range project.Output.Losses {
				got[lossesFile] += fmt.Sprintf("%s: %s %s on %s: %s\n", loss.Class, loss.Kind, loss.Name, loss.Platform, loss.Detail)
			}
			if *update {
				must(t, os.RemoveAll(g.dir()))
				for path, content := range got {
					path = filepath.Join(g.dir(), path)
					must(t, os.MkdirAll(filepath.Dir(path), 0o777))
					must(t, os.WriteFile(path, []byte(content), 0o666))
				}
			}
			compareTrees(t, readTree(t, g.dir()), got)
			script, err := os.Stat(filepath.Join(project.Root, ".claude/skills/release/scripts/tag.sh"))
			if err == nil && runtime.GOOS != "windows" && script.Mode()&0o100 == 0 {
				t.Error("the skill's script is not executable")
			}
		})
	}
}

func compareTrees(t *testing.T, want, got map[string]string) {
	t.Helper()
	paths := slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if want[path] != got[path] {
			t.Errorf("run `go test ./golden -update` if this is intended:\n%s", udiff.Unified("want/"+path, "got/"+path, want[path], got[path]))
		}
	}
}

// An older program must refuse to undo a newer one's output, so the goldens
// may differ from the last release's only under a higher revision.
func TestOutputRevisionRisesWithTheGoldens(t *testing.T) {
	digest := sha256.New()
	for _, g := range goldens() {
		files := readTree(t, g.dir())
		delete(files, lossesFile)
		for _, path := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(digest, "%s\x00%s\x00", path, files[path])
		}
	}
	const file = "testdata/revision"
	current := fmt.Sprintf("%d %x\n", generators.OutputRevision, digest.Sum(nil))
	recorded, _ := os.ReadFile(file)
	var revision int
	_, _ = fmt.Sscan(string(recorded), &revision)
	switch {
	case string(recorded) == current:
	case generators.OutputRevision > revision:
		if *release {
			must(t, os.WriteFile(file, []byte(current), 0o666))
		}
	default:
		t.Errorf("the outputs differ from those of the released revision %d: raise output.Revision", revision)
	}
}

func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
