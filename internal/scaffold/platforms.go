package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// EnablePlatforms adds platforms to the config of the project at root, and
// returns those that were not enabled before. The rest of the file stays as typed.
func EnablePlatforms(root string, names []string) (added []string, err error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	config, err := spec.ReadConfig(tree)
	if err != nil || slices.Contains(config.Platforms, spec.AllPlatforms) {
		return nil, err
	}
	added = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(config.Platforms, name) })
	if len(added) == 0 {
		return nil, nil
	}
	saved, err := fsx.ReadFile(tree, trellisdir.Config, schemas.MaxDocumentBytes)
	if err != nil {
		return nil, err
	}
	source, _ := schemas.DecodeText(trellisdir.Config, saved) // ReadConfig has read it
	parsed, _ := schemas.Parse(trellisdir.Config, source)
	if parsed.Style&yaml.FlowStyle != 0 {
		return nil, fmt.Errorf("%s is written in braces; add %s to its platforms by hand", trellisdir.Config, strings.Join(added, ", "))
	}
	edited := withPlatforms(source, parsed, config.Platforms, added)
	edited = text.WithLineEndsOf(saved, edited)
	return added, put(tree, file{trellisdir.Config, []byte(edited)})
}

// withPlatforms edits a config's lines, since the YAML library would lay all
// of them out anew.
func withPlatforms(source string, parsed *yaml.Node, have, added []string) string {
	lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	entry := "platforms: " + platformList(slices.Concat(have, added))
	key, value := findKey(parsed, "platforms")
	switch {
	case key == nil:
		lines = append(lines, entry)
	case value.Kind == yaml.SequenceNode && value.Style&yaml.FlowStyle == 0:
		var elements []string
		for _, name := range added {
			elements = append(elements, strings.Repeat(" ", value.Column-1)+"- "+name)
		}
		lines = slices.Insert(lines, value.Content[len(value.Content)-1].Line, elements...)
	default:
		last := max(key.Line, value.Line)
		for value.Kind == yaml.SequenceNode && last < len(lines) && !strings.Contains(lines[last-1], "]") {
			last++
		}
		if comment := value.LineComment + key.LineComment; comment != "" {
			entry += " " + comment
		}
		lines = slices.Replace(lines, key.Line-1, last, strings.Repeat(" ", key.Column-1)+entry)
	}
	return strings.Join(lines, "\n") + "\n"
}

func findKey(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if strings.EqualFold(pair[0].Value, name) {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

func platformList(names []string) string {
	if slices.Contains(names, spec.AllPlatforms) {
		return spec.AllPlatforms
	}
	return "[" + strings.Join(names, ", ") + "]"
}
