// Package render turns a source into the files, blocks and settings entries of
// each platform. It writes nothing.
package render

import (
	"cmp"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/hooks"
	"github.com/trellis-gen/trellis-gen/generators/internal/limits"
	"github.com/trellis-gen/trellis-gen/generators/internal/link"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/page"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A renderer has a method for each kind of item.
type renderer struct {
	*build.State
	templates *page.Templates
	plain     *platforms.Platform // holds the built-in shared templates
	choosers  choosers
	links     *link.Linker
	draft     draft // reused, since there is one for each output
	limits    *limits.Translator
	ruleIndex ruleIndex
	// limitsByHook is the platforms on which our hook can hold an agent to its limit.
	limitsByHook place.Set
	// limitedByHook lists, by platform, the agents whose limit is left to our hook.
	limitedByHook map[string][]*spec.Agent
	// blocks has the Output's, by file.
	blocks map[string]*output.Block
	// folders has each sub-folder by its path, once openFolders has run. Within is set on the renderer of one.
	folders map[string]*folder
	within  *folder
	// copiesText are the platforms that get a copy of the shared file's text, since their own file would hide it.
	copiesText place.Set
	// onFallback are the platforms that go on reading a place of the source, since we write no file that hides it.
	onFallback place.Set
}

// Render compiles a project for the enabled platforms. The output is usable
// only if no diagnostic is an error.
func Render(project *spec.Project, enabled []*platforms.Platform, repo *build.Repo) (*output.Output, schemas.Diagnostics) {
	enabled = slices.SortedFunc(slices.Values(enabled), func(a, b *platforms.Platform) int { return cmp.Compare(a.Name, b.Name) })
	noteKeptInstructions(project, repo)
	for i, p := range enabled {
		enabled[i] = view.Configured(p, repo.Read)
	}
	state := build.New(project, enabled, repo, len(project.Rules))
	if len(enabled) > place.MaxPlatforms {
		at := schemas.FileStart(trellisdir.Config)
		state.Problems.Add(schemas.Errorf(at, "more platforms are enabled than the limit of %d", place.MaxPlatforms))
		return state.Output, state.Problems
	}
	r := newRenderer(state, indexRules(project), map[string][]*spec.Agent{})
	r.items()
	ofItems := r.Output.Files
	var paths *pathChecker
	parallel.Do(func() {
		r.skillSettings()
		r.settings()
		hooks.Render(state, r.templates, r.limitedByHook)
	}, func() {
		paths = newPathChecker(cap(ofItems))
		paths.add(ofItems)
	})
	paths.add(r.Output.Files[len(ofItems):])
	r.Problems.Add(paths.problems...)
	r.gitignore()
	r.Problems.Add(r.Output.Accept(project.Config)...)
	return r.Output, r.Problems.Sorted()
}

func newRenderer(state *build.State, rules ruleIndex, limitedByHook map[string][]*spec.Agent) *renderer {
	r := &renderer{
		State: state, templates: page.NewTemplates(state), plain: platforms.Plain(), limits: limits.NewTranslator(state.Project),
		ruleIndex: rules, limitedByHook: limitedByHook, blocks: map[string]*output.Block{},
	}
	r.choosers, r.links = r.newChoosers(), link.New(state, r.copiesOf)
	return r
}

// items renders the four kinds side by side, each with a renderer of its own. Rules get r,
// since only they add to the files that we share with the team.
func (r *renderer) items() {
	fork := func(items int) *renderer { return newRenderer(r.Fork(items), r.ruleIndex, r.limitedByHook) }
	agents, skills, commands := fork(len(r.Project.Agents)), fork(len(r.Project.Skills)), fork(len(r.Project.Commands))
	parallel.Do(agents.agents, commands.commands, r.rules, skills.skills) // the slowest first
	for _, each := range []*renderer{r, agents, skills, commands} {
		each.closeFolders()
	}
	r.Join(agents.State, skills.State, commands.State)
}
