package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// applyTextEdit makes in source the edit that turned before into after. Before is
// the client's version of source, which may spell some lines differently, as with
// {{args}} for $ARGUMENTS. If such a line was edited, the edit wins.
func applyTextEdit(source, before, after string) string {
	if sameText(before, after) {
		return source
	}
	edits := udiff.Lines(before, after)
	respellings := slices.DeleteFunc(lineEdits(before, source), func(respelling udiff.Edit) bool {
		overlaps := func(edit udiff.Edit) bool { return edit.Start < respelling.End && respelling.Start < edit.End }
		return slices.ContainsFunc(edits, overlaps)
	})
	if merged, ok := udiff.Merge(respellings, edits); ok {
		if text, err := udiff.Apply(before, merged); err == nil {
			return text
		}
	}
	return after
}

// lineEdits is udiff.Lines, but a change of n lines into n others becomes n
// edits of one line each.
func lineEdits(before, after string) (edits []udiff.Edit) {
	for _, edit := range udiff.Lines(before, after) {
		old, replacement := slices.Collect(strings.Lines(before[edit.Start:edit.End])), slices.Collect(strings.Lines(edit.New))
		if len(old) != len(replacement) {
			edits = append(edits, edit)
			continue
		}
		for i, line := range old {
			edits = append(edits, udiff.Edit{Start: edit.Start, End: edit.Start + len(line), New: replacement[i]})
			edit.Start += len(line)
		}
	}
	return edits
}

// ourPart returns the generated part of a file: its block, or else all of it.
func ourPart(kind lock.Kind, content string) string {
	if kind != lock.Block {
		return content
	}
	lines := slices.Collect(strings.Lines(strings.TrimPrefix(string(lock.WithLF([]byte(content))), "\ufeff")))
	start := slices.IndexFunc(lines, isMarker)
	length := slices.IndexFunc(lines[start+1:], isMarker)
	if start < 0 || length < 0 {
		return ""
	}
	return strings.TrimSuffix(strings.Join(lines[start:start+length+2], ""), "\n")
}

func (m *migrator) wrote(file string, kind lock.Kind, part string) bool {
	hashes := meaning.Hashes(file, kind, []byte(part))
	isRecord := func(record lock.Record) bool { return record.Kind == kind && slices.Contains(hashes, record.Hash) }
	return slices.ContainsFunc(m.locked[file], isRecord)
}

// rebase returns our part of an edited file as if the edit had been made to
// what the source gives now. If the source has changed since the file was
// generated, only git can say what the edit started from.
func (m *migrator) rebase(conflict generators.Conflict, kind lock.Kind) (string, error) {
	source, problems := schemas.DecodeText(conflict.Path, conflict.Before)
	edited, current := ourPart(kind, source), ourPart(kind, string(lock.WithLF(conflict.After)))
	if problems != nil || m.wrote(conflict.Path, kind, current) {
		return edited, problems.Err()
	}
	for _, revision := range []string{"", "HEAD", "HEAD~"} {
		// A failure gives no text, which matches nothing.
		committed, _ := git.Command(m.tree.Abs("."), "show", revision+":./"+conflict.Path).Output()
		base := ourPart(kind, string(lock.WithLF(committed)))
		if m.wrote(conflict.Path, kind, base) {
			return mergeTexts(conflict.Source, base, current, edited)
		}
	}
	return "", fmt.Errorf(
		"%s has changed too, and git does not have the file as it was generated; make the edit there", conflict.Source)
}

// importBlockEdit copies each edit in a generated block to the source that the edited text came from.
func (m *migrator) importBlockEdit(conflict generators.Conflict) error {
	blocks := m.project.Output.Blocks
	i := slices.IndexFunc(blocks, func(block *generators.Block) bool { return m.resolved(block.Path) == conflict.Path })
	if i < 0 {
		return errors.New("the source no longer has this block; move the text that you want out of it")
	}
	edited, err := m.rebase(conflict, lock.Block)
	if err != nil {
		return err
	}
	current := withoutMarkers(ourPart(lock.Block, string(conflict.After)))
	edits, end := udiff.Lines(current, withoutMarkers(edited)), 0
	for _, part := range blocks[i].Parts {
		start := end
		end = min(start+len(part.Text)+1, len(current)) // with the blank line that follows
		var own []udiff.Edit
		for ; len(edits) > 0 && edits[0].End <= end && (edits[0].Start < end || end == len(current)); edits = edits[1:] {
			own = append(own, udiff.Edit{Start: edits[0].Start - start, End: edits[0].End - start, New: edits[0].New})
		}
		if len(edits) > 0 && edits[0].Start < end {
			return errors.New("one edit runs across the text of two sources; make it in them")
		}
		if own != nil {
			if err := m.importPartEdit(part.Item, current[start:end], own); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *migrator) importPartEdit(model *spec.Item, before string, edits []udiff.Edit) error {
	if model == nil {
		return errors.New("the edit is in text that trellis-gen adds itself; write outside the block instead")
	}
	after, err := udiff.Apply(before, edits)
	if kind := secretIn(after); kind != "" && secretIn(before) == "" {
		err = fmt.Errorf("it holds a secret (%s)", kind)
	}
	if err = errors.Join(err, editable(model.Source)); err != nil {
		return err
	}
	it := m.savedItem(model)
	if it.doc == nil {
		return fmt.Errorf("its source %s cannot be read", model.Source)
	}
	it.doc.body = applyTextEdit(it.doc.body, trimmed(before), trimmed(after))
	return m.saveEdit(it)
}

func (m *migrator) saveEdit(it *item) error {
	merged, err := m.withEarlierEdits(it.file, it.saved, it.doc.String())
	m.writeText(it.file, merged)
	return err
}

// withEarlierEdits joins an edit of a source to those that came through other
// clients' files in this run.
func (m *migrator) withEarlierEdits(source, saved, edited string) (string, error) {
	earlier, known := m.editedSources[source]
	var err error
	if known {
		edited, err = mergeTexts(source, saved, earlier, edited)
	}
	m.editedSources[source] = edited
	return edited, err
}

func mergeTexts(source, base, one, other string) (string, error) {
	merged, ok := udiff.Merge(udiff.Lines(base, one), udiff.Lines(base, other))
	if !ok {
		return "", fmt.Errorf("%s has another change in the same lines; make the edit there", source)
	}
	return udiff.Apply(base, merged)
}
