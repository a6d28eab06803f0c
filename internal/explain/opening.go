package explain

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/workflow"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// opening counts the bytes that our hooks add before the model's first reply.
func opening(project *generators.Project, p *platforms.Platform) (bytes int) {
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
			bytes = min(bytes, limit)
		}
	}
	if runsOn(spec.UserPromptSubmit) {
		bytes += len(reminder)
	}
	return bytes
}
