package guard

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A review is the judging of one tool call, which may reach into several worktrees.
type review struct {
	violations
	origin    *Project    // see worktrees.go
	key       session.Key // the conversation
	givenRoot string      // a root as the client spells it
	hookFiles []string    // the files that hold or control hook entries
	// example is set for a case of `guard test`, in which no checkpoint has passed.
	example bool

	judges      map[string]*judge // by root
	oneCheckout bool              // the repository has no other worktrees
	fault       error             // why a worktree's rules or records cannot be read
	line        []shell.Command
	lineScanned bool // for waiver trailers
}

// A judge checks the part of a call that concerns one worktree, before the call runs.
type judge struct {
	*Project
	*review
	progress *Progress // nil without a current task
	waivers  []Waiver

	// These are worked out once for a call, however many commands it has.
	fixedFiles []string               // see outerFiles
	contents   func() (string, error) // the digest of the project's files
	edited     bool                   // whether an earlier command of the line changes them
}

func newReview(origin *Project) *review {
	alone := !fsx.Exists(filepath.Join(git.Locate(origin.Root).CommonDir, "worktrees"))
	return &review{origin: origin, givenRoot: origin.Root, judges: map[string]*judge{}, oneCheckout: alone}
}

func (r *review) rootAt(path string) string {
	if r.oneCheckout || !filepath.IsAbs(path) {
		return r.origin.Root
	}
	return RootAt(r.origin.Root, path)
}

// in returns the judge of the worktree that holds a folder, or else the origin's.
func (r *review) in(dir string) *judge {
	root := r.origin.Root
	if !r.oneCheckout && filepath.IsAbs(dir) {
		root = r.rootAt(shell.Real(dir))
	}
	if r.judges[root] != nil {
		return r.judges[root]
	}
	j := &judge{Project: r.origin, review: r}
	var err error
	if root != r.origin.Root {
		j.Project, err = open(root)
		j.Rules = r.origin.Rules.With(j.Rules)
	}
	if err == nil && !r.example && j.Rules.HasRules() {
		err = j.readTask()
	}
	j.contents = sync.OnceValues(j.digest)
	r.judges[root], r.fault = j, cmp.Or(r.fault, err)
	return j
}

func (j *judge) readTask() (err error) {
	t, _ := j.Current(j.key)
	if j.progress, err = j.Progress(t); err == nil {
		j.waivers, err = j.waiversOf(t)
	}
	return err
}

// concerned returns the judges of the worktrees whose files an access from here may change.
func (j *judge) concerned(access shell.Access) []*judge {
	judges := []*judge{j}
	if !j.oneCheckout {
		judges = text.AppendNew(judges, j.in(""), j.in(filepath.Dir(access.Path)))
		if access.Op != shell.Delete && access.Op != shell.Move {
			judges = text.AppendNew(judges, j.in(access.Path))
		}
	}
	return slices.DeleteFunc(judges, func(j *judge) bool { return !j.Rules.HasRules() })
}

// call gathers the violations of a tool call. An error means that it cannot be judged.
func (r *review) call(tool *hook.ToolCall) (err error) {
	r.in(tool.Dir).edits(tool.Changes)
	if tool.Command != "" && r.hasRules() {
		err = r.commandLine(tool)
	}
	return cmp.Or(r.fault, err)
}

// hasRules reports whether any worktree that the call has reached so far has rules.
func (r *review) hasRules() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.judges)), func(j *judge) bool { return j.Rules.HasRules() })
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
	roots := []string{j.Root}
	if j.givenRoot != j.Root && shell.Real(j.givenRoot) == j.Root {
		roots = append(roots, j.givenRoot)
	}
	for _, path := range paths {
		for _, root := range roots {
			name, inside := below(path, root)
			inside = inside && j.rootAt(path) == j.Root // and not in a worktree that lies within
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
// Unlike fsx.Within, it ignores letter case on a disk that does.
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
	// Reverting is the way to undo a change that should not have been made.
	if access.Op == shell.Revert || len(names) == 0 {
		return ""
	}
	for _, name := range names {
		if found := protectedPath(j.Rules, name); len(found) > 0 && (access.Op != shell.Delete || !j.createdByAgent(name)) {
			j.add(found...)
		}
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
	if fsx.InGit(name) { // such as a stale index.lock, which is no part of the work
		return true
	}
	_, err := git.Run(j.Root, append(git.NoPrograms(), "check-ignore", "--quiet", "--", name)...)
	return err == nil
}

// edits judges what an editing tool is about to do, a file at a time.
func (j *judge) edits(changes []hook.Change) {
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
		for _, holder := range j.concerned(access) {
			holder.edit(access, changes[:end])
		}
		changes = changes[end:]
	}
}

func (j *judge) edit(access shell.Access, changes []hook.Change) {
	name := j.change(access)
	if name == "" {
		return
	}
	j.add(j.progress.limit(j.Project, name)...)
	if found := j.needsTask(name); len(found) > 0 && !j.ignored(name) {
		j.add(found...)
	}
	if access.Op == shell.Delete {
		j.protectTask(name, true)
	} else {
		j.content(name, changes)
	}
}

// content applies the rules that depend on what a file will hold.
func (j *judge) content(name string, changes []hook.Change) {
	if !isTaskRecord(name) && !readsText(j.Rules, name) {
		return
	}
	before := j.readText(name)
	after, exact := applyChanges(before, changes)
	if isTaskRecord(name) {
		j.protectTaskRecord(name, before, after, exact)
	}
	found := newLineChecker(j.Rules).change(name, before, after, diff.NewLines(before, after))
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
