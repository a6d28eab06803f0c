package doctor

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/personal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/trust"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// checkUserHook offers the person's entry that holds a client to the project's rules when it starts
// in a sub-folder. Its lack fails nothing, since a team may always start at the root.
func checkUserHook(project *generators.Project, p *platforms.Platform) []Finding {
	restricts := func(rule spec.Permission) bool { return rule.Effect != spec.Allow }
	source := project.Source
	if source.Config.Personal || !p.Folders.OwnSettings ||
		!source.Guard.HasRules() && !slices.ContainsFunc(source.Settings.Permissions, restricts) {
		return nil
	}
	home, err := personal.Open()
	if err != nil {
		return nil // `doctor -g` reports it
	}
	atHome, err := platforms.Open(fsx.Files(home)).Get(p.Name)
	if err != nil || !atHome.Hooks.Entries.ForProjects {
		return nil
	}
	finding := Finding{Check: "user-hook", Platform: p.Name, Status: OK, Detail: "rules hold when it starts at the root"}
	switch {
	case !hook.IsRegistered(home, atHome, callback.Hook{Platform: p.Name, Event: spec.PreToolUse, User: true}):
		finding.Fix = "to hold them from any sub-folder, add our hook to your home folder: " +
			"`trellis-gen init -g --platforms " + p.Name + "`"
	case !trust.Trusts(atHome, project.Root):
		finding.Fix = "to hold them from any sub-folder, start " + p.Title + " in " + project.Root + " and trust that folder"
	default:
		finding.Detail = "rules hold in sub-folders, through the hook in your home folder"
	}
	return []Finding{finding}
}
