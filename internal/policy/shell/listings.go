package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// This file follows the names that a program lists, through a pipe or a substitution,
// to the command that prints or deletes those files.

// foundSuffix ends the word that stands for the files listed below a folder.
const foundSuffix = "/${found}"

// listed returns the words that stand for the names which a command prints, or nil if it lists no files.
func (w *walker) listed(command Command, stdin *Word, hasInput bool) *Word {
	var searches []Search
	switch name := command.Name(); {
	case Among(name, "fd fdfind"):
		searches = w.fd(command)
	case name == "ls":
		searches = hiddenListing(command)
	case name == "git":
		searches = gitListing(command)
	case stdin != nil && len(command.Paths) == 0:
		searches = w.filtered(command, *stdin)
	case Among(name, searchers):
		options := scanFor(command)
		if options.hasExactly("-l -L --files --files-with-matches --files-without-match") {
			searches = ownSearches(command, options, hasInput)
		}
	}
	if len(searches) == 0 {
		return nil
	}
	return &Word{Text: strings.Join(Texts(w.noteListed(searches, command.Dir)), "\n"), Unknown: true}
}

// hiddenListing describes `ls -A` in the working folder.
func hiddenListing(command Command) []Search {
	options := Scan(command.Words[1:], "-I --ignore")
	if command.Dir == "" || len(options.Operands) > 0 || !options.Has("-a -A") || !options.only("-a -A -1 -I --ignore") {
		return nil
	}
	same := append(renamed(options, "-I --ignore", "-g", "!"), Option{Name: "--hidden"}, Option{Name: "--no-ignore"},
		Option{"-d", Word{Text: "1"}})
	return []Search{likeRipgrep(command, command.Dir, same, func(name Name) []string { return []string{"-I", name.Glob} })}
}

// noteListed remembers searches, and returns the word that stands for the files of each.
func (w *walker) noteListed(searches []Search, dir string) (words []Word) {
	for _, search := range searches {
		folder := search.Root
		if fromDir, inside := fsx.Within(dir, folder); inside { // the shell would split a longer path at its spaces
			folder = "./" + fromDir
		}
		w.finds[filepath.Clean(search.Root+foundSuffix)] = search
		words = append(words, Word{Text: folder + foundSuffix, Unknown: true})
	}
	return words
}

// feeding returns the search whose results a command was given in place of a path.
func (w *walker) feeding(command Command, access Access) (Search, bool) {
	search, found := w.finds[access.Path]
	return search, found && (!access.Tree || access.Unknown || Among(command.Via, "find xargs") || command.Name() == "find")
}

// filtered returns what is left of the listings in a pipe after a program such as head or grep.
func (w *walker) filtered(command Command, stdin Word) (searches []Search) {
	keeps := func(string) bool { return true }
	switch name := command.Name(); {
	case Among(name, "grep egrep fgrep rg"):
		keeps = lineFilter(name, scanFor(command))
	case !Among(name, "head tail sort uniq"):
		return nil
	}
	if keeps == nil || !stdin.Unknown {
		return nil
	}
	for line := range strings.SplitSeq(stdin.Text, "\n") {
		search, found := w.finds[Join(command.Dir, line)]
		if !found {
			return nil
		}
		searches = append(searches, search.only(func(entry Entry) bool { return keeps(search.shown + entry.Path) }))
	}
	return searches
}

// only narrows a search to some of its files.
func (s Search) only(keeps func(Entry) bool) Search {
	takes := s.Takes
	s.Takes = func(entry Entry) bool { return takes(entry) && (entry.Folder || keeps(entry)) }
	return s
}

// lineFilter returns the test by which grep passes a whole line on, or nil if that is not known.
func lineFilter(program string, options Arguments) func(string) bool {
	patterns := slices.Concat(options.Values("-e"), options.Operands)
	if !options.only("-e -v -i -z -E -F -P") || anyUnknown(patterns) {
		return nil
	}
	choices := Texts(patterns)
	for i, pattern := range choices {
		if program == "fgrep" || options.Has("-F") {
			choices[i] = regexp.QuoteMeta(pattern)
		} else if program == "grep" && !options.Has("-E -P") {
			choices[i] = fromBasicPattern(pattern)
		}
	}
	pattern := compilePattern(strings.Join(choices, "|"), options.Has("-i"))
	if pattern == nil {
		return nil
	}
	return func(line string) bool { return pattern.MatchString(line) != options.Has("-v") }
}

// fromBasicPattern respells a basic regular expression, in which the operators take a backslash.
func fromBasicPattern(pattern string) string {
	return strings.NewReplacer(`\(`, "(", `\)`, ")", `\|`, "|", `\+`, "+", `\?`, "?",
		"(", `\(`, ")", `\)`, "|", `\|`, "+", `\+`, "?", `\?`).Replace(pattern)
}

// compilePattern returns nil for an expression that Go cannot read.
func compilePattern(expression string, anyCase bool) *regexp.Regexp {
	if anyCase {
		expression = "(?i)" + expression
	}
	pattern, _ := regexp.Compile(expression)
	return pattern
}

// removals returns the searches that find the files which a command deletes without naming them.
func (w *walker) removals(command Command) (searches []Search) {
	if git, _ := command.Git(); git.Subcommand == "clean" {
		return gitClean(command)
	}
	for _, access := range command.Paths {
		if access.Op != Delete || access.Keeps {
			continue
		}
		if search, fed := w.feeding(command, access); fed {
			searches = append(searches, search)
		} else if access.Tree && !access.Unknown && command.Name() != "git" {
			searches = append(searches, Search{Root: access.Path, Takes: func(Entry) bool { return true }})
		}
	}
	return searches
}
