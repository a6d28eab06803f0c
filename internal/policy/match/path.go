package match

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A PathGlob matches slash-separated paths from some folder, usually the project
// root. It also matches all that is inside a folder that it matches.
type PathGlob struct {
	// Text is the glob as written.
	Text string
	// Base is the folder or file above which nothing matches; "" is the root.
	Base string

	pattern    string // empty if the glob has no wildcard
	ignoreCase bool
	// alsoAsName lets app/[id] match the folder of that name, and not only app/i and app/d.
	alsoAsName bool
}

// RootedGlob rewrites a glob so that it can be matched against whole paths from
// the project root. A glob without a slash, such as "*.go", gets "**/" to match at
// any depth. Any slash ties it to the root: "/*.go" becomes "*.go" and, unlike in
// .gitignore, "docs/" becomes "docs/**".
func RootedGlob(glob string) string {
	if !strings.Contains(glob, "/") && !strings.HasPrefix(glob, "**") {
		return "**/" + glob
	}
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
}

// newPathGlob takes a pattern in the syntax of the doublestar package.
func newPathGlob(pattern string, ignoreCase bool) PathGlob {
	g := PathGlob{Text: pattern, Base: pattern, ignoreCase: ignoreCase}
	if wild := strings.IndexAny(pattern, `*?[{\`); wild >= 0 {
		g.Base, g.pattern = pattern[:max(strings.LastIndexByte(pattern[:wild], '/'), 0)], g.fold(pattern)
	}
	return g
}

// PermissionGlob reads the glob of a permission rule. As in .gitignore, braces are
// plain characters. Letter case is ignored, since some file systems ignore it.
func PermissionGlob(glob string) PathGlob {
	if glob == "." {
		glob = "[.]" // not the whole folder
	}
	return newPathGlob(strings.ReplaceAll(strings.ReplaceAll(glob, "{", "[{]"), "}", "[}]"), true)
}

// ParsePathGlob reads the glob of a guardrail or a task. RootedGlob says where it
// matches, and braces list choices.
func ParsePathGlob(text string) (PathGlob, error) {
	slashed := strings.TrimSpace(text)
	if !strings.Contains(slashed, "/") {
		slashed = strings.ReplaceAll(slashed, `\`, "/") // typed on Windows
	}
	pattern := path.Clean(RootedGlob(slashed))
	switch {
	case strings.HasPrefix(slashed, "!"):
		return PathGlob{}, errors.New("a path cannot be negated")
	case slices.Contains(strings.Split(slashed, "/"), "..") || strings.HasPrefix(slashed, "~/"):
		return PathGlob{}, errors.New("a path must be inside the project")
	case slashed == "" || !doublestar.ValidatePattern(pattern):
		return PathGlob{}, errors.New("this is not a valid glob")
	}
	if pattern = strings.TrimSuffix(pattern, "/**"); pattern == "." {
		pattern = "**"
	}
	g := newPathGlob(pattern, diskIgnoresCase.Load())
	g.Text, g.alsoAsName = text, true
	return g, nil
}

// Literal reports whether the glob has no wildcard, and so names just Base.
func (g PathGlob) Literal() bool { return g.pattern == "" }

// Match reports whether the glob matches file or a folder above it.
func (g PathGlob) Match(file string) bool {
	file = g.fold(file)
	switch {
	case !within(file, g.fold(g.Base)):
		return false
	case g.Literal() || g.alsoAsName && within(file, g.pattern):
		return true
	case file == ".": // which is no name for ".*" to match
		return slices.Contains([]string{"*", "**", "**/*", "**/**"}, g.pattern)
	}
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if doublestar.MatchUnvalidated(g.pattern, file) {
			return true
		}
	}
	return false
}

// MatchFrom is Match for an absolute path, with a glob that starts in dir.
func (g PathGlob) MatchFrom(dir, file string) bool {
	relative, err := filepath.Rel(g.fold(dir), g.fold(file))
	relative = filepath.ToSlash(relative)
	return err == nil && !within(relative, "..") && g.Match(relative)
}

func (g PathGlob) fold(file string) string {
	if g.ignoreCase {
		return strings.ToLower(file)
	}
	return file
}

// PathGlobs match what any of them matches.
type PathGlobs []PathGlob

// Match reports whether any glob matches file.
func (gs PathGlobs) Match(file string) bool {
	return slices.ContainsFunc(gs, func(g PathGlob) bool { return g.Match(file) })
}

// String lists the globs as written.
func (gs PathGlobs) String() string {
	texts := make([]string, len(gs))
	for i, g := range gs {
		texts[i] = g.Text
	}
	return strings.Join(texts, ", ")
}

// PathWithin reports whether a slash-separated path is dir or lies below it.
// The root is "" or ".".
func PathWithin(file, dir string) bool { return within(FoldPath(file), FoldPath(dir)) }

func within(file, dir string) bool {
	rest, ok := strings.CutPrefix(file, dir)
	return dir == "" || dir == "." || ok && (rest == "" || rest[0] == '/')
}
