package migrate

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/spec"
)

// placeOf is the path by which the source records a file. A person's source may serve several
// machines, whose links lead to different places.
func (im *importer) placeOf(file view.File) string {
	if im.atHome {
		return file.Path
	}
	return file.Real
}

// outputsFromElsewhere returns the outputs in a home that say they are ours and that the lock does
// not list. A dotfiles repository brings them from another machine, together with the source.
func (m *Migration) outputsFromElsewhere(locked map[string][]lock.Record) (records []lock.Record) {
	for _, file := range m.Project.Output.Files {
		if target := m.resolved(file.Path); locked[target] == nil {
			content, _ := fsx.ReadFile(m.Tree, target, trellisdir.MaxTextBytes) // a larger one is an asset, with no notice
			if prompt.HasPersonalNotice(content) {
				records = append(records, lock.Record{Path: target, Kind: lock.Whole})
			}
		}
	}
	return records
}

// importedBefore reports whether the source has the text of an instructions file in which the lock
// lists no block. That is so after `clean -g`, and on a second machine. Generating takes the file up again.
func (im *importer) importedBefore(file view.Text, body string) bool {
	if !im.atHome || im.owns(file.Real, lock.Block) {
		return false
	}
	hasMarkers := strings.Contains(file.Content, ourMarker)
	isHere := func(place string) bool { return im.resolved(place) == file.Real }
	return slices.ContainsFunc(im.source().Rules, func(rule *spec.Rule) bool {
		known := strings.TrimSpace(rule.Body.Text)
		cameFromHere := known != "" && slices.ContainsFunc(rule.Places, isHere) && strings.Contains(body, known)
		return rule.Kind == spec.KindInstructions && (cameFromHere || hasMarkers && im.paths == nil)
	})
}

// ignoredAtHome returns a test of whether git ignores a file of a home. Each folder there may
// be in another repository, or in none.
func ignoredAtHome(tree *fsx.Tree) func(file string) bool {
	var folders sync.Map
	return func(file string) bool {
		dir, name := filepath.Split(tree.Abs(file))
		ignored, _ := folders.LoadOrStore(dir, sync.OnceValue(func() map[string]bool { return git.IgnoredIn(dir) }))
		return ignored.(func() map[string]bool)()[name]
	}
}

// linkedSkillObjection keeps out a skill whose folder is linked into a home from elsewhere, as is
// usual for one that lives in a repository of its own.
func (im *importer) linkedSkillObjection(c *clientCopy) string {
	if !im.atHome || im.paths != nil || c.Kind != spec.KindSkill {
		return ""
	}
	isLinked := func(file string) bool {
		folder, _ := im.Tree.Locate(path.Dir(file)) // the skill has been read through it
		return fsx.IsLink(folder)
	}
	if slices.ContainsFunc(c.paths, func(file string) bool { return !isLinked(file) }) {
		return ""
	}
	return "it is a link to " + path.Dir(c.Real) + ", which may have other uses; `trellis-gen import " +
		path.Dir(c.Path) + "` takes it anyway"
}

// keepPrivate closes a planned file of a person's source to other users, if one of its originals is.
func (im *importer) keepPrivate(name string, originals ...string) {
	if im.atHome && slices.ContainsFunc(originals, func(original string) bool {
		info, err := im.Tree.Stat(original)
		return err == nil && info.Mode()&0o077 == 0
	}) {
		im.writes[im.resolved(name)].Mode &^= 0o077
	}
}

// keepCopiesPrivate is keepPrivate for the files that a version has from one copy.
func (im *importer) keepCopiesPrivate(v *version, c *clientCopy) {
	if !im.atHome {
		return
	}
	im.keepPrivate(v.file, c.Path)
	for _, asset := range v.assets {
		im.keepPrivate(path.Dir(v.file)+"/"+asset.Path, path.Dir(c.Path)+"/"+asset.Path)
	}
}

// mayBeToken says why a server or a hook stays where it is, or is "". A repository's settings have
// been through review. A home's are where people paste their tokens, under any name.
func (im *importer) mayBeToken(values ...any) string {
	if im.atHome && secret.LooksRandom(text.JSON(values)) {
		return "it has a value that may be a token; if it is none, add this to the source by hand"
	}
	return ""
}
