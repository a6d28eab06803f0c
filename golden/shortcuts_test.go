package golden

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// The built-in templates are not run, and their JSON and TOML is not parsed for its hash.
// A project's copies of them are, and must give the same files and the same lock.
func TestTheStockTemplatesAreFollowed(t *testing.T) {
	for _, g := range []golden{{"sample", spec.AllPlatforms}, {"nasty", spec.AllPlatforms}} {
		project, _ := g.generate(t)
		shared, err := fs.Sub(platforms.Builtin(), platforms.SharedDir)
		must(t, err)
		must(t, os.CopyFS(filepath.Join(project.Root, platforms.ProjectDir, platforms.SharedDir), shared))

		project, err = generators.Open(project.Root, generators.Options{})
		must(t, err)
		if !slices.ContainsFunc(project.Output.Files, func(file *generators.File) bool {
			return file.Path == ".claude/agents/"+project.Source.Agents[0].Name+".md" && file.Content != nil
		}) {
			t.Fatalf("%s: the project's templates were not used", g.sample)
		}
		plan, err := project.Plan()
		must(t, err)
		if len(plan.Changes) > 0 || len(plan.Conflicts) > 0 || plan.LockOutdated {
			t.Errorf("%s: changes %v, conflicts %v, lock outdated %v", g.sample, plan.Changes, plan.Conflicts, plan.LockOutdated)
		}
		for _, file := range project.Output.Files {
			wanted, err := file.Bytes()
			must(t, err)
			if written, _ := os.ReadFile(filepath.Join(project.Root, file.Path)); string(written) != string(wanted) {
				t.Errorf("%s: %s is\n%s\nand by the template\n%s", g.sample, file.Path, written, wanted)
			}
		}
	}
}
