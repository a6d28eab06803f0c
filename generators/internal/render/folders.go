package render

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A folder's items are rendered as the root's are, for the platforms as they are in that
// folder (platforms.Platform.In). A client that loads nothing there gets them at the root:
// text as a rule for the folder's paths, and skills as they are.

// A folder is a renderer whose platforms have their places in one sub-folder. Its project
// has that folder's rules alone, with their scopes as typed.
type folder struct {
	*renderer
	path string
	// atRoot are the project's platforms. The renderer has its own only between enter and leave.
	atRoot place.Platforms
	// texts writes its rules, once the root's instruction files are known.
	texts *ruleWriter
	// typed has each of its rules as the user typed it, with paths from the folder.
	typed map[*spec.Item]*spec.Rule
	// rules are its rules with their paths from the project root.
	rules []*spec.Rule
	// native has the platforms that need no copy of a rule at the root.
	native map[*spec.Item]place.Set
	// delivered has, by instruction file, the platforms for which our hook has been given it.
	delivered map[string]place.Set
}

// openFolders must run before a folder's item is placed.
func (r *renderer) openFolders() {
	if r.folders != nil {
		return
	}
	r.folders = map[string]*folder{}
	for _, name := range r.Project.Folders {
		state, inner := *r.State, *r
		state.Project, state.Platforms, state.Problems = new(*r.Project), nil, nil
		state.Project.Rules = nil
		inner.State, inner.choosers, inner.links = &state, choosers{}, nil
		inner.ruleIndex = ruleIndex{byItem: map[*spec.Item]*spec.Rule{}}
		inner.within = &folder{
			renderer: &inner, path: name, atRoot: r.Platforms,
			typed: map[*spec.Item]*spec.Rule{}, native: map[*spec.Item]place.Set{},
			delivered: map[string]place.Set{},
		}
		r.folders[name] = inner.within
	}
}

// findFolderRules gives each folder its rules, and finds the clients that load them there.
func (r *renderer) findFolderRules() {
	r.openFolders()
	for _, rule := range r.Project.Rules {
		if rule.Folder != "" {
			r.folders[rule.Folder].add(rule)
		}
	}
	hiding := r.Where(func(p *platforms.Platform) bool { return p.Folders.HidesAbove && p.Instructions.Shares != "" })
	for _, name := range r.Project.Folders {
		f := r.folders[name]
		leave := f.enter()
		for item, typed := range f.typed {
			if typed.Activation != spec.Always {
				f.native[item] = f.servedByPlaces(typed)
			}
		}
		if hiding&^r.copiesText != 0 {
			r.copiesText |= hiding & f.needOwnFile()
		}
		leave()
	}
}

// enter gives the folder its platforms until leave is called. They take too much memory to keep for every folder.
func (f *folder) enter() (leave func()) {
	if f.Platforms != nil { // a link in one of its texts leads to one of its skills
		return func() {}
	}
	for _, p := range f.atRoot {
		f.Platforms = append(f.Platforms, f.platformIn(f.path, p))
	}
	return func() { f.Platforms, f.texts = nil, nil }
}

// platformIn is Platform.In, without instruction files if a link leads one of them out of the
// folder, as to the root's. The folder's text would reach every conversation from there.
func (r *renderer) platformIn(folder string, p *platforms.Platform) *platforms.Platform {
	in := p.In(folder)
	own := in.Instructions
	if slices.ContainsFunc([]string{own.File, own.Private, own.Shares}, func(file string) bool {
		return file != "" && !strings.HasPrefix(r.Repo.Real(file), folder+"/")
	}) {
		in.Instructions, in.Folders.Loads = platforms.Instructions{}, ""
	}
	return in
}

func (f *folder) add(rule *spec.Rule) {
	typed := new(*rule)
	typed.Activation, typed.Paths = rule.Local.Activation, rule.Local.Paths
	f.Project.Rules, f.rules = append(f.Project.Rules, typed), append(f.rules, rule)
	f.typed[&rule.Item], f.ruleIndex.byItem[&typed.Item] = typed, typed
}

// servedByPlaces returns the platforms that get a scoped rule from the files that the team wrote for it.
func (f *folder) servedByPlaces(typed *spec.Rule) (served place.Set) {
	for _, s := range f.keptTargets(&typed.Item).locations {
		// A client that borrows the file would read its paths from another folder.
		served |= s.Serves & f.Where(func(p *platforms.Platform) bool {
			return p.Folders.PathsFromRoot == s.Owner.Folders.PathsFromRoot
		})
	}
	return served & f.Audience(&typed.Item)
}

