package doctor

import (
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/personal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// checkUsersHooks looks for our entry in the home folder, for a client that runs no hooks of a project's.
func checkUsersHooks(project *generators.Project, p *platforms.Platform) (Finding, error) {
	finding := Finding{Check: "hooks", Platform: p.Name, Status: OK, Detail: "no hook is needed"}
	source := project.Source
	if !source.Config.Builtin && !source.Guard.HasRules() && len(source.Settings.Permissions) == 0 {
		return finding, nil
	}
	root, err := personal.Open()
	if err != nil {
		return finding, err
	}
	atHome, err := platforms.Open(fsx.Files(root)).AtHome(p.Name)
	if err != nil {
		return finding, err
	}
	entry := callback.Hook{Platform: p.Name, Event: spec.PreToolUse, User: true}
	if finding.Detail = "your personal hooks serve this project"; !hook.IsRegistered(root, atHome, entry) {
		finding.Status, finding.Fix = ToDo, "run `trellis-gen init -g --platforms "+p.Name+"`"
		finding.Detail = "it runs only a user's own hooks, and yours lack ours, so the project's rules and workflow lapse"
	}
	return finding, nil
}
