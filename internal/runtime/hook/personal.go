package hook

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// This file is about the entries that `generate -g` puts in a client's home folder. They run in
// every repository, trusted or not. So they take nothing from a project but its folder, until
// forProject has found that the client trusts it.

// personalFiles gives a person's platforms and policy the names that they have in a project.
func personalFiles() (fs.FS, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	state, _ := trellisdir.PersonalState() // these two need only the home folder
	source, _ := trellisdir.PersonalSource()
	fsx.Mount(state, &fsx.Home{Dir: home, Mounts: map[string]string{
		trellisdir.Name: source, trellisdir.Policy: filepath.Join(state, filepath.Base(trellisdir.Policy)),
	}})
	return fsx.Files(state), nil
}

// workRoot returns where the paths of a person's rules start for a conversation in dir, and where
// their hooks run.
func workRoot(dir string) string {
	if dir == "" {
		return ""
	}
	return cmp.Or(rootOf(dir), fsx.WorkTreeTop(dir), dir)
}

// forProject judges a call in the place of a project's own entry, which some clients do not load
// when they start below its root. It runs the enforcing handlers alone, and none of the project's commands.
// For a client that has no project hooks at all it runs each of our handlers, wherever the client starts.
func (a *adapter) forProject(dir string) Reply {
	sole := a.platform.Hooks.ByUser
	if !a.platform.Hooks.Entries.ForProjects || a.Event != PreToolUse && !sole {
		return Reply{}
	}
	start := cmp.Or(os.Getenv(a.platform.Hooks.ProjectVariable), dir)
	root := rootOf(start)
	if root == "" || root == filepath.Clean(start) && !sole || !fsx.Exists(filepath.Join(root, trellisdir.Policy)) ||
		shell.Real(root) == shell.Real(start) && !sole || !a.Trusts(a.platform, root) {
		return Reply{}
	}
	project := &adapter{payload: a.payload, payloadErr: a.payloadErr, Call: Call{
		Platform: a.platform.Name, Event: a.Event, Dir: a.Dir,
		Handlers: a.handlersWhere(func(h Handler) bool { return h.Enforcing || sole }),
	}}
	defer func() { a.log.WriteString(project.log.String()) }()
	if project.openFrom(root) != nil || Registered(start, project.platform, PreToolUse) {
		return Reply{}
	}
	if sole {
		project.platform.Hooks = a.platform.Hooks
	}
	home, applies := project.event(root, dir)
	if _, enabled := home.Policy.Platforms[project.Platform]; !applies || !enabled && home.policyErr == nil {
		return Reply{}
	}
	// The conversation may have moved on into another project.
	near := cmp.Or(rootOf(dir), root)
	if near != root && !git.Locate(near).SameRepository(git.Locate(root)) && !a.Trusts(a.platform, near) {
		near = root
	}
	return project.handleIn(home, near)
}
