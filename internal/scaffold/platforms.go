package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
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
	if err != nil {
		return nil, err
	}
	enabled := append(platforms.Open(tree).Enabled(config.Platforms), config.Platforms...)
	added = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(enabled, name) })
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
		missing := strings.Join(added, ", ")
		return nil, fmt.Errorf("%s is written in braces; add %s to its platforms by hand", trellisdir.Config, missing)
	}
	edited := yamledit.AddToList(source, parsed, "platforms", added, platformsValue(slices.Concat(config.Platforms, added)))
	edited = text.WithLineEndsOf(saved, edited)
	return added, put(tree, file{trellisdir.Config, []byte(edited)})
}

// platformsValue returns what the config's platforms key should say.
func platformsValue(names []string) any {
	if slices.Equal(names, []string{spec.AllPlatforms}) {
		return spec.AllPlatforms
	}
	return names
}
