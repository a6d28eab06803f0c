package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Folders are where the paths in rules start.
type Folders struct{ Root, Home string }

// FoldersOf returns the Folders of the project at root, for this user.
func FoldersOf(root string) Folders {
	home, _ := os.UserHomeDir() // without one, no rule about it matches
	return Folders{Root: root, Home: home}
}

// resolved follows the links in both folders.
func (f Folders) resolved() Folders { return Folders{shell.Real(f.Root), shell.Real(f.Home)} }

// A pathRule is the scope of a Read or Edit rule, ready to match.
type pathRule struct {
	base spec.PathBase
	up   int // how many times the glob starts with ".."
	glob match.PathGlob
}

func newPathRule(pattern spec.PathPattern) pathRule {
	rule, glob := pathRule{base: pattern.Base}, pattern.Glob
	for ; glob == ".." || strings.HasPrefix(glob, "../"); rule.up++ {
		glob = strings.TrimPrefix(glob[len(".."):], "/")
	}
	rule.glob = match.PermissionGlob(glob)
	return rule
}

// restrictedPaths reads the scope of a rule that restricts.
func restrictedPaths(tool spec.Tool) (rules []pathRule) {
	for _, rule := range (spec.Permission{Effect: spec.Deny, Tool: tool}).Expanded() {
		rules = append(rules, newPathRule(rule.Path()))
	}
	return rules
}

// restrictsPath reports whether a rule matches one of the paths, or the file that
// a link in one leads to.
func (f Folders) restrictsPath(rule spec.Tool, paths []string) bool {
	if len(paths) == 0 {
		return false
	}
	rules, targets := restrictedPaths(rule), make([]string, len(paths))
	for i, path := range paths {
		targets[i] = shell.Real(path)
	}
	return f.matchesAny(rules, paths) || f.resolved().matchesAny(rules, targets)
}

func (f Folders) matchesAny(rules []pathRule, paths []string) bool {
	return slices.ContainsFunc(rules, func(rule pathRule) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return f.matches(rule, path) })
	})
}

func (f Folders) matches(rule pathRule, path string) bool {
	return rule.glob.MatchFrom(f.base(rule, path), path)
}

// base returns the folder where a rule's glob starts, on the volume of path.
func (f Folders) base(rule pathRule, path string) string {
	base := f.Root
	switch rule.base {
	case spec.FromHome:
		base = f.Home
	case spec.FromFilesystem:
		base = filepath.VolumeName(path) + string(filepath.Separator)
	}
	for range rule.up {
		base = filepath.Dir(base)
	}
	return base
}
