package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An Exposure is a search that reaches a file which a rule keeps from being read.
type Exposure struct {
	Rule spec.Tool
	File string // from the search's folder
	// Instead is the same search, leaving out every such file.
	Instead string
}

// Advice tells the model how to search without the file.
func (e *Exposure) Advice() string {
	return "The search reaches " + e.File + ". Narrow it, or leave that out with `" + e.Instead + "`."
}

// Exposure returns the first of the call's searches that reaches a file under
// one of the rules, or nil. It looks at names only, and opens no file.
func (c *Call) Exposure(rules []spec.Tool) *Exposure {
	searches := c.Searches
	for _, command := range c.Commands {
		searches = append(slices.Clip(searches), command.Searches...)
	}
	if len(searches) == 0 {
		return nil
	}
	unreadable := c.resolved().unreadablePaths(rules)
	for _, search := range searches {
		s := searchWalk{Search: search}
		if s.run(unreadable); s.first != nil {
			s.first.Instead = search.Without(s.names)
			return s.first
		}
	}
	return nil
}

// An unreadablePath is one glob of a Read rule.
type unreadablePath struct {
	rule spec.Tool
	base string // the folder where the glob starts
	glob match.PathGlob
	top  string // nothing outside this matches; lower case, with slashes
	name string // the glob's part for the last name in a path; lower case
}

func (f Folders) unreadablePaths(rules []spec.Tool) (paths []unreadablePath) {
	for _, rule := range rules {
		if rule.Scope == "" || rule.PathTool() != "Read" {
			continue
		}
		for _, one := range restrictedPaths(rule) {
			base := f.base(one, f.Root)
			paths = append(paths, unreadablePath{
				rule: rule, base: base, glob: one.glob, top: folded(filepath.Join(base, one.glob.Base)),
				name: strings.ToLower(path.Base(strings.TrimSuffix(one.glob.Text, "/**"))),
			})
		}
	}
	return paths
}

func folded(file string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.ToSlash(file)), "/")
}

func (u unreadablePath) mayLieIn(dir string) bool {
	dir = folded(dir)
	return match.PathWithin(dir, u.top) || match.PathWithin(u.top, dir)
}

// unlistedBy asks git what the search leaves out, as paths from its folder.
func unlistedBy(search shell.Search) map[string]bool {
	if len(search.Unlisted) == 0 {
		return nil
	}
	args := slices.Concat(git.NoPrograms(), []string{"ls-files", "-z", "--directory"}, search.Unlisted)
	paths, _ := git.Paths(search.Root, args...) // outside a repository, nothing is left out
	unlisted := map[string]bool{}
	for _, file := range paths {
		file = strings.TrimSuffix(file, "/")
		unlisted[file] = true
		// git also lists a folder that is not ignored itself, if all that it holds is.
		delete(unlisted, path.Dir(file))
	}
	return unlisted
}

// A searchWalk goes where a search would, in the folders where a rule may match.
type searchWalk struct {
	shell.Search
	root     string // with links resolved
	rules    []unreadablePath
	unlisted map[string]bool
	// skips, if set, reports whether a folder's files do not count under a rule that matches one.
	skips func(dir string, rule unreadablePath) bool

	first *Exposure
	names []shell.Name // what the search must leave out
}

// run walks the search's folder, if a rule can match there.
func (s *searchWalk) run(unreadable []unreadablePath) {
	s.root = shell.Real(s.Root)
	s.rules = slices.DeleteFunc(slices.Clone(unreadable), func(u unreadablePath) bool { return !u.mayLieIn(s.root) })
	if len(s.rules) > 0 {
		s.unlisted = unlistedBy(s.Search)
		s.walk("", nil)
	}
}

// A restriction is a rule, with the name of the file or folder that it matched.
type restriction struct {
	rule spec.Tool
	name shell.Name
}

// walk visits a folder. Inside one that a rule matched, one file is proof enough.
func (s *searchWalk) walk(dir string, inside *restriction) {
	entries, _ := os.ReadDir(filepath.Join(s.root, dir)) // the search cannot read it either
	for _, entry := range entries {
		if inside != nil && slices.Contains(s.names, inside.name) {
			return
		}
		matched := inside
		if matched == nil {
			matched = s.restrictionOf(dir, entry)
		}
		if matched == nil && (!entry.IsDir() || entry.Name() == ".git") {
			continue
		}
		file := path.Join(dir, entry.Name())
		switch {
		case !s.Takes(shell.Entry{Path: file, Folder: entry.IsDir(), Unlisted: s.unlisted[file]}):
		case !entry.IsDir():
			s.found(file, matched)
		case slices.ContainsFunc(s.rules, func(u unreadablePath) bool { return u.mayLieIn(filepath.Join(s.root, file)) }):
			s.walk(file, matched)
		}
	}
}

func (s *searchWalk) restrictionOf(dir string, entry os.DirEntry) *restriction {
	lower := strings.ToLower(entry.Name())
	for _, u := range s.rules {
		// Most entries fail this test, which is much quicker than the next.
		if fits, err := path.Match(u.name, lower); !fits && err == nil && !strings.Contains(u.name, "[") {
			continue
		}
		if !u.glob.MatchFrom(u.base, filepath.Join(s.root, dir, entry.Name())) ||
			s.skips != nil && s.skips(filepath.Join(s.root, dir), u) {
			continue
		}
		name := shell.Name{Glob: u.name, Folder: entry.IsDir()}
		if fits, _ := path.Match(u.name, entry.Name()); !fits || strings.Trim(u.name, "*") == "" {
			name.Glob = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(entry.Name())
		}
		return &restriction{u.rule, name}
	}
	return nil
}

func (s *searchWalk) found(file string, matched *restriction) {
	if s.first == nil {
		s.first = &Exposure{Rule: matched.rule, File: file}
	}
	if !slices.Contains(s.names, matched.name) {
		s.names = append(s.names, matched.name)
	}
}
