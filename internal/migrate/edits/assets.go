package edits

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/spec"
)

// carryAsset takes the edit of a file that is copied byte for byte, such as a skill's script.
func (c *carrier) carryAsset(conflict generators.Conflict, output *generators.File) error {
	after, afterErr := fsx.ReadAll(conflict.After)
	before, beforeErr := fsx.ReadAll(conflict.Before)
	saved, edited := string(after), string(before)
	err := cmp.Or(afterErr, beforeErr, editable(output.Source), checkSecrets(saved, edited))
	if err == nil && !c.wrote(conflict.Path, lock.Whole, saved) {
		_, edited, err = c.versions(conflict, lock.Whole)
	}
	if earlier, _ := c.ReadSource(output.Source); err == nil && earlier != nil && string(earlier) != saved {
		edited, err = mergeTexts(output.Source, saved, string(earlier), edited) // it came through another client's copy
	}
	c.Write(output.Source, []byte(edited), output.Executable)
	return err
}

// carryNewAssets takes the files that were added to generated skills.
func (c *carrier) carryNewAssets() error {
	var failures []error
	reader := view.NewReader(c.Tree, nil)
	for _, at := range c.Project.Output.Placements {
		folder := path.Dir(at.Path)
		inFolder := func(given string) bool { return strings.HasPrefix(given, folder+"/") }
		if at.Item.Kind != spec.KindSkill || c.written[c.resolved(at.Path)] == nil ||
			!c.inScope(folder) && !slices.ContainsFunc(c.paths, inFolder) {
			continue
		}
		files, _ := reader.List(folder) // what cannot be listed stays where it is
		for _, file := range files {
			source := path.Dir(at.Item.Source) + file.Path[len(folder):]
			if c.inScope(file.Path) && c.written[file.Real] == nil && !fsx.ExistsIn(c.Tree, source) {
				failures = append(failures, cannotImport(file.Path, cmp.Or(editable(at.Item.Source), c.addAsset(file.Path, source))))
			}
		}
	}
	return errors.Join(failures...)
}

func (c *carrier) addAsset(file, source string) error {
	content, err := fsx.ReadFile(c.Tree, file, trellisdir.MaxAssetBytes)
	info, statErr := c.Tree.Stat(file)
	asset := spec.Asset{Path: path.Base(file), Content: fsx.Bytes(content)}
	if err := cmp.Or(err, statErr, migrate.CheckSecrets(&document.Document{}, []spec.Asset{asset})); err != nil {
		return err
	}
	if earlier, err := c.ReadSource(source); err == nil && !slices.Equal(earlier, content) {
		return errors.New("another client's copy of the skill has a different file of that name")
	}
	c.Write(source, content, info.Mode()&0o100 != 0)
	c.Force(file)
	c.count()
	return nil
}
