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

// Git cannot bring back what an import adopted in a home. So that stays, as the user's own, in a
// folder that we leave or clean.

// releases reports whether adopted things stay once they are no longer generated.
func (h *home) releases() bool { return h != nil && (h.cleaning || h.Moving) }

// release makes the adopted entries of the stale outputs the user's again, and returns the
// adopted files, which are to stay too.
func (p *planner) release(stale map[string][]lock.Record) (files map[string]bool) {
	if !p.home.releases() {
		return nil
	}
	text, _ := p.readLock(foundFile) // noteFound reports an error before anything is written
	found, files := subjectsOf(lock.Parse(text).Records), map[string]bool{}
	isAdoptedEntry := func(record lock.Record) bool { return record.Key != "" && found[record.Subject()] }
	for path := range stale {
		files[path] = found[lock.Record{Path: path, Kind: lock.Whole}]
		p.owned[path] = slices.DeleteFunc(slices.Clone(p.owned[path]), isAdoptedEntry)
	}
	return files
}

// compareReleased takes our notice out of an adopted file, which has one if we have rewritten it.
func (p *planner) compareReleased(path string) comparison {
	change, before, err := p.readShared(path, "")
	after := bytes.Replace(before, []byte("# "+prompt.Notice+text.LineEnd(before)), nil, 1)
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
	if h == nil || record.Kind != lock.Whole {
		return h != nil && record.Kind == lock.Block // OwnText has what is the user's in one
	}
	content, _ := fsx.ReadFile(h.tree, record.Path, trellisdir.MaxTextBytes) // a larger one is an asset, with no notice
	return bytes.Contains(content, []byte(prompt.Notice))
}

// restore turns the removal of a block into that of all but the adopted text in it.
func (h *home) restore(change *Change, content []byte, at block.Span) {
	if h.releases() && at.Line != 0 && h.OwnText[change.Path] != "" {
		change.Action, change.After = Update, fsx.Bytes(block.Put(content, at, h.OwnText[change.Path]))
		change.Removed = []string{"the generated block, but for your own text"}
	}
}

// placeFor returns where a block goes, given where it is. A new one goes around the adopted text
// if the file has that, as it does after a clean, so that the text is not there twice.
func (h *home) placeFor(ours *output.Block, content []byte, at block.Span) block.Span {
	if h == nil || at.Line != 0 {
		return at
	}
	own := []byte(strings.TrimSuffix(text.WithLineEndsOf(content, h.adoptedText(ours)), text.LineEnd(content)))
	before, after, found := bytes.Cut(content, own)
	startsLine := len(bytes.TrimPrefix(before, []byte("\ufeff"))) == 0 || bytes.HasSuffix(before, []byte("\n"))
	rest, endsLine := bytes.CutPrefix(after, []byte(text.LineEnd(content)))
	if len(own) == 0 || !found || !startsLine || !endsLine && len(after) > 0 {
		return at
	}
	return block.Span{Start: len(before), End: len(content) - len(rest), Line: bytes.Count(before, []byte("\n")) + 1}
}

// adoptedText returns the parts of a block whose `places` name its file.
func (h *home) adoptedText(ours *output.Block) string {
	isHere := func(place string) bool { target, _, _ := h.tree.Resolve(place); return target == ours.Path }
	var texts []string
	for _, part := range ours.Parts {
		if part.Item != nil && slices.ContainsFunc(part.Item.Places, isHere) {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// ownText returns the adopted text that each block has after this run. It is the user's only
// where it was found: on another machine the same source adds it.
func (p *Plan) ownText() map[string]string {
	h, own := p.planner.home, map[string]string{}
	for _, ours := range h.blocks {
		isNew := slices.ContainsFunc(p.comparisons, func(f comparison) bool { return f.path == ours.Path && f.added != nil })
		wasFound := h.OwnText[ours.Path] != "" || p.planner.options.EndsImport || !p.planner.tracks(ours.Path, lock.Block)
		if adopted := h.adoptedText(ours); adopted != "" && !isNew && wasFound {
			own[ours.Path] = adopted
		}
	}
	return own
}
