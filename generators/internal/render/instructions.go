package render

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/link"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Most clients read one instruction file, AGENTS.md. The others have a file of
// their own, which can import that one, so that the text is written only once.
// Some also have a fallback: a file that they read only while their own is absent.
// Creating a client's own file would hide the team's text in its fallback.

// A route is how always-on text reaches one platform.
type route struct {
	platform *platforms.Platform
	// file takes text for this platform; it may be shared with others.
	file string
	// shared is the shared file that the platform reads besides.
	shared string
	// linkedByTeam is true if it reads that file already, with no help from us.
	linkedByTeam bool
}

// routes chooses each platform's instruction files, so that none hides a file of
// the team's. The platforms in ownCopy do without the shared file if they can.
func (r *renderer) routes(ownCopy place.Set) []route {
	routes := make([]route, len(r.Platforms))
	var inUse []string
	for i, p := range r.Platforms {
		if p.Instructions.Shares == "" {
			routes[i] = route{platform: p, file: r.Repo.Real(r.commonFile(p.Instructions.File))}
			inUse = append(inUse, routes[i].file)
		}
	}
	for i, p := range r.Platforms {
		if p.Instructions.Shares != "" {
			routes[i] = r.sharingRoute(p, slices.Contains(inUse, r.Repo.Real(p.Instructions.Shares)), ownCopy&r.Only(p) != 0)
		}
	}
	return routes
}

// commonFile returns the file to write in for the platforms that read file. If the
// team keeps its text in their fallback, and all of them would read that, we
// write there too, since creating file would hide it.
func (r *renderer) commonFile(file string) string {
	for _, p := range r.Platforms {
		if own := p.Instructions; own.File == file && r.readsTeamFallback(p) && r.allWouldRead(file, own.Fallback) {
			return own.Fallback
		}
	}
	return file
}

// sharingRoute is the route of a platform that has a file of its own, and can
// import the shared one. That is worth doing only if others use the shared file.
func (r *renderer) sharingRoute(p *platforms.Platform, othersUseShared, ownCopy bool) route {
	own := p.Instructions
	file, shared := r.Repo.Real(own.File), r.Repo.Real(own.Shares)
	private := cmp.Or(r.Repo.Real(own.Private), file)
	// An import there would reach the other platform too.
	linkedToAnother := r.Where(func(other *platforms.Platform) bool { return other != p && r.readsAsOwn(other, private) }) != 0
	switch {
	case r.linkedByTeam(p):
		return route{platform: p, file: private, shared: shared, linkedByTeam: true}
	case r.copiesFallback(p) && (othersUseShared || r.readsTeamFallback(p)):
		return route{platform: p, file: private}
	case r.readsTeamFallback(p):
		return route{platform: p, file: private, shared: shared}
	case !othersUseShared:
		return route{platform: p, file: file}
	case ownCopy, linkedToAnother, own.Private != "" && r.hasOwnFile(p):
		return route{platform: p, file: private}
	}
	return route{platform: p, file: private, shared: shared}
}

// readsAsOwn reports whether a platform's own files lead to file.
func (r *renderer) readsAsOwn(p *platforms.Platform, file string) bool {
	return file == r.Repo.Real(p.Instructions.File) || file == r.Repo.Real(p.Instructions.Private)
}

// hasOwnFile reports whether the team made one of the platform's own files.
// Even an empty one hides the fallback.
func (r *renderer) hasOwnFile(p *platforms.Platform) bool {
	return r.Repo.TeamFile(p.Instructions.File).Exists || r.Repo.TeamFile(p.Instructions.Private).Exists
}

// readsTeamFallback reports whether creating the platform's own file would hide
// text of the team's from it.
func (r *renderer) readsTeamFallback(p *platforms.Platform) bool {
	return r.Repo.TeamFile(p.Instructions.Fallback).Whole() != "" && !r.hasOwnFile(p)
}

// allWouldRead reports whether every platform that reads file could do with
// other instead.
func (r *renderer) allWouldRead(file, other string) bool {
	return r.Where(func(p *platforms.Platform) bool {
		own := p.Instructions
		if own.Shares == file {
			return r.linkedByTeam(p)
		}
		return own.File == file && own.Fallback != other && !slices.Contains(own.AlsoReads, other)
	}) == 0
}

// linkedByTeam reports whether a link, an import or a setting of the team's gives the
// platform its shared file.
func (r *renderer) linkedByTeam(p *platforms.Platform) bool {
	own := p.Instructions
	return slices.Contains(own.AlsoReads, own.Shares) || r.readsAsOwn(p, r.Repo.Real(own.Shares)) ||
		r.importsShared(p, own.File) || r.importsShared(p, own.Private)
}

