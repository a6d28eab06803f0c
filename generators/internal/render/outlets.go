package render

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Most clients read one instruction file, AGENTS.md. The others have a file of
// their own and can take that one in, which keeps the text to one copy.

// An outlet is how always-on text reaches one platform.
type outlet struct {
	platform *platforms.Platform
	// file takes text for this platform; it may be shared with others.
	file string
	// joined is the shared file that the platform reads besides.
	joined string
	// linked is true if it reads that file already, with no help from us.
	linked bool
}

// outlets chooses each platform's instruction files, so that none hides a file
// of the team's. The platforms in apart keep to their own file if they can.
func (r *renderer) outlets(apart set) []outlet {
	outlets := make([]outlet, len(r.platforms))
	var inUse []string
	for i, p := range r.platforms {
		if p.Instructions.Shares == "" {
			outlets[i] = outlet{platform: p, file: r.layout.Real(r.commonFile(p.Instructions.File))}
			inUse = append(inUse, outlets[i].file)
		}
	}
	for i, p := range r.platforms {
		if p.Instructions.Shares != "" {
			outlets[i] = r.sharingOutlet(p, slices.Contains(inUse, r.layout.Real(p.Instructions.Shares)), apart&r.only(p) != 0)
		}
	}
	return outlets
}

// commonFile is where text goes for the platforms whose own file is file. That
// is the team's file which some of them fall back on, if all can do with it.
func (r *renderer) commonFile(file string) string {
	for _, p := range r.platforms {
		if own := p.Instructions; own.File == file && r.livesOnFallback(p) && r.allWouldRead(file, own.Fallback) {
			return own.Fallback
		}
	}
	return file
}

// sharingOutlet is the outlet of a platform that has a file of its own, and
// can take in the shared one. othersUseShared says whether there is a point in that.
func (r *renderer) sharingOutlet(p *platforms.Platform, othersUseShared, keepApart bool) outlet {
	own := p.Instructions
	file, shared := r.layout.Real(own.File), r.layout.Real(own.Shares)
	private := cmp.Or(r.layout.Real(own.Private), file)
	// An import there would reach the other platform too.
	linkedToAnother := r.those(func(other *platforms.Platform) bool { return other != p && r.readsAsOwn(other, private) }) != 0
	switch {
	case r.linkedByTeam(p):
		return outlet{platform: p, file: private, joined: shared, linked: true}
	case r.livesOnFallback(p):
		return outlet{platform: p, file: private, joined: shared}
	case !othersUseShared:
		return outlet{platform: p, file: file}
	case keepApart, linkedToAnother, own.Private != "" && r.hasOwnFile(p):
		return outlet{platform: p, file: private}
	}
	return outlet{platform: p, file: private, joined: shared}
}

// readsAsOwn reports whether a platform's own files lead to file.
func (r *renderer) readsAsOwn(p *platforms.Platform, file string) bool {
	return file == r.layout.Real(p.Instructions.File) || file == r.layout.Real(p.Instructions.Private)
}

// hasOwnFile reports whether the team made one of the platform's own files.
// Even an empty one hides the fallback.
func (r *renderer) hasOwnFile(p *platforms.Platform) bool {
	return r.layout.teamFile(p.Instructions.File).exists || r.layout.teamFile(p.Instructions.Private).exists
}

// livesOnFallback reports whether creating the platform's own file would hide
// text of the team's from it.
func (r *renderer) livesOnFallback(p *platforms.Platform) bool {
	return r.layout.teamFile(p.Instructions.Fallback).text != "" && !r.hasOwnFile(p)
}

// allWouldRead reports whether every platform that reads file could do with
// other instead.
func (r *renderer) allWouldRead(file, other string) bool {
	return r.those(func(p *platforms.Platform) bool {
		own := p.Instructions
		if own.Shares == file {
			return r.linkedByTeam(p)
		}
		return own.File == file && own.Fallback != other && !slices.Contains(own.AlsoReads, other)
	}) == 0
}

// linkedByTeam reports whether a link or an import of the team's gives the
// platform its shared file.
func (r *renderer) linkedByTeam(p *platforms.Platform) bool {
	own := p.Instructions
	return r.readsAsOwn(p, r.layout.Real(own.Shares)) || r.importsShared(p, own.File) || r.importsShared(p, own.Private)
}

