package render

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// For some clients, a file of their own hides the fallback in other folders too: the root's hides
// those below, and one in the folder where they start hides the root's. So such a client either
// reads the fallback at the root and in every folder, or gets a file of its own in each. That file
// holds a copy, since the client drops an import that leads out of the folder where it starts.

// needOwnFile returns the platforms that have a file of their own in the folder, or will get one.
func (f *folder) needOwnFile() place.Set {
	return f.Where(f.hasOwnFile) | f.newRuleWriter(0).needOwnCopy()
}

// copiesFallback reports whether a platform gets a copy of the shared file's text in place of that
// file. It cannot if the team has text there that is not in the source.
func (r *renderer) copiesFallback(p *platforms.Platform) bool {
	return r.copiesText&r.Only(p) != 0 && r.Repo.TeamFile(p.Instructions.Fallback).Text == ""
}

// hasText reports whether an instruction file holds text, or will.
func (w *ruleWriter) hasText(file string) bool {
	target := w.r.Repo.Real(file)
	return file != "" && (w.r.blockIn(target) != nil || w.pointed[target] != nil || w.r.Repo.TeamFile(file).Text != "")
}

// ownFile returns the file of a platform's own that exists or will, or "".
func (w *ruleWriter) ownFile(p *platforms.Platform) string {
	for _, file := range []string{p.Instructions.File, p.Instructions.Private} {
		if w.hasText(file) || w.r.Repo.TeamFile(file).Exists {
			return file
		}
	}
	// connect gives a client an empty file, to keep it from a fallback that is not meant for it.
	for _, via := range w.routes {
		fallback := p.Instructions.Fallback
		if via.platform == p && p.Instructions.Shares != "" && via.shared == "" && w.hasText(fallback) &&
			w.r.Repo.TeamFile(fallback).Whole() == "" {
			return via.file
		}
	}
	return ""
}

// fallsBack reports whether a platform gets text from its fallback, which a folder could hide.
func (w *ruleWriter) fallsBack(p *platforms.Platform) bool {
	own := p.Instructions
	isForIt := own.Shares == "" || w.fromShared&w.r.Only(p) != 0 || w.r.Repo.TeamFile(own.Fallback).Whole() != ""
	return p.Folders.HidesAbove && w.ownFile(p) == "" && w.hasText(own.Fallback) && isForIt
}

// followRoot makes each client read the same kind of file in the folder as it does at the root.
func (f *folder) followRoot(root *ruleWriter) {
	for i, via := range root.routes {
		p, own := via.platform, &f.Platforms[i].Instructions
		switch {
		case own.File == "":
		case root.fallsBack(p):
			// The folder does without the client's own file, which would hide the root's text. That is
			// not possible where other clients need the same file.
			canDoWithout := own.Shares != "" || via.file == root.r.Repo.Real(p.Instructions.Fallback)
			if canDoWithout && !f.hasOwnFile(f.Platforms[i]) {
				*own = platforms.Instructions{File: own.Fallback, Import: own.Import, MaxBytes: own.MaxBytes}
			}
		case p.Folders.HidesBelow && (root.ownFile(p) != "" || root.r.copiesText&(1<<i) != 0):
			// The client does not read the folder's fallback, so it gets a copy of the text. If only a file
			// of ours hides that fallback, it stays known here, so that the team's text in it is imported.
			if root.r.hasOwnFile(p) || root.ownFile(p) != "" && f.Repo.TeamFile(own.Fallback).Whole() == "" {
				own.Fallback = ""
			}
			f.copiesText |= 1 << i
			own.PreferFallback = false
		}
	}
}

// connectAll adds the imports of the folder's files, and reports what they hide.
func (f *folder) connectAll(root *ruleWriter) {
	for i, via := range f.texts.routes {
		f.connect(via, f.texts.fromShared&(1<<i) != 0)
		p := root.r.Platforms[i]
		if file := f.fileHidingRoot(root, p); file != "" {
			fix := "`trellis-gen import` brings its text into the source"
			if f.Repo.TeamFile(p.Instructions.Fallback).Text == "" {
				fix = "delete `places` from its source, and the text moves to the client's own file"
			}
			f.Report(loss.Loss{
				Class: loss.Lost, Kind: string(spec.KindInstructions), Name: p.Instructions.Fallback, Platform: p.Name,
				Source: p.Instructions.Fallback, Detail: "started in " + f.path + ", the client reads " + file + " and not this file",
				Fix: fix, Cause: "hidden from below",
			})
		}
		f.repeatFileNames(p)
		if p.Folders.OwnFileOnly {
			f.keepFallbackAtStart(via, p)
		}
	}
	for _, via := range f.texts.routes {
		for _, file := range slices.Compact([]string{via.file, via.shared}) {
			limit, block := via.platform.Instructions.MaxBytes, f.blockIn(file)
			if block != nil && limit > 0 && len(block.Text())+len(f.Repo.TeamFile(file).Text) > limit {
				f.reportCut(block, via.platform, len(block.Text())+len(f.Repo.TeamFile(file).Text))
			}
		}
	}
}

// fileHidingRoot returns the folder's file that keeps a platform from the root's text when it starts there, or "".
func (f *folder) fileHidingRoot(root *ruleWriter, p *platforms.Platform) string {
	if !root.fallsBack(p) {
		return ""
	}
	return f.texts.ownFile(f.platformIn(f.path, p))
}

// repeatFileNames gives the folder the root's setting that names a client's instruction files, if a start there misses it.
func (f *folder) repeatFileNames(p *platforms.Platform) {
	setting := p.Instructions.NamedIn
	if setting == nil || !p.Folders.OwnSettings {
		return
	}
	format := merge.FormatOf(setting.File)
	values, _ := merge.Decode(setting.File, format, f.Repo.Read(setting.File)) // a broken file sets nothing
	if names := values.Get(setting.Path...); names != nil {
		f.Merge(p, f.path+"/"+setting.File, format, merge.Entry{Path: setting.Path, Value: names, Default: true, Source: setting.File})
	}
}

// keepFallbackAtStart points to the team's text in a fallback that the client reads only when it starts in the folder.
func (f *folder) keepFallbackAtStart(via route, atRoot *platforms.Platform) {
	started := new(*via.platform)
	started.Instructions.Fallback = f.path + "/" + atRoot.Instructions.Fallback
	if f.blockIn(via.file) != nil && !f.hasOwnFile(started) && f.Repo.TeamFile(started.Instructions.Fallback).Text != "" {
		f.pointToFallback(route{platform: started, file: via.file})
	}
}
