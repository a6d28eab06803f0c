package explain

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/workflow"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// fromHooks lists what our hooks add before the model's first reply.
func fromHooks(project *generators.Project, p *platforms.Platform) (loads []Load) {
	bytes, room := 0, 0
	runsOn := func(event spec.Event) bool {
		return slices.ContainsFunc(project.Output.HookEntries[p.Name], func(entry callback.Hook) bool { return entry.Event == event })
	}
	var start, reminder string
	if project.Source.Config.Builtin {
		start, reminder = workflow.FirstWords(project.Root, p)
	}
	if runsOn(spec.SessionStart) {
		bytes = len(start) + len(guard.Summary(project.Root))
		if limit := p.Hooks.ContextLimit; limit > 0 {
			bytes, room = min(bytes, limit), max(limit-bytes, 1)
		}
		imports := policy.ImportsOf(project.Source, project.Output.Imports[p.Name])
		files, _ := hook.ReadImports(project.Root, p.InstructionFiles(), imports, room) // the hook sends nothing if it fails
		for _, file := range files {
			loads = append(loads, newLoad("import, sent by our hook", file.Path, len(file.Text)))
		}
	}
	if runsOn(spec.UserPromptSubmit) {
		bytes += len(reminder)
	}
	if bytes > 0 {
		loads = append(loads, newLoad("our hooks' opening", "", bytes))
	}
	return loads
}
