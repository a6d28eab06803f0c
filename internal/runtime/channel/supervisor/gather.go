package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/runtime/workflow"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// The sizes of a worker's context, in bytes.
const (
	maxContextFile = 1_000_000
	largeContext   = 500_000
	maxContext     = 16_000_000
)

type contextFile struct{ name, reason, content string }

// A gathering collects the files that a worker is given, each once, and the reasons why others
// are left out.
type gathering struct {
	files     []contextFile
	manifests []string
	omitted   []string

	dir, root string
	// Any file may be taken from a trusted folder. From a linked one, the target of
	// .trellis/tasks or .trellis/workspace, only Markdown may.
	trusted, linked []string
	seen            map[string]bool
	size            int
}

func (p *planner) gather() *gathering {
	g := newGathering(p.origin.dir, p.origin.root, p.project.Config.Channel)
	for _, pattern := range p.Files {
		g.addPattern(pattern)
	}
	for _, manifest := range p.Manifests {
		g.addManifest(manifest)
	}
	if p.task != nil {
		g.trusted = append(g.trusted, p.task.Root) // it may live in another worktree
		g.addTask(p.task.Abs(""), p.agent.Context)
	} else if p.setting.Task != "" {
		g.addTask(p.setting.Task, p.agent.Context)
	}
	for _, entry := range p.setting.Context {
		if entry.Path != "" {
			g.addPath(entry.Path, "")
		}
	}
	return g
}

// addTask takes a task's documents, and the files of the agent's manifest if it has one.
func (g *gathering) addTask(folder, manifest string) {
	for _, name := range workflow.DocumentNames() {
		if file := filepath.Join(folder, name); fsx.Exists(g.locate(file)) {
			g.addPath(file, "A document of your task.")
		}
	}
	if file := filepath.Join(folder, manifest); manifest != "" && fsx.Exists(g.locate(file)) {
		g.addManifest(file)
	}
}

func newGathering(dir, root string, config runtimeconfig.Channel) *gathering {
	g := &gathering{dir: dir, root: root, trusted: []string{root}, seen: map[string]bool{}}
	for _, folder := range slices.Concat(config.TrustedContextDirs, filepath.SplitList(os.Getenv(task.TrustedVariable))) {
		if target, err := filepath.EvalSymlinks(under(root, folder)); err == nil {
			g.trusted = append(g.trusted, target)
		}
	}
	for _, folder := range []string{"tasks", "workspace"} {
		if target, err := filepath.EvalSymlinks(filepath.Join(root, trellisdir.Name, folder)); err == nil && config.TrustLinks {
			g.linked = append(g.linked, target)
		}
	}
	return g
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// locate reads a path from the worker's folder, or failing that from the
// project's, as a task's manifests are written.
func (g *gathering) locate(path string) string {
	if fromRoot := under(g.root, path); !fsx.Exists(under(g.dir, path)) && fsx.Exists(fromRoot) {
		return fromRoot
	}
	return under(g.dir, path)
}

func (g *gathering) name(path string) string {
	if rel, err := filepath.Rel(g.dir, path); err == nil && inside(path, g.root) {
		return filepath.ToSlash(rel)
	}
	return path
}

func inside(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return fsx.WithinOutsideGit(folder, path) })
}

func (g *gathering) omit(path string, why error) {
	g.omitted = append(g.omitted, fmt.Sprintf("%s: %v", path, fsx.Cause(why)))
}

func (g *gathering) addPattern(pattern string) {
	if fsx.Exists(g.locate(pattern)) || !strings.ContainsAny(pattern, "*?[{") {
		g.addPath(pattern, "")
		return
	}
	base, glob := doublestar.SplitPattern(filepath.ToSlash(pattern))
	g.addMatches(pattern, under(g.dir, base), glob, "")
}

// addMatches passes over hidden files, such as .env, as a shell does.
func (g *gathering) addMatches(typed, folder, glob, reason string) {
	matches, err := doublestar.Glob(os.DirFS(folder), glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow(),
		doublestar.WithNoHidden())
	if err == nil && len(matches) == 0 {
		err = errors.New("no file matches")
	}
	if err != nil {
		g.omit(typed, err)
	}
	slices.Sort(matches)
	for _, match := range matches {
		g.addFile(filepath.Join(folder, match), reason)
	}
}

// addPath takes a file, or the Markdown files of a folder.
func (g *gathering) addPath(typed, reason string) {
	path := g.locate(typed)
	if fsx.IsFolder(path) {
		g.addMatches(filepath.Join(typed, "*.md"), path, "*.md", reason)
	} else {
		g.addFile(path, reason)
	}
}

func (g *gathering) addFile(path, reason string) {
	target, err := filepath.EvalSymlinks(path)
	if err == nil && g.seen[target] {
		return
	}
	g.seen[target] = true
	var content string
	switch {
	case err != nil:
	case !inside(target, g.trusted...) && (filepath.Ext(target) != ".md" || !inside(target, g.linked...)):
		err = errors.New("it lies outside the project and channel.trusted_context_dirs")
	case g.size > maxContext:
		err = fmt.Errorf("the context has reached its limit of %d MB", maxContext/1_000_000)
	default:
		content, err = readText(target)
	}
	if err != nil {
		g.omit(g.name(path), err)
		return
	}
	g.size += len(content)
	g.files = append(g.files, contextFile{g.name(path), reason, content})
}

func readText(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxContextFile {
		return "", fmt.Errorf("it is larger than the limit of %d MB", maxContextFile/1_000_000)
	}
	data, err := fsx.ReadFile(os.DirFS(filepath.Dir(path)), filepath.Base(path), maxContextFile)
	if err != nil {
		return "", err
	}
	return text.Decode(data)
}

func (g *gathering) addManifest(typed string) {
	path := g.locate(typed)
	if slices.Contains(g.manifests, g.name(path)) {
		return
	}
	source, err := readText(path)
	if err != nil {
		g.omit(typed, err)
		return
	}
	g.manifests = append(g.manifests, g.name(path))
	for _, entry := range task.ParseManifest(source) {
		if entry.Err != nil {
			g.omit(fmt.Sprintf("%s:%d", typed, entry.Line), entry.Err)
		} else {
			g.addPath(entry.Path, entry.Reason)
		}
	}
}
