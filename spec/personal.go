package spec

import (
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// checkPersonal reports the parts of a personal source that only make sense in a repository.
func (l *loader) checkPersonal() {
	config := l.project.Config
	if !config.Personal {
		return
	}
	refuse := func(at schemas.Position, what string) {
		l.problems.Add(schemas.Errorf(at, "%s to a project, not to a personal source", what).WithHint("remove it"))
	}
	for name, what := range map[string]string{
		trellisdir.Workflow: "the workflow belongs", guardrules.Folder: "guardrails belong",
		trellisdir.Name + "/folders": "folders belong",
	} {
		if fsx.ExistsIn(l.root, name) {
			refuse(schemas.Position{File: name}, what)
		}
	}
	if config.Builtin && !fsx.ExistsIn(l.root, trellisdir.Workflow) {
		refuse(config.Document.KeyAt("builtin"), "the built-in pack belongs")
	}
	if config.Outputs == Ignored {
		refuse(config.Document.KeyAt("outputs"), "`outputs: ignored` belongs")
	}
	if strings.HasPrefix(strings.TrimLeft(config.Runtime.Command, `"'`), ".") {
		l.problems.Add(schemas.Errorf(config.Document.At("runtime", "command"), "personal hooks run in every repository").
			WithHint("name a program on the PATH, or give its absolute path"))
	}
	for _, rule := range l.project.Settings.Permissions {
		if rule.PathTool() != "" && strings.HasPrefix(rule.Scope, "/") && !strings.HasPrefix(rule.Scope, "//") {
			l.problems.Add(schemas.Warnf(rule.At, "a client may read %s from the folder of its own settings", rule.Scope).
				WithHint("write .%s for the open project, ~%[1]s for the home folder, or /%[1]s for an absolute path", rule.Scope))
		}
	}
}

// anchorAtHome gives the hooks and servers of a person's pack its whole path. They start in whichever
// repository is open, where the path from the root would run that repository's files. What was
// accepted keeps the short path, so it holds on each machine that shares the source.
func (l *loader) anchorAtHome(dir string, hooks []Hook, servers []*Server) {
	home := fsx.HomeOf(l.root)
	if home == nil {
		return
	}
	whole, _ := home.Path(dir) // the source is always mounted
	whole = filepath.ToSlash(whole)
	for i := range hooks {
		hooks[i].Command = text.ReplaceInShell(hooks[i].Command, dir, whole)
	}
	for i, server := range servers {
		servers[i] = server.WithTexts(func(t ServerText) string { return strings.ReplaceAll(t.Text, dir, whole) })
	}
}
