package generators_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// drawFolders draws a project with texts for the root and two folders, beside files of the team's.
func drawFolders(t *rapid.T) map[string]string {
	names := []string{"claude", "codex", "gemini", "codebuddy", "opencode", "copilot", "kiro"}
	some := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 4, rapid.ID)
	files := map[string]string{".trellis/config.yaml": "platforms: [" + strings.Join(some.Draw(t, "enabled"), ", ") + "]\n"}
	for _, folder := range []string{"", "a", "b"} {
		files[path.Join(folder, "code.txt")] = ""
		source := ".trellis"
		if folder != "" {
			source += "/folders/" + folder
		}
		switch text := "Text of <" + folder + ">.\n"; rapid.IntRange(0, 3).Draw(t, "text") {
		case 1, 2:
			files[source+"/instructions.md"] = text
		case 3:
			files[source+"/instructions.md"] = "---\nplatforms: [" + strings.Join(some.Draw(t, "for"), ", ") + "]\n---\n" + text
		}
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			if rapid.IntRange(0, 4).Draw(t, name) == 4 {
				files[path.Join(folder, name)] = fmt.Sprintf("The team's %s in <%s>.\n", name, folder)
			}
		}
	}
	return files
}

func loadedText(v *view.View) (loaded string) {
	for _, file := range v.Instructions {
		loaded += file.Content
	}
	for _, it := range v.Items {
		loaded += it.Page.Body
	}
	return loaded
}

// The views read the generated files as each client does, so they show what a file hides.
func TestNoFolderTextIsHidden(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		root, files := t.TempDir(), drawFolders(r)
		for name, content := range files {
			if err := fsx.WriteFile(filepath.Join(root, name), []byte(content), 0o666); err != nil {
				r.Fatal(err)
			}
		}
		project, err := generators.Open(root, generators.Options{})
		if err == nil {
			_, err = project.Generate()
		}
		tree, treeErr := fsx.OpenTree(root)
		if err != nil || treeErr != nil {
			r.Fatal(err, treeErr, files)
		}
		reader := view.NewReader(tree, project.Platforms)
		for _, p := range project.Platforms {
			if fault := hiddenText(project, reader, p); fault != "" {
				r.Fatalf("%s does not get %s in %q", p.Name, fault, files)
			}
		}
	})
}

// hiddenText names a text that is meant for a client and does not reach it, or is "".
func hiddenText(project *generators.Project, reader *view.Reader, p *platforms.Platform) string {
	atRoot := reader.Of(p)
	for _, rule := range project.Source.Rules {
		loaded := loadedText(atRoot)
		if rule.Folder != "" {
			loaded += loadedText(reader.In(rule.Folder, atRoot))
		}
		switch folder := hiddenIn(project, p, atRoot); {
		case !rule.Targets(p.Name):
		case !strings.Contains(loaded, rule.Body.Text):
			return rule.Source
		case rule.Folder == "" && folder != "":
			return rule.Source + " from a start in " + folder
		}
	}
	return ""
}

// hiddenIn returns a folder whose file hides the root's fallback from a client, with no loss reported.
func hiddenIn(project *generators.Project, p *platforms.Platform, atRoot *view.View) string {
	reported := slices.ContainsFunc(project.Output.Losses, func(lost generators.Loss) bool {
		return lost.Platform == p.Name && strings.HasPrefix(lost.Detail, "started in")
	})
	if reported || !p.Folders.HidesAbove || !atRoot.FallsBack || len(atRoot.Instructions) == 0 {
		return ""
	}
	for _, folder := range project.Source.Folders {
		own := p.In(folder).Instructions
		for _, file := range []string{own.File, own.Private} {
			if _, err := os.Stat(filepath.Join(project.Root, file)); err == nil && file != "" {
				return folder
			}
		}
	}
	return ""
}
