package plan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// In a home, git may not have a copy of what an import adopted. So when we clean a folder or stop
// serving it, those files, entries and texts stay, and are the user's own again.

// An adoptedText is the part of our block that was the user's before an import.
type adoptedText struct {
	Text string `json:"text"`
	// Sources are the files that it comes from. They still identify it when their `places` lead
	// elsewhere, as when several clients are linked to one file and a variable moves one of them.
	Sources []string `json:"sources"`
}

// releases reports whether adopted things stay once they are no longer generated.
func (h *home) releases() bool { return h != nil && (h.cleaning || h.Leaving) }

// release makes the adopted entries of the stale outputs the user's again, and returns the
// adopted files, which are to stay too, by where their links lead.
func (p *planner) release(stale map[string][]lock.Record) (files map[string]bool) {
	if !p.home.releases() {
		return nil
	}
	text, _ := p.readLock(foundFile) // noteFound reports an error before anything is written
	records := lock.Parse(text).Records
	found := subjectsOf(records)
	isAdoptedEntry := func(record lock.Record) bool { return record.Key != "" && found[record.Subject()] }
	for path := range stale {
		p.owned[path], p.ownedInOrder = slices.DeleteFunc(slices.Clone(p.owned[path]), isAdoptedEntry), nil
	}
	return p.home.adoptedFiles(records)
}

// adoptedFiles returns the whole files among foundFile's records, by where their links lead.
// One file may have several names, and is adopted under all of them.
func (h *home) adoptedFiles(found []lock.Record) map[string]bool {
	if h == nil {
		return nil
	}
	files := map[string]bool{}
	for _, record := range found {
		if target, _, err := h.tree.Resolve(record.Path); err == nil && record.Kind == lock.Whole {
			files[target] = true
		}
	}
	return files
}

// compareReleased takes our notice out of an adopted file, which has one if we have rewritten it.
func (p *planner) compareReleased(path string) comparison {
	change, before, err := p.readShared(path, "")
	after := bytes.Replace(before, []byte("# "+prompt.PersonalNotice+text.LineEnd(before)), nil, 1)
	if err != nil || len(after) == len(before) {
		return comparison{}
	}
	change.After = fsx.Bytes(after)
	return comparison{path: change.Path, change: change}
}

// leftBehind returns the records of foundFile that a run must keep, in case it is killed while it releases them.
func (h *home) leftBehind(found []byte) []lock.Record {
	if !h.releases() {
		return nil
	}
	return lock.Parse(found).Records
}

// saysGenerated reports whether a file or block in a home has our notice. It is then not the user's
// own even if it was there first: a dotfiles repository may bring it from another machine.
func (h *home) saysGenerated(record lock.Record) bool {
	if h == nil {
		return false
	}
	if record.Kind != lock.Whole {
		return record.Kind == lock.Block // h.Adopted says which of its text is the user's
	}
	content, _ := fsx.ReadFile(h.tree, record.Path, trellisdir.MaxTextBytes) // a larger one is an asset, with no notice
	return prompt.HasPersonalNotice(content)
}

// restore changes the removal of a block so that the adopted text in it stays.
func (h *home) restore(change *Change, content []byte, at block.Span) {
	if h.releases() && at.Line != 0 && h.Adopted[change.Path].Text != "" {
		change.Action, change.After = Update, fsx.Bytes(block.Put(content, at, h.Adopted[change.Path].Text))
		change.Removed = []string{"our markers and what we added; your own text stays"}
	}
}

// placeFor returns where a block goes, given where it is. A new one goes around the adopted text
// if the file has that, as it does after a clean, so that the text is not there twice.
func (h *home) placeFor(ours *output.Block, content []byte, at block.Span) block.Span {
	if h == nil || at.Line != 0 {
		return at
	}
	own := []byte(strings.TrimSuffix(text.WithLineEndsOf(content, h.adoptedIn(ours).Text), text.LineEnd(content)))
	before, after, found := bytes.Cut(content, own)
	startsLine := len(bytes.TrimPrefix(before, []byte("\ufeff"))) == 0 || bytes.HasSuffix(before, []byte("\n"))
	rest, endsLine := bytes.CutPrefix(after, []byte(text.LineEnd(content)))
	if len(own) == 0 || !found || !startsLine || !endsLine && len(after) > 0 {
		return at
	}
	return block.Span{Start: len(before), End: len(content) - len(rest), Line: bytes.Count(before, []byte("\n")) + 1}
}

// adoptedIn returns the parts of a block whose `places` name its file, or did so in an earlier run.
func (h *home) adoptedIn(ours *output.Block) (adopted adoptedText) {
	isHere := func(place string) bool { target, _, _ := h.tree.Resolve(place); return target == ours.Path }
	var texts []string
	for _, part := range ours.Parts {
		item := part.Item
		if item != nil && (slices.ContainsFunc(item.Places, isHere) || slices.Contains(h.Adopted[ours.Path].Sources, item.Source)) {
			texts, adopted.Sources = append(texts, part.Text), append(adopted.Sources, item.Source)
		}
	}
	adopted.Text = strings.Join(texts, "\n")
	return adopted
}

// adoptedTexts returns the adopted text that each block has after this run. A text counts only
// in a file where we found it. On another machine the same source adds it, and it is ours there.
func (p *Plan) adoptedTexts() map[string]adoptedText {
	h, texts := p.planner.home, map[string]adoptedText{}
	for _, ours := range h.blocks {
		isNew := slices.ContainsFunc(p.comparisons, func(f comparison) bool { return f.path == ours.Path && f.added != nil })
		wasFound := h.Adopted[ours.Path].Text != "" || p.planner.options.EndsImport || !p.planner.tracks(ours.Path, lock.Block)
		if adopted := h.adoptedIn(ours); adopted.Text != "" && !isNew && wasFound {
			texts[ours.Path] = adopted
		}
	}
	return texts
}