// loading returns the platforms that load the folder's instruction files at one of some times.
func (f *folder) loading(times ...platforms.Loading) place.Set {
	return f.Where(func(p *platforms.Platform) bool { return slices.Contains(times, p.Folders.Loads) })
}

// placeOfFolder chooses where a folder's rule goes: in that folder, or at the root for the other clients.
func (w *ruleWriter) placeOfFolder(rule *spec.Rule) (*place.Choice, keptFiles) {
	r, f := w.r, w.r.within
	audience := r.Audience(&rule.Item)
	if f == nil {
		audience &^= r.folders[rule.Folder].native[&rule.Item]
		return r.chooserFor(&rule.Item, w.rules[rule.Activation]).Choose(audience), keptFiles{}
	}
	var kept keptFiles
	if rule.Kind == spec.KindInstructions {
		kept = w.keptInstructions(&rule.Item)
	} else {
		kept = r.keptTargets(&rule.Item)
	}
	if rule.Activation != spec.Always {
		return w.instructions.Choose(f.servedByPlaces(rule), kept.locations...), kept
	}
	scoping := f.loading(platforms.LoadsAtStart, platforms.LoadsOnRead)
	// A client that loads the file in every conversation does better with a rule, unless others need that file.
	for p := range f.Each(f.loading(platforms.LoadsAlways)) {
		sharesFile := func(other *platforms.Platform) bool { return other.Instructions.File == p.Instructions.File }
		if audience&scoping&f.Where(sharesFile) != 0 {
			scoping |= f.Only(p)
		}
	}
	for _, s := range kept.locations {
		scoping |= s.Serves
	}
	return w.instructions.Choose(audience&scoping, kept.locations...), kept
}

// folderRules writes every folder's instructions and rules, once the root's own are written.
func (w *ruleWriter) folderRules() {
	r := w.r
	for _, name := range r.Project.Folders {
		f := r.folders[name]
		if f.rules == nil {
			continue
		}
		leave := f.enter()
		f.links = r.links
		f.followRoot(w)
		f.texts = f.newRuleWriter(0)
		if ownCopy := f.texts.needOwnCopy(); ownCopy != 0 {
			f.texts = f.newRuleWriter(ownCopy)
		}
		for _, rule := range f.rules {
			if rule.Kind == spec.KindInstructions && rule.Body.Text == "" && !rule.Body.PerPlatform() {
				continue // it only asks for the folder's settings
			}
			f.write(w, rule)
			if rule.Local.Activation == spec.Always {
				w.write(rule)
			}
		}
		f.connectAll(w)
		leave()
	}
}

// write writes a rule's copies in the folder.
func (f *folder) write(root *ruleWriter, rule *spec.Rule) {
	typed := f.typed[&rule.Item]
	chosen, kept := f.texts.place(typed)
	choice, audience := *chosen, f.Audience(&rule.Item)
	var readers, served place.Set
	for _, s := range choice.Locations {
		readers, served = readers|s.Readers&audience, served|s.Serves&audience
	}
	if typed.Activation == spec.Always {
		f.native[&rule.Item] = served
	}
	// A client with no copy here gets one at the root, so nothing is lost. And a client that the rule is
	// for may read any copy: that is reported below as an overlap.
	choice.Unserved, choice.Served = 0, nil
	choice.Remarks = slices.DeleteFunc(slices.Clone(choice.Remarks), func(remark loss.Loss) bool {
		return remark.Class == loss.Widened && rule.Targets(remark.Platform)
	})
	for _, s := range choice.Locations {
		choice.Served = append(choice.Served, f.Names(s.Serves&f.native[&rule.Item]))
		if s.Target == nil {
			for p := range f.Each(s.Readers & audience & f.loading(platforms.LoadsAlways)) {
				f.Advise(loss.Overlap, &rule.Item, p, "", "the client loads %s in every conversation, wherever it works", s.Path)
			}
		}
	}
	for p := range f.Each(readers &^ f.native[&rule.Item]) {
		f.Advise(loss.Overlap, &rule.Item, p, "", "the client may find it both in %s and at the root", f.path)
	}
	f.reportChoice(&rule.Item, &choice)
	for i, s := range choice.Locations {
		f.deliver(root, rule, s, f.texts.writeCopy(typed, s, choice.Served[i], kept.pathAt(i)))
	}
}

// closeFolders collects what went wrong in them.
func (r *renderer) closeFolders() {
	for _, f := range r.folders {
		for i, problem := range f.Problems {
			if !slices.Contains(f.Problems[:i], problem) { // a rule's places are looked up more than once
				r.Problems.Add(problem)
			}
		}
	}
}
