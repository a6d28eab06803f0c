package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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

// A home differs from a project in three ways. A variable may move a client's folder between two
// runs, and then our outputs move with it. Git cannot bring back what an import adopted, so that
// stays, as the user's own, in a folder that we leave or clean. And an empty folder may matter, as
// the target of a link, so we remove only those that we made.

const homeFile = trellisdir.Runtime + "/home.json"

// A homeRecord is what the lock does not say of a home.
type homeRecord struct {
	// Mounts are where the names in the lock were, when it was written.
	Mounts map[string]string `json:"mounts"`
	// Moving is set until a run has taken our outputs out of the folders that clients have left.
	Moving bool `json:"moving,omitempty"`
	// Made lists the folders that we made.
	Made []string `json:"made,omitempty"`
	// OwnText has, by file, the adopted text that is in our block.
	OwnText map[string]string `json:"ownText,omitempty"`
}

// A home is the planner's knowledge of one. It is nil for a project.
type home struct {
	homeRecord
	tree     *fsx.Tree
	saved    []byte
	cleaning bool
	blocks   []*output.Block
}

func (p *planner) readHome(out *output.Output, cleaning bool) (err error) {
	if p.tree.Home() == nil {
		return nil
	}
	h := &home{tree: p.tree, blocks: out.Blocks, cleaning: cleaning}
	if h.saved, err = p.readLock(homeFile); err == nil && h.saved != nil {
		err = json.Unmarshal(h.saved, &h.homeRecord)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; delete it", homeFile, err)
	}
	own := map[string]string{}
	for name, text := range h.OwnText {
		own[h.nameNow(name, lock.Block)] = text
	}
	h.OwnText, p.home = own, h
	return nil
}

// nameNow returns the name that a recorded file has in this run. If its folder has moved, and
// the user has not taken the file along, that is the name of the old place.
func (h *home) nameNow(name string, kind lock.Kind) string {
	before, recorded := (&fsx.Home{Dir: h.tree.Home().Dir, Mounts: h.Mounts}).Path(name)
	now, mounted := h.tree.Home().Path(name)
	if recorded && before != now && (!mounted || fsx.Exists(before)) {
		old := h.tree.NameOf(before)
		name, h.Moving = old, h.Moving || old != name
	}
	if kind != lock.Whole { // a shared file goes by where its links lead, and may have been linked since
		if target, _, err := h.tree.Resolve(name); err == nil {
			return target
		}
	}
	return name
}

// update returns a lock's text with the names of this run.
func (h *home) update(text []byte) []byte {
	if h == nil || text == nil {
		return text
	}
	updated, changed := lock.Parse(text), false
	for i, record := range updated.Records {
		updated.Records[i].Path = h.nameNow(record.Path, record.Kind)
		changed = changed || updated.Records[i] != record
	}
	if !changed {
		return text
	}
	return updated.Bytes()
}

// releases reports whether adopted things stay once they are no longer generated.
func (h *home) releases() bool { return h != nil && (h.cleaning || h.Moving) }

var errNotAtHome = errors.New("it is in none of the folders that the platforms' user.toml files list under [home]")

// admits refuses an output that is in no client's home folder.
func (h *home) admits(name string) error {
	if h == nil {
		return nil
	}
	if _, mounted := h.tree.Home().Path(name); !mounted {
		return errNotAtHome
	}
	return nil
}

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

// saysGenerated reports whether a file in a home has our notice. Such a file is not the user's
// own even if it was there first: a dotfiles repository may bring it from another machine.
func (h *home) saysGenerated(record lock.Record) bool {
	if h == nil || record.Kind != lock.Whole {
		return false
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

// prepareHome records what the changes will make or take over, before any of them is made.
func (p *Plan) prepareHome() error {
	h := p.planner.home
	if h == nil {
		return nil
	}
	if err := h.tree.MakePrivate(); err != nil {
		return err
	}
	for _, name := range []string{lock.File, localLockFile, pendingLockFile, foundFile} {
		if text, err := p.planner.readLock(name); err != nil {
			return err
		} else if h.Moving { // from here on their names are read by the new mounts
			if err := p.putLock(name, text); err != nil {
				return err
			}
		}
	}
	made := setOf(h.Made)
	for i, change := range p.Changes {
		if change.Action != Create {
			continue
		}
		for dir := filepath.Dir(p.tree.Abs(change.Path)); !made[dir] && !fsx.Exists(dir); dir = filepath.Dir(dir) {
			made[dir] = true
		}
		if p.isPrivate(change) {
			p.Changes[i].mode &^= 0o077
		}
	}
	h.Made, h.Mounts = slices.Sorted(maps.Keys(made)), p.tree.Home().Mounts
	maps.Copy(h.OwnText, p.ownText())
	return p.saveHome()
}

// isPrivate reports whether other users must not read a new file. A client may later save a
// token in its settings, and a copy is as private as its source.
func (p *Plan) isPrivate(change Change) bool {
	source, err := p.tree.Stat(change.Source)
	return change.shared && !strings.HasSuffix(change.Path, ".md") || err == nil && !source.IsDir() && source.Mode()&0o077 == 0
}

// settleHome ends a run whose lock is written.
func (p *Plan) settleHome() error {
	h := p.planner.home
	if h == nil {
		return nil
	}
	for _, dir := range slices.Backward(h.Made) {
		if !fsx.IsLink(dir) && fsx.IsFolder(dir) {
			_ = os.Remove(dir) // if it is empty now
		}
	}
	h.Made = slices.DeleteFunc(h.Made, func(dir string) bool { return !fsx.Exists(dir) })
	h.Moving, h.OwnText = false, p.ownText()
	return p.saveHome()
}

func (p *Plan) saveHome() error {
	h := p.planner.home
	text, _ := json.MarshalIndent(h.homeRecord, "", "  ") // it holds nothing but text
	if bytes.Equal(text, h.saved) {
		return nil
	}
	h.saved = text
	return p.putLock(homeFile, text)
}
