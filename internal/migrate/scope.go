package migrate

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/migrate/installed"
	"github.com/trellis-gen/trellis-gen/internal/view"
)

// A scope knows which files an import may take: those that the team wrote, for all to have.
type scope struct {
	// paths are the files and folders that the user named, or nil for all.
	paths []string
	// locked has our records of what we generated, by where each file's links lead.
	locked map[string][]lock.Record
	// ignored returns the files and folders that git ignores.
	ignored func() map[string]bool
	// ignoredAtHome takes its place in a home, unless the user named paths.
	ignoredAtHome func(file string) bool
	installed     installed.Items
	// textLinks are the links that git checked out as files. They hold a path, not the team's text.
	textLinks []string
	// atHome is true for a person's folders, in which links are how dotfile tools put files in place.
	atHome bool
	// seen has the files that were looked at, taken or not.
	seen map[string]bool
}

func newScope(m *Migration, options Options) (*scope, error) {
	s := &scope{locked: map[string][]lock.Record{}, seen: map[string]bool{}, installed: installed.Find(m.Tree)}
	s.atHome, s.textLinks = m.Tree.Home() != nil, git.LinksAsText(m.Tree.Abs("."))
	for _, given := range options.Paths {
		if !m.exists(given) {
			return nil, exit.Errorf(exit.Usage, "%s: no such file in the project", given)
		}
		s.paths = append(s.paths, given, m.resolved(given))
	}
	s.ignored = sync.OnceValue(func() map[string]bool {
		ignored := map[string]bool{}
		// Naming a path overrules git, and so does rulesync, which has git ignore all its outputs.
		if options.Paths == nil && !options.Rulesync && !s.atHome {
			// Outside a git repository this fails, and nothing is ignored.
			paths, _ := git.Paths(m.Tree.Abs("."), "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
			for _, file := range paths {
				ignored[path.Clean(file)] = true
			}
		}
		return ignored
	})
	if s.atHome && options.Paths == nil {
		s.ignoredAtHome = ignoredAtHome(m.Tree)
	}
	go s.ignored() // git can work while the clients' files are read
	if m.Project == nil {
		return s, nil
	}
	plan, err := m.Project.Plan()
	if err != nil {
		return nil, err
	}
	for file, records := range plan.Owned() {
		s.locked[m.resolved(file)] = append(s.locked[m.resolved(file)], records...)
	}
	if s.atHome && options.Paths == nil {
		for _, record := range m.outputsFromElsewhere(s.locked) {
			s.locked[record.Path] = []lock.Record{record}
		}
	}
	return s, nil
}

func (s *scope) includes(file string) bool {
	return s.paths == nil || slices.ContainsFunc(s.paths, func(given string) bool {
		return given == "." || given == file || strings.HasPrefix(file, given+"/")
	})
}

// owns reports whether we generated a file, or a block in it.
func (s *scope) owns(file string, kind lock.Kind) bool {
	return slices.ContainsFunc(s.locked[file], func(record lock.Record) bool { return record.Kind == kind })
}

// ownsEntry reports whether we generated an entry of a settings file, edited since or not.
func (s *scope) ownsEntry(file string, claim merge.Claim) bool {
	return slices.ContainsFunc(s.locked[file], func(record lock.Record) bool { return record.Key == claim.Key })
}

func (s *scope) isIgnored(file string) bool {
	if s.ignoredAtHome != nil {
		return s.ignoredAtHome(file)
	}
	ignored := s.ignored()
	for ; len(ignored) > 0 && file != "."; file = path.Dir(file) {
		if ignored[file] {
			return true
		}
	}
	return false
}

// objection says why a file is not for the source, whatever it holds, or is "".
func (s *scope) objection(file view.File) string {
	anyway := "; `trellis-gen import " + file.Path + "` takes it anyway"
	switch {
	case slices.Contains(s.textLinks, file.Real):
		return git.LinkAsTextReason
	case s.installed.BundledBy(file.Path) != "":
		return "it comes with " + s.installed.BundledBy(file.Path)
	case s.paths != nil:
	case strings.Contains(path.Base(file.Path), ".local."):
		return "it is personal"
	case s.installed.By(file.Path) != "":
		return s.installed.By(file.Path) + " installs it; name it to import it anyway"
	case s.isIgnored(file.Real):
		return "git ignores it" + anyway
	case s.atHome:
	case file.Real != file.Path && (file.Real[0] != '.' && strings.Contains(file.Real, "/") || otherTool(file.Real) != ""):
		return "it is a link to " + file.Real + ", which may have other uses" + anyway
	}
	return ""
}

// generatorNotice matches a comment by which a tool marks its output.
var generatorNotice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^\W*(?:<!--|#|>)[^\n]*?(?:` +
		`\bgenerated\b[^\n]*\b(?:do not|don't|never)\b[^\n]*\b(?:edit|modify)|` +
		`\b(?:do not|don't) (?:edit|modify)[^\n]*generated)|^<!--\s*(?:auto-?)?generated (?:by|from|with)\b|^<!-- Source: \.ruler/`)
})

// generatedObjection says why a text is no source, if its start marks it as another tool's output.
func (s *scope) generatedObjection(start string) string {
	const noticeWithin = 400
	start = start[:min(len(start), noticeWithin)]
	lower := strings.ToLower(start)
	if s.paths != nil || !strings.Contains(lower, "generated") && !strings.Contains(lower, ".ruler/") {
		return ""
	}
	if !generatorNotice().MatchString(start) {
		return ""
	}
	return "it says that another tool generates it"
}
