package spec

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// workflow runs after the items are loaded.
func (l *loader) workflow() {
	w, problems := workflowmd.Read(l.root)
	l.project.Workflow = w
	l.problems.Add(problems...)
	if w == nil {
		return
	}
	l.problems.Add(w.Check(!problems.HasErrors())...)
	if !problems.HasErrors() {
		l.problems.Add(checkRoutes(w, l.project, l.root)...)
	}
}

// checkRoutes finds the routes that lead to nothing in the source.
func checkRoutes(w *workflowmd.Workflow, project *Project, root fs.FS) (problems schemas.Diagnostics) {
	flatten := strings.NewReplacer("/", "-", ":", "-")
	var names []string
	known := map[string]bool{}
	for _, item := range slices.Concat(itemsOf(project.Skills), itemsOf(project.Agents), itemsOf(project.Commands)) {
		names = append(names, item.Name)
		known[text.FoldName(flatten.Replace(item.Name))] = true
	}
	handWritten := sync.OnceValue(func() []string { return clientItems(root) })
	for _, route := range w.Routes {
		plugin, _, namespaced := strings.Cut(route.Skill, ":")
		if known[text.FoldName(flatten.Replace(route.Skill))] || namespaced && plugin != "trellis" {
			continue
		}
		if slices.Contains(handWritten(), route.Skill) {
			problems.Add(schemas.Warnf(route.At, "this routes to %q, which is in a client's folder but not in the source", route.Skill).
				WithHint("run `trellis-gen import`, so that every client has it"))
			continue
		}
		problem := workflowmd.Misleading(route.At, "this routes to %q, but the source has no such skill", route.Skill).
			WithHint(`write %s/skills/%s/SKILL.md; `+
				`if it is a client's own, name it in a sentence, such as "the client's %[2]s"`, trellisdir.Name, route.Skill)
		if nearest := schemas.Nearest(route.Skill, names); nearest != "" {
			problem = problem.WithHint("did you mean %q?", nearest)
		}
		problems.Add(problem)
	}
	return problems
}

// clientItems names the skills, agents and commands in clients' folders.
func clientItems(root fs.FS) (names []string) {
	for _, kind := range []Kind{KindSkill, KindAgent, KindCommand} {
		files, _ := fs.Glob(root, ".*/"+kind.Folder()+"/*") // the pattern is valid
		for _, file := range files {
			if name, _, _ := strings.Cut(path.Base(file), "."); !strings.HasPrefix(file, trellisdir.Name+"/") {
				names = append(names, name)
			}
		}
	}
	return names
}
