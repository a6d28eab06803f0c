package fromtrellis

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

var errCommandWithFiles = errors.New("a command cannot have files beside it")

// canonical returns a client's agent or command in the source's format.
func (p *planner) canonical(it item, name string, content []byte) ([]byte, error) {
	folder := topFolder(name)
	if path.Ext(name) != ".md" || it.kind == spec.KindAgent && slices.Contains(p.layout.NativeHeaders, folder) {
		platform, err := platforms.Open(nil).Get(p.layout.Folders[folder])
		if err != nil {
			return nil, err
		}
		if content, err = migrate.Convert(platform, it.kind, name, content); err != nil {
			return nil, err
		}
	}
	markdown := string(content)
	if manifest := builtinManifest(it.name); manifest != "" && it.kind == spec.KindAgent {
		markdown = withKey(markdown, "context", manifest)
	}
	return []byte(markdown), nil
}

func withoutName(markdown string) string {
	if !hasKey(markdown, "name") {
		return markdown
	}
	lines := strings.SplitAfter(markdown, "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.ToLower(line), "name:") })
	return strings.Join(slices.Delete(lines, i, i+1), "")
}

// repair gives an item the header that its place in the source needs, and then loads it.
// `trellis update` renames old files without changing their text, so a header may have
// the old name, or be missing.
func (it item) repair(files map[string]file) error {
	main := files[it.sourceFile()]
	markdown := string(main.content)
	if it.kind == spec.KindCommand || !strings.Contains(splitMarkdown(markdown).Header, "name: "+it.name+"\n") {
		markdown = withoutName(markdown) // the path names it
	}
	if it.kind != spec.KindCommand {
		summary := (&spec.Item{Name: it.name, Body: spec.Body{Text: splitMarkdown(markdown).Body}}).Summary()
		markdown = withKey(markdown, "description", text.JSON(summary))
	}
	files[it.sourceFile()] = file{[]byte(markdown), main.mode}
	_, problems := spec.Load(fstest.MapFS{it.sourceFile(): {Data: []byte(markdown)}})
	if i := slices.IndexFunc(problems, func(d schemas.Diagnostic) bool { return d.Severity == schemas.Error }); i >= 0 {
		return errors.New(problems[i].Message)
	}
	return nil
}