func (r *renderer) importsShared(p *platforms.Platform, file string) bool {
	wanted := importLine(p, file)
	for line, fenced := range link.Lines(r.Repo.TeamFile(file).Whole()) {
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

// instructionLocations makes a location of each instruction file.
func (r *renderer) instructionLocations(routes []route, cost int) []*place.Location {
	var locations []*place.Location
	for _, via := range routes {
		for _, file := range []string{via.shared, via.file} {
			if file == "" || slices.ContainsFunc(locations, func(s *place.Location) bool { return s.Path == file }) {
				continue
			}
			s := &place.Location{Path: file, Cost: cost}
			for i, reader := range routes {
				if file == reader.file || file == reader.shared || r.readsAsOwn(reader.platform, file) {
					s.Serves |= 1 << i
				}
				if slices.ContainsFunc(reader.platform.InstructionFiles(), func(also string) bool { return r.Repo.Real(also) == file }) {
					s.Readers |= 1 << i
				}
			}
			s.Readers |= s.Serves
			locations = append(locations, s)
		}
	}
	return locations
}

// connect makes a platform read the shared file that holds text for it, and keeps
// it reading what our files would otherwise hide.
func (r *renderer) connect(via route, needsShared bool) {
	p, own := via.platform, via.platform.Instructions
	fallback := r.Repo.Real(own.Fallback)
	if via.shared == "" && r.blockIn(fallback) != nil && !r.hasOwnFile(p) && r.Repo.TeamFile(fallback).Kept == "" {
		r.openBlock(via.file) // or it falls back on text that is not meant for it
	}
	hasBlock := r.blockIn(via.file) != nil || r.blockIn(r.Repo.Real(own.File)) != nil
	hidesTeamText := hasBlock && via.file != fallback && r.readsTeamFallback(p) && r.Repo.TeamFile(fallback).Text != ""
	switch {
	case via.linkedByTeam:
	case own.Shares == "":
		if hidesTeamText {
			r.pointToFallback(via)
		}
	case via.shared == "", !needsShared && !hidesTeamText:
	case own.Bridge != "" && r.sourceHasBridge(p):
	case own.Bridge != "":
		r.Write(&output.File{
			Path: own.Bridge, Source: r.blockIn(via.shared).Source(), Platforms: []string{p.Name},
			Content: []byte(bridgeText(p)),
		})
	case hasBlock || !own.PreferFallback || r.hasOwnFile(p):
		r.prepend(via.file, importLine(p, via.file)+"\n")
	}
}

// sourceHasBridge reports whether a rule of the source does the bridge's job in its place, as
// after an import of what `clean --keep` left.
func (r *renderer) sourceHasBridge(p *platforms.Platform) bool {
	bridge := p.Instructions.Bridge
	return slices.ContainsFunc(r.Project.Rules, func(rule *spec.Rule) bool {
		return rule.Activation == spec.Always && slices.Contains(rule.Places, bridge) &&
			strings.Contains(rule.Body.Text, importLine(p, bridge))
	})
}

// bridgeText imports the shared file. A client may drop that import when it starts in a sub-folder,
// so the text also points to the file, for when our hook does not send it.
func bridgeText(p *platforms.Platform) string {
	own := p.Instructions
	content := importLine(p, own.Bridge) + "\n"
	if p.Folders.HidesAbove {
		content += "\nRead the project root's `" + own.Shares + "` now, unless it is already in your context.\n"
	}
	return content
}

func (r *renderer) pointToFallback(via route) {
	own := via.platform.Instructions
	r.prepend(via.file, "Also read and follow `"+r.Repo.Mention(own.Fallback)+"`.\n")
	r.Report(loss.Loss{
		Class: loss.Lost, Kind: string(spec.KindInstructions), Name: own.Fallback, Source: own.Fallback, Platform: via.platform.Name,
		Detail: "the client stops loading it now that " + own.File + " exists, so that file points to it",
		Fix:    "`trellis-gen import` brings its text into the source",
	})
}

// blockIn returns our block in a file, or nil if there is none.
func (r *renderer) blockIn(file string) *output.Block { return r.blocks[file] }

// openBlock returns our block in a file, and starts one if there is none.
func (r *renderer) openBlock(file string) *output.Block {
	block := r.blockIn(file)
	if block == nil {
		block = &output.Block{Path: file, Personal: r.Project.Config.Personal}
		r.Output.Blocks, r.blocks[file] = append(r.Output.Blocks, block), block
	}
	return block
}

func (r *renderer) prepend(file, text string) {
	if block := r.openBlock(file); !slices.Contains(block.Parts, output.Part{Text: text}) {
		block.Parts = slices.Insert(block.Parts, 0, output.Part{Text: text})
	}
}
