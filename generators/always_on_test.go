package generators_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"pgregory.net/rapid"
)

// A repository is a random mix of the team's instruction files, with a source.
type repository struct {
	*rapid.T
	root string
	// audiences has the platforms of each source file, and nil for all.
	audiences map[string][]string
}

func instructionFiles() []string {
	return []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md", "CODEBUDDY.md", ".claude/CLAUDE.md"}
}

func teamText(file string) string   { return "<The team's " + file + ">" }
func sourceText(file string) string { return "<From " + file + ">" }

func somePlatforms() *rapid.Generator[[]string] {
	all := slices.Sorted(maps.Keys(clients()))
	// The clients with a file of their own make the hard cases.
	name := rapid.SampledFrom(slices.Concat([]string{"claude", "gemini", "codebuddy"}, all))
	return rapid.OneOf(rapid.SliceOfNDistinct(name, 1, 4, rapid.ID), rapid.SliceOfNDistinct(name, 1, 8, rapid.ID), rapid.Just(all))
}

func TestEachClientGetsAlwaysOnTextOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs links")
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		r := repository{T: t, root: filepath.Join(dir, "project"), audiences: map[string][]string{}}
		r.must(os.RemoveAll(r.root))
		r.drawSource()
		r.drawTeamFiles()
		original, before := r.snapshot(), map[string]string{}
		for name, client := range clients() {
			before[name] = client.load(r.root)
		}
		for range 2 { // the second time over other platforms' outputs
			enabled := somePlatforms().Draw(t, "platforms")
			r.write(".trellis/config.yaml", "platforms: "+strings.Join(enabled, ", "))
			output, _ := r.generate()
			for _, name := range enabled {
				r.checkClient(name, before[name], output)
			}
			if _, again := r.generate(); len(again.Changes) > 0 || again.LockOutdated {
				t.Fatalf("a second run has changes: %+v", again.Changes)
			}
		}
		_, err := generators.Clean(r.root, generators.Options{})
		r.must(err)
		if left := r.snapshot(); !maps.Equal(left, original) {
			t.Fatalf("clean left %q of %q", left, original)
		}
	})
}

func (r repository) drawSource() {
	headers := map[string]string{"instructions.md": "", "instructions.more.md": "", "rules/always.md": "", "rules/scoped.md": "paths: src/**\n"}
	mayBeForSome := rapid.Bool().Draw(r.T, "audiences")
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(headers))), 1, -1, rapid.ID).Draw(r.T, "sources") {
		file, header := ".trellis/"+name, headers[name]
		r.audiences[file] = nil
		if mayBeForSome && rapid.Bool().Draw(r.T, name+" is for some") {
			r.audiences[file] = somePlatforms().Draw(r.T, "audience")
			header += "platforms: " + strings.Join(r.audiences[file], ", ") + "\n"
		}
		r.write(file, "---\n"+header+"---\n"+sourceText(file)+"\n")
	}
}

func (r repository) drawTeamFiles() {
	for _, file := range instructionFiles() {
		states := []string{"absent", "absent", "written", "empty", "linked"}
		target := strings.Repeat("../", strings.Count(file, "/")) + "AGENTS.md"
		switch file {
		case "AGENTS.md":
			target = "CLAUDE.md"
		case "CLAUDE.md":
			if _, err := os.Readlink(filepath.Join(r.root, "AGENTS.md")); err == nil {
				states = states[:len(states)-1] // no circle
			}
			states = append(states, "imports")
		case "GEMINI.md":
			states = append(states, "imports", "linked to CLAUDE.md")
		default:
			states = append(states, "imports")
		}
		switch rapid.SampledFrom(states).Draw(r.T, file) {
		case "written":
			r.write(file, teamText(file)+"\n")
		case "empty":
			r.write(file, "")
		case "imports":
			r.write(file, teamText(file)+"\n@"+target+"\n")
		case "linked to CLAUDE.md":
			r.must(os.Symlink("CLAUDE.md", filepath.Join(r.root, file)))
		case "linked":
			r.must(os.MkdirAll(filepath.Join(r.root, filepath.Dir(file)), 0o777))
			r.must(os.Symlink(target, filepath.Join(r.root, file)))
		}
	}
}

func (r repository) checkClient(name, before string, output *generators.Output) {
	text := clients()[name].load(r.root)
	reported := func(class generators.Class, source string) bool {
		return slices.ContainsFunc(output.Losses, func(loss generators.Loss) bool {
			return loss.Platform == name && loss.Class == class && loss.Source == source
		})
	}
	for source, audience := range r.audiences {
		copies := strings.Count(text, sourceText(source))
		meant := audience == nil || slices.Contains(audience, name)
		if strings.Contains(source, "scoped") {
			if meant && copies == 0 && !strings.Contains(text, prompt.PointedRulesDir) {
				r.fail("%s misses %s", name, source)
			}
			continue
		}
		switch {
		case meant && copies == 0:
			r.fail("%s misses %s", name, source)
		case copies > 1 && r.isPlain():
			r.fail("%s has %d copies of %s", name, copies, source)
		case meant && (copies > 1) != reported(generators.Overlap, source):
			r.fail("%s has %d copies of %s, and the report says otherwise", name, copies, source)
		case !meant && (copies > 0) != reported(generators.Widened, source):
			r.fail("%s has %d copies of %s, which is not for it, and the report says otherwise", name, copies, source)
		}
	}
	for _, file := range instructionFiles() {
		hidden := strings.Contains(before, teamText(file)) && !strings.Contains(text, teamText(file))
		if hidden && !strings.Contains(text, "Also read and follow") {
			r.fail("%s no longer gets the team's %s", name, file)
		}
	}
}

// isPlain reports whether nothing could excuse a second copy: all text is for
// every platform, the team has made no links, and its CLAUDE.md does not take
// the place of AGENTS.md.
func (r repository) isPlain() bool {
	hasLinks := slices.ContainsFunc(instructionFiles(), func(file string) bool {
		_, err := os.Readlink(filepath.Join(r.root, file))
		return err == nil
	})
	files := r.snapshot()
	_, hasAgentsFile := files["AGENTS.md"]
	onFallback := !hasAgentsFile && strings.Contains(files["CLAUDE.md"], teamText("CLAUDE.md"))
	return !hasLinks && !onFallback && len(slices.Concat(slices.Collect(maps.Values(r.audiences))...)) == 0
}

func (r repository) generate() (*generators.Output, *generators.Plan) {
	project, err := generators.Open(r.root, generators.Options{})
	r.must(err)
	plan, err := project.Generate()
	r.must(err)
	return project.Output, plan
}

// snapshot returns the files and links outside the source.
func (r repository) snapshot() map[string]string {
	files := map[string]string{}
	r.must(fs.WalkDir(os.DirFS(r.root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(file, ".trellis/") {
			return err
		}
		if target, err := os.Readlink(filepath.Join(r.root, file)); err == nil {
			files[file] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(filepath.Join(r.root, file))
		files[file] = string(content)
		return err
	}))
	return files
}

func (r repository) write(file, content string) {
	r.must(os.MkdirAll(filepath.Join(r.root, filepath.Dir(file)), 0o777))
	r.must(os.WriteFile(filepath.Join(r.root, file), []byte(content), 0o666))
}

func (r repository) must(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

func (r repository) fail(format string, args ...any) {
	r.Fatalf("%s, in %q", fmt.Sprintf(format, args...), r.snapshot())
}
