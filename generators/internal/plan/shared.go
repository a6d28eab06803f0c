package plan

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/gitconflict"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// createdKey marks a block's file as one that we created, and may remove.
const createdKey = "created"

// readShared starts the change to a file that the team also edits. before is nil if there is no file.
func (p *planner) readShared(path, source string) (change *Change, before []byte, err error) {
	change = &Change{Action: Create, Path: path, Source: source, mode: 0o666, shared: true}
	target, info, err := p.resolve(path)
	change.Path = target
	if err != nil || info == nil {
		return change, nil, err
	}
	change.Action, change.mode = Update, info.Mode().Perm()
	before, err = fsx.ReadFile(p.tree, target, output.MaxBytes)
	change.Before = orNone(before)
	return change, before, err
}

func (p *planner) compareBlock(ours *output.Block) comparison {
	return p.compareSharedText(ours.Path, ours)
}

// compareSharedText plans our block in a file, or its removal if ours is nil.
func (p *planner) compareSharedText(path string, ours *output.Block) comparison {
	change, content, err := p.readShared(path, ours.Source())
	f := comparison{path: change.Path, err: err}
	if p.adopt[f.path] {
		change.backup, content = true, nil
	}
	if bytes.IndexByte(content, 0) >= 0 { // UTF-16, to which we cannot add
		problem := schemas.Errorf(schemas.FileStart(path), "this is not UTF-8 text")
		f.err = schemas.Diagnostics{problem.WithHint("save the file as UTF-8")}
	}
	mended, disputed := p.mendText(path, f.path, content)
	if mended != nil {
		change.backup, content = true, mended
	}
	at, broken := block.Find(path, content)
	f.err = cmp.Or(f.err, disputed, broken)
	if f.err != nil {
		return f
	}
	createdRecord := lock.Record{Path: path, Kind: lock.Block, Key: createdKey}
	wholeFile := at.Line != 0 && at.End-at.Start == len(content) && !p.tracks(path, lock.Block)
	created := content == nil || wholeFile || slices.Contains(p.owned[path], createdRecord)
	var wanted []byte
	if ours == nil {
		after, _ := block.Remove(path, content) // Find has accepted it
		change.After = fsx.Bytes(after)
		if at.Line != 0 {
			change.Removed = []string{"the generated block"}
		}
		if created && len(bytes.TrimSpace(after)) == 0 {
			change.Action, change.After = Remove, nil
		}
		p.home.restore(change, content, at)
	} else {
		text, place := ours.Text(), p.home.placeFor(ours, content, at)
		wanted, change.After = []byte(text), fsx.Bytes(block.Put(content, place, text))
		f.records = []lock.Record{{Path: path, Kind: lock.Block, Hash: block.Hash(wanted)}}
		if created {
			f.records = append(f.records, createdRecord)
		}
		if place.Line == 0 && !p.adopt[f.path] {
			f.added = f.records
		}
	}
	found := content[at.Start:at.End]
	isListed := func(hash string) bool { return p.wrote(path, lock.Block, hash) }
	switch hash := block.Hash(found); {
	case mended != nil:
		f.change = change
	case at.Line == 0 && ours == nil && !change.backup: // it is gone already
	case at.Line != 0 && ours != nil && hash == f.records[0].Hash: // it is right
	case at.Line == 0, slices.ContainsFunc(meaning.Hashes(path, lock.Block, found), isListed):
		f.change = change
	case p.forced(path), p.changedByTools(path, f.path, lock.Block, found, wanted):
		f.change, change.backup = change, true
	default:
		f.conflicts = []Conflict{{
			Path: f.path, Line: at.Line, Source: change.Source, Edited: true, Before: change.Before, After: change.After,
		}}
	}
	return f
}

func (p *planner) compareMerge(m *output.Merge) comparison {
	source := trellisdir.Name + "/"
	if len(m.Entries) > 0 {
		source = m.Entries[0].Source
	}
	change, before, err := p.readSettings(m, source)
	f, content := comparison{path: change.Path, err: err}, before
	if err != nil {
		return f
	}
	if p.adopt[f.path] {
		change.backup, content = true, nil
	}
	owned := slices.Clone(p.options.Claims[m.Path])
	owned = append(owned, claimsOf(p.owned[m.Path])...)
	marked := gitconflict.Parse(content)
	mending := marked.Conflicts != nil && !merge.Parses(m.Format, content) // a string may quote a conflict
	if mending {
		var lost []merge.Claim
		if content, lost, f.err = p.mendSettings(m, marked, owned); f.err != nil {
			return f
		}
		change.backup, owned = true, append(owned, lost...)
	}
	if keys := p.mergedKeys(m.Path); keys != nil && (mending || p.unmodified()[f.path]) {
		change.backup, owned = true, append(owned, merge.Current(m.Path, m.Format, content, keys)...)
	}
	result, err := merge.Apply(m.Path, m.Format, content, m.Entries, owned, false)
	if err == nil && len(result.Conflicts) > 0 && p.forced(m.Path) {
		change.backup = true
		result, err = merge.Apply(m.Path, m.Format, content, m.Entries, owned, true)
		result.Conflicts = nil
	}
	if err != nil {
		f.err = err
		return f
	}
	for _, imported := range p.options.Claims[m.Path] { // one that stays as it is needs no backup
		change.backup = change.backup || !slices.Contains(result.Claims, imported)
	}
	for _, conflict := range result.Conflicts {
		edited := slices.ContainsFunc(owned, func(claim merge.Claim) bool { return claim.Key == conflict.Key })
		f.conflicts = append(f.conflicts, Conflict{
			Path: f.path, Line: conflict.Line, Source: cmp.Or(conflict.Source, source), Entry: conflict.Key,
			Edited: edited,
		})
	}
	f.records = recordsOf(m, result.Claims)
	if !p.adopt[f.path] {
		f.added = recordsOf(m, result.Added)
	}
	change.After, change.Removed = fsx.Bytes(result.Content), result.Removed
	unchanged := bytes.Equal(result.Content, before)
	if result.Remove || len(result.Content) == 0 && content == nil {
		change.Action, change.After, unchanged = Remove, nil, before == nil
	}
	if !unchanged && f.conflicts == nil {
		f.change = change
	}
	return f
}

func recordsOf(m *output.Merge, claims []merge.Claim) (records []lock.Record) {
	for _, claim := range claims {
		records = append(records, lock.Record{Path: m.Path, Kind: lock.Kind(m.Format), Hash: claim.Hash, Key: claim.Key})
	}
	return records
}
