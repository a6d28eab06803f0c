package fromtrellis

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/platforms"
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
	if it.kind == spec.KindCommand {
		// In the source, a command is named by its path.
		return []byte(withoutName(markdown)), nil
	}
	if manifest := builtinManifest(it.name); manifest != "" {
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
