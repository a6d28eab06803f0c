package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/deps"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
)

// A judge checks one tool call against the rules, before the call runs.
type judge struct {
	*Project
	violations
	givenRoot string    // the root as the client spells it
	hookFiles []string  // the files that hold or control hook entries
	progress  *Progress // nil without a current task
	waivers   []Waiver
	// example is set for a case of `guard test`, in which no checkpoint has passed.
	example bool
	// mayChange says that the call is more than a read.
	mayChange bool

	// These are worked out once for a call, however many commands it has.
	line        []shell.Command
	lineScanned bool                   // for waiver trailers
	fixedFiles  []string               // see outerFiles
	contents    func() (string, error) // the digest of the project's files
}

// call gathers the violations of a tool call. An error means that it cannot be judged.
func (j *judge) call(tool *hook.ToolCall) error {
	j.contents = sync.OnceValues(j.digest)
	j.mayChange = len(tool.Changes) > 0 || strings.HasPrefix(tool.Name, "mcp__")
	j.edits(tool.Changes)
	if tool.Command == "" {
		return nil
	}
	return j.commandLine(tool)
}

// names returns what a path is called from the project root: as it was given,
// and where its links lead. It returns none for a path outside the project.
func (j *judge) names(access shell.Access) (names []string) {
	if !filepath.IsAbs(access.Path) {
		return nil
	}
	link := filepath.Join(shell.Real(filepath.Dir(access.Path)), filepath.Base(access.Path))
	paths := []string{access.Path, link}
	if access.Op != shell.Delete && access.Op != shell.Move { // those affect a link itself
		paths = append(paths, shell.Real(link))
	}
	for _, path := range paths {
		for _, root := range []string{j.Root, j.givenRoot} {
			name, inside := below(path, root)
			if _, above := below(root, path); above && access.Tree {
				name, inside = ".", true
			}
			if inside && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// below returns the slash-separated path from dir to path, if path is in it.
// Unlike fsx.Within, it ignores letter case on the systems that do.
func below(path, dir string) (string, bool) {
	path, dir = filepath.ToSlash(path), strings.TrimSuffix(filepath.ToSlash(dir), "/")
	switch {
	case !match.PathWithin(path, dir):
		return "", false
	case len(path) <= len(dir)+1:
		return ".", true
	}
	return path[len(dir)+1:], true
}

// change applies the rules on paths. It returns the project's file that will
// change, or "" if there is none.
func (j *judge) change(access shell.Access) string {
	names := j.names(access)
	j.protectSelf(access, names)
	j.protectOtherWorkTree(access)
	// Reverting is the way to undo a change that should not have been made.
	if access.Op == shell.Revert || len(names) == 0 {
		return ""
	}
	for _, name := range names {
		j.add(protectedPath(j.Rules, name)...)
		if access.Tree {
			j.protectedBelow(name)
		}
	}
	return names[len(names)-1]
}

// protectedBelow finds the protected files inside a folder.
func (j *judge) protectedBelow(dir string) {
	if info, err := os.Lstat(j.abs(dir)); err != nil || !info.IsDir() {
		return
	}
	var files []string
	listed := false
	for _, rule := range j.Rules.Paths {
		switch glob := rule.Glob; {
		case glob.Match(dir):
		case glob.Literal():
			if match.PathWithin(glob.Base, dir) && j.exists(glob.Base) {
				j.add(pathViolation(rule, glob.Base))
			}
		case match.PathWithin(glob.Base, dir) || match.PathWithin(dir, glob.Base):
			if !listed {
				files, _ = diff.Files(j.Root, dir) // the diff gates still see what this misses
				listed = true
			}
			if i := slices.IndexFunc(files, glob.Match); i >= 0 {
				j.add(pathViolation(rule, files[i]))
			}
		}
	}
}

func (j *judge) ignored(name string) bool {
	_, err := git.Run(j.Root, append(git.NoPrograms(), "check-ignore", "--quiet", "--", name)...)
	return err == nil
}

// edits judges what an editing tool is about to do, a file at a time.
func (j *judge) edits(changes []hook.Change) {
	lines := newLineChecker(j.Rules)
	for len(changes) > 0 {
		first := changes[0]
		end := slices.IndexFunc(changes, func(c hook.Change) bool { return c.Path != first.Path || c.Deleted != first.Deleted })
		if end < 0 {
			end = len(changes)
		}
		access := shell.Access{Op: shell.Write, Path: first.Path}
		if first.Deleted {
			access.Op, access.Tree = shell.Delete, true
		}
		if name := j.change(access); name != "" {
			j.add(j.progress.limit(j.Project, name)...)
			if first.Deleted {
				j.protectTask(name, true)
			} else {
				j.content(name, changes[:end], lines)
			}
		}
		changes = changes[end:]
	}
}

// content applies the rules that depend on what a file will hold.
func (j *judge) content(name string, changes []hook.Change, lines *lineChecker) {
	manifest, isManifest := deps.ManifestFor(name)
	isManifest = isManifest && len(j.Rules.Dependencies) > 0
	if !isManifest && !isTaskRecord(name) && (isTaskData(name) || len(j.Rules.Patterns)+len(j.Rules.Secrets) == 0) {
		return
	}
	before := j.readText(name)
	after, exact := applyChanges(before, changes)
	if isTaskRecord(name) {
		j.protectTaskRecord(name, before, after, exact)
		return
	}
	added := diff.NewLines(before, after)
	found := slices.Concat(lines.patterns(name, added), lines.secrets(name, added))
	if isManifest {
		// A manifest may be broken between two edits; the diff gates refuse it then.
		packages, _ := manifest.Added(before, after)
		found = append(found, forbiddenPackages(j.Rules, name, packages)...)
	}
	if len(found) > 0 && !j.ignored(name) {
		j.add(found...)
	}
}

// applyChanges returns a file's text after edits. An edit whose place cannot be
// found is put at the end, and then the result is not exact.
func applyChanges(source string, changes []hook.Change) (result string, exact bool) {
	exact = true
	for _, change := range changes {
		old, content := strings.ReplaceAll(change.Old, "\r\n", "\n"), strings.ReplaceAll(change.Content, "\r\n", "\n")
		switch {
		case change.Whole || source == "":
			source = strings.TrimPrefix(content, "\ufeff")
		case old != "" && strings.Contains(source, old):
			exact = exact && strings.Count(source, old) == 1
			source = strings.Replace(source, old, content, 1)
		case old != "" && strings.HasSuffix(source+"\n", old):
			source = strings.TrimSuffix(source+"\n", old) + content
		default:
			source, exact = source+"\n"+content, false
		}
	}
	return source, exact
}
