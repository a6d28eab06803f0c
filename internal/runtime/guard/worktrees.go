package guard

import (
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/spec"
)

// All worktrees of a repository are one project. Paths and checkpoints are those of the worktree
// that holds the path or runs the command. The rules are that worktree's, together with those of
// the origin: the checkout where the conversation began.

// RootAt returns the root that the project at root has in the worktree which holds an absolute
// path. For a path in none of the repository's worktrees it returns root.
func RootAt(root, path string) string {
	ours := git.Locate(root)
	// A submodule is passed over for the checkout around it.
	for theirs := git.Locate(path); theirs.Top != "" && theirs.Top != ours.Top; {
		if theirs.SameRepository(ours) {
			return filepath.Join(shell.Real(theirs.Top), strings.TrimPrefix(root, ours.Top))
		}
		above := filepath.Dir(theirs.Top)
		if above == theirs.Top {
			break
		}
		theirs = git.Locate(above)
	}
	return root
}

// isTwin reports whether other is the same project as root, in another worktree.
func isTwin(root, other string) bool {
	if other == "" || other == root {
		return false
	}
	root, other = shell.Real(root), shell.Real(other)
	return other != root && RootAt(root, other) == other
}

// originOf returns the project's root in the checkout where a hook's conversation began.
func originOf(e *hook.Event) string {
	if isTwin(e.Root, e.Home) {
		return e.Home
	}
	if began := session.Began(e.Root, keyOf(e)); isTwin(e.Root, began) {
		return began
	}
	return e.Root
}

// judgedAlready reports whether a call comes for the second time. It is put first to the project
// that the conversation is in, which in a worktree applies the rules of both.
func judgedAlready(e *hook.Event) bool {
	near, _ := spec.FindRoot(e.Dir)
	return isTwin(e.Root, near)
}

// Join adds the rules of the checkout where a conversation began, if that is another one. Its
// commands then find the checkpoints and steps that its hooks ask for.
func (p *Project) Join(key session.Key) error {
	began := session.Began(p.Root, key)
	if !isTwin(p.Root, began) {
		return nil
	}
	origin, err := open(began)
	p.Rules = origin.Rules.With(p.Rules)
	return err
}