func (r *renderer) importsShared(p *platforms.Platform, file string) bool {
	wanted := importLine(p, file)
	for line, fenced := range markdownLines(r.layout.teamFile(file).text) {
		for word := range strings.FieldsSeq(strings.ReplaceAll(line, "@./", "@")) {
			if !fenced && strings.TrimRight(word, ".,") == wanted {
				return true
			}
		}
	}
	return false
}

// importLine is the line by which a file takes in the platform's shared file.
func importLine(p *platforms.Platform, file string) string {
	relative, _ := filepath.Rel(path.Dir(file), p.Instructions.Shares) // both are relative
	return strings.ReplaceAll(p.Instructions.Import, "{path}", filepath.ToSlash(relative))
}

// outletSites makes a site of each instruction file.
func (r *renderer) outletSites(outlets []outlet, cost int) []*site {
	var sites []*site
	for _, o := range outlets {
		for _, file := range []string{o.joined, o.file} {
			if file == "" || slices.ContainsFunc(sites, func(s *site) bool { return s.path == file }) {
				continue
			}
			s := &site{path: file, cost: cost}
			for i, reader := range outlets {
				if file == reader.file || file == reader.joined || r.readsAsOwn(reader.platform, file) {
					s.serves |= 1 << i
				}
				if slices.ContainsFunc(reader.platform.Instructions.AlsoReads, func(also string) bool { return r.layout.Real(also) == file }) {
					s.readers |= 1 << i
				}
			}
			s.readers |= s.serves
			sites = append(sites, s)
		}
	}
	return sites
}

// link makes a platform read the shared file that holds text for it, and keeps
// it reading what our files would otherwise hide.
func (r *renderer) link(o outlet, needsShared bool) {
	p, own := o.platform, o.platform.Instructions
	fallback := r.layout.Real(own.Fallback)
	if o.joined == "" && r.blockIn(fallback) != nil && !r.hasOwnFile(p) {
		r.openBlock(o.file) // or it falls back on text that is not meant for it
	}
	hasBlock := r.blockIn(o.file) != nil || r.blockIn(r.layout.Real(own.File)) != nil
	hidesTeamText := hasBlock && o.file != fallback && r.livesOnFallback(p)
	switch {
	case o.linked:
	case own.Shares == "":
		if hidesTeamText {
			r.pointToFallback(o)
		}
	case o.joined == "", !needsShared && !hidesTeamText:
	case own.Bridge != "":
		r.write(&output.File{Path: own.Bridge, Source: r.blockIn(o.joined).Source(), Platforms: []string{p.Name}, Content: []byte(importLine(p, own.Bridge) + "\n")})
	case hasBlock || !own.PreferFallback || r.hasOwnFile(p):
		r.prepend(o.file, importLine(p, o.file)+"\n")
	}
}

func (r *renderer) pointToFallback(o outlet) {
	own := o.platform.Instructions
	r.prepend(o.file, "Also read and follow `"+own.Fallback+"`.\n")
	r.report(loss.Loss{
		Class: loss.Lost, Kind: string(spec.KindInstructions), Name: own.Fallback, Source: own.Fallback, Platform: o.platform.Name,
		Detail: "the client stops loading it now that " + own.File + " exists, so that file points to it",
	})
}

// blockIn returns our block in a file, or nil if there is none.
func (r *renderer) blockIn(file string) *output.Block {
	for _, block := range r.output.Blocks {
		if block.Path == file {
			return block
		}
	}
	return nil
}

// openBlock returns our block in a file, and starts one if there is none.
func (r *renderer) openBlock(file string) *output.Block {
	block := r.blockIn(file)
	if block == nil {
		block = &output.Block{Path: file}
		r.output.Blocks = append(r.output.Blocks, block)
	}
	return block
}

func (r *renderer) prepend(file, text string) {
	if block := r.openBlock(file); !slices.Contains(block.Parts, output.Part{Text: text}) {
		block.Parts = slices.Insert(block.Parts, 0, output.Part{Text: text})
	}
}
