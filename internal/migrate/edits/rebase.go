package edits

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// versions returns our part of an edited file twice: as the source gives it now, and with
// the edit. If the source has changed since the file was generated, only git can say what
// the edit started from.
func (c *carrier) versions(conflict generators.Conflict, kind lock.Kind) (current, edited string, err error) {
	ourPart := func(file fsx.Content) (string, error) {
		content, err := fsx.ReadAll(file)
		if err != nil {
			return "", err
		}
		decoded, problems := schemas.DecodeText(conflict.Path, content)
		if kind != lock.Block {
			return decoded, problems.Err()
		}
		at, err := block.Find(conflict.Path, []byte(decoded))
		return strings.TrimRight(decoded[at.Start:at.End], "\n"), cmp.Or(problems.Err(), err)
	}
	current, _ = ourPart(conflict.After) // we made it
	if edited, err = ourPart(conflict.Before); err == nil && !c.wrote(conflict.Path, kind, current) {
		err = fmt.Errorf("%s has changed too, and git does not have the file as it was generated; make the edit there",
			conflict.Source)
		for _, revision := range []string{"", "HEAD", "HEAD~"} {
			// A failure gives no text, which matches nothing.
			committed, _ := git.Command(c.Project.Root, "cat-file", "blob", revision+":./"+conflict.Path).Output()
			if base, _ := ourPart(fsx.Bytes(committed)); c.wrote(conflict.Path, kind, base) {
				edited, err = mergeTexts(conflict.Source, base, current, edited)
				break
			}
		}
	}
	return current, edited, cmp.Or(err, checkSecrets(current, edited))
}

// wrote reports whether the lock has a text as our part of a file.
func (c *carrier) wrote(file string, kind lock.Kind, part string) bool {
	hashes := meaning.Hashes(file, kind, []byte(part))
	return slices.ContainsFunc(c.written[file], func(record lock.Record) bool {
		return record.Kind == kind && slices.Contains(hashes, record.Hash)
	})
}
