package render

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// rootRuleWriter returns the writer of the root's instructions and rules. A client that reads the
// first of several files stays with the one that the source places its text in, unless other
// clients need the file that would hide it.
func (r *renderer) rootRuleWriter() *ruleWriter {
	r.onFallback = r.Where(func(p *platforms.Platform) bool {
		return p.Instructions.FirstOf != nil && r.readsTeamFallback(p) && r.Repo.TeamFile(p.Instructions.Fallback).Kept != ""
	})
	for {
		writer := r.newRuleWriter(0)
		if ownCopy := writer.needOwnCopy(); ownCopy != 0 {
			writer = r.newRuleWriter(ownCopy)
		}
		hidden := r.Where(func(p *platforms.Platform) bool {
			return r.onFallback&r.Only(p) != 0 && writer.mayWrite(r.Repo.Real(p.Instructions.File))
		})
		if hidden == 0 {
			return writer
		}
		r.onFallback &^= hidden
	}
}

// toFallbacks changes the root's routes of the platforms that stay with their fallback.
func (r *renderer) toFallbacks(routes []route) []route {
	for i, via := range routes {
		if r.within == nil && r.onFallback&(1<<i) != 0 {
			routes[i].file = r.Repo.Real(via.platform.Instructions.Fallback)
		}
	}
	return routes
}

// mayWrite reports whether an instruction file may get a block.
func (w *ruleWriter) mayWrite(file string) bool {
	r := w.r
	for _, via := range w.routes {
		// Folders may add a pointer there, and connect may open the file to hide a fallback.
		fallback := via.platform.Instructions.Fallback
		if via.file == file && (len(r.Project.Folders) > 0 || fallback != "" && r.Repo.TeamFile(fallback).Kept == "") {
			return true
		}
	}
	uses := func(choice *place.Choice) bool {
		return slices.ContainsFunc(choice.Locations, func(s *place.Location) bool { return s.Path == file })
	}
	return slices.ContainsFunc(r.Project.Rules, func(rule *spec.Rule) bool {
		choice, _ := w.place(rule)
		return uses(choice) || rule.Activation != spec.Always && uses(w.pointers.Choose(choice.Unserved))
	})
}
