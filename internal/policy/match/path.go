package match

import (
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A PathGlob matches paths from the project root, and everything below them.
type PathGlob struct {
	// Text is the glob as written.
	Text string
	// Base is the folder or file above which nothing matches; "" is the root.
	Base    string
	pattern string // empty when Base says it all
}

// ParsePathGlob reads a glob in the manner of RootedGlob.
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
	wild := strings.IndexAny(pattern, `*?[{\`)
	if wild < 0 {
		return PathGlob{Text: text, Base: pattern}, nil
	}
	return PathGlob{Text: text, Base: pattern[:max(strings.LastIndexByte(pattern[:wild], '/'), 0)], pattern: FoldPath(pattern)}, nil
}

// Literal reports whether the glob names just Base.
func (g PathGlob) Literal() bool { return g.pattern == "" }

// Match reports whether the glob matches file or a folder above it.
func (g PathGlob) Match(file string) bool {
	if !PathWithin(file, g.Base) {
		return false
	}
	// A name such as app/[id]/ is more likely meant as it stands than as a class.
	if g.Literal() || PathWithin(file, g.pattern) {
		return true
	}
	for file = FoldPath(file); file != "." && file != "/"; file = path.Dir(file) {
		if doublestar.MatchUnvalidated(g.pattern, file) {
			return true
		}
	}
	return false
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
func PathWithin(file, dir string) bool {
	rest, ok := strings.CutPrefix(FoldPath(file), FoldPath(dir))
	return dir == "" || dir == "." || ok && (rest == "" || rest[0] == '/')
}

// FoldPath makes two spellings of one file equal, on the systems whose usual
// file systems ignore letter case.
func FoldPath(file string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(file)
	}
	return file
}
