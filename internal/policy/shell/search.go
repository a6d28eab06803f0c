package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Search prints from the files that it finds below a folder.
type Search struct {
	Root string // absolute
	// Unlisted holds the options with which `git ls-files` lists what the search
	// usually leaves out. It is empty for a search that knows nothing of git.
	Unlisted []string
	// Takes reports whether the search enters a folder, or prints from a file.
	Takes func(Entry) bool

	shown string // what comes before an entry's path, where the search lists names
	// leaveOut returns the words of the same command, made to skip some names.
	leaveOut func(names []Name) []Word
}

// An Entry is a file or a folder that a Search comes to.
type Entry struct {
	Path     string // slash-separated, from the Root
	Folder   bool
	Unlisted bool // see Search.Unlisted
}

func (e Entry) name() string { return path.Base(e.Path) }
func (e Entry) depth() int   { return strings.Count(e.Path, "/") + 1 }

// A Name is a glob for the name of a file or of a folder, at any depth.
type Name struct {
	Glob   string
	Folder bool
}

// Without returns the search's command line, changed to leave out some names.
func (s Search) Without(names []Name) string {
	var quoted []string
	for _, word := range s.leaveOut(names) {
		if word.Unknown {
			quoted = append(quoted, `"`+word.Text+`"`)
		} else {
			quoted = append(quoted, text.ShellWords(word.Text))
		}
	}
	return strings.Join(quoted, " ")
}

// inserting makes a leaveOut that puts words for each name at one place in a command.
func inserting(words []Word, at int, spell func(Name) []string) func([]Name) []Word {
	return func(names []Name) []Word {
		var added []Word
		for _, name := range names {
			for _, word := range spell(name) {
				added = append(added, Word{Text: word})
			}
		}
		return slices.Concat(words[:at], added, words[at:])
	}
}

// optionsEnd is the last place for an option, where it outranks the others.
func optionsEnd(words []Word) int {
	if i := slices.Index(Texts(words), "--"); i >= 0 {
		return i
	}
	return len(words)
}

// searchers go through folders by themselves.
const searchers = "grep egrep fgrep rg ag ack"

// printers show what is in the files that they are given.
const printers = `cat tac nl head tail less more bat batcat zcat od xxd hexdump strings base64 cut sort uniq paste column fold rev
	pr fmt expand shuf iconv sed gsed awk gawk mawk jq yq perl diff sdiff ` + searchers

// namesOnly are the options with which grep and its like print no line of a file.
const namesOnly = `-l -c -q --files --files-with-matches --files-without-match --count --count-matches --quiet --silent
	--name-only --type-list --version --help`

// searches returns the searches that a command makes, itself or on what find gave it.
func (w *walker) searches(command Command, hasInput bool) (searches []Search) {
	name := command.Name()
	switch {
	case name == "find":
		w.noteFind(command)
		return nil
	case name == "git":
		return gitGrep(command, func(options Arguments) bool { return !options.hasExactly("-L " + namesOnly) })
	case !Among(name, printers):
		return nil
	}
	options := scanFor(command)
	if Among(name, searchers) && options.hasExactly(namesOnly) ||
		Among(name, searchers) && name != "rg" && options.hasExactly("-L") || // to rg it means following links
		Among(name, "ag ack") && options.hasExactly("-g -f") || name == "diff" && options.hasExactly("-q --brief") {
		return nil
	}
	var own []Access
	for _, access := range command.Paths {
		if found, fed := w.feeding(command, access); fed {
			searches = append(searches, found)
		} else {
			own = append(own, access)
		}
	}
	command.Paths = own
	return append(searches, ownSearches(command, options, hasInput)...)
}

// scanFor reads the arguments of a program whose effect is known.
func scanFor(command Command) Arguments {
	known, _ := effectOf(command.Name())
	return known.scan(command.Words[1:])
}

// ownSearches returns a search for each folder that a command goes through.
func ownSearches(command Command, options Arguments, hasInput bool) (searches []Search) {
	name := command.Name()
	if known, _ := effectOf(name); known.recursive == "always" && hasInput && len(known.files(options)) == 0 {
		return nil // it reads its input
	}
	for _, access := range command.Paths {
		var search Search
		switch {
		case !access.Tree || access.Unknown:
			continue
		case name == "rg":
			search = ripgrep(command, options, access.Path)
		case name == "ag":
			search = ag(command, options, access.Path)
		case name == "ack":
			search = ack(command, options, access.Path)
		default:
			search = grep(command, options, access.Path, name != "diff")
		}
		if fromDir, err := filepath.Rel(command.Dir, access.Path); err == nil {
			search.shown = filepath.ToSlash(fromDir) + "/"
		}
		searches = append(searches, search)
	}
	return searches
}

// grep describes `grep -r`, or else `diff -r`, whose --exclude covers folders too.
func grep(command Command, options Arguments, root string, isGrep bool) Search {
	forFiles, forFolders := "--exclude --include", "--exclude-dir"
	if !isGrep {
		forFiles, forFolders = "--exclude -x", "--exclude -x"
	}
	takes := func(entry Entry) bool {
		filters := options.named(forFiles)
		if entry.Folder {
			filters = options.named(forFolders)
		}
		for _, filter := range slices.Backward(filters) {
			if fnmatch(strings.TrimSuffix(filter.Value.Text, "/"), entry.name()) {
				return filter.Name == "--include"
			}
		}
		return len(filters) == 0 || filters[0].Name != "--include"
	}
	spell := func(name Name) []string {
		if name.Folder && isGrep {
			return []string{"--exclude-dir=" + name.Glob}
		}
		return []string{"--exclude=" + name.Glob}
	}
	return Search{Root: root, Takes: takes, leaveOut: inserting(command.Words, optionsEnd(command.Words), spell)}
}

// fnmatch matches a glob in which * also matches slashes.
func fnmatch(glob, name string) bool {
	matched, _ := path.Match(strings.NewReplacer("/", "\x00", "[!", "[^").Replace(glob), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}

func ripgrep(command Command, options Arguments, root string) Search {
	unrestricted := len(options.named("-u --unrestricted"))
	hidden := unrestricted > 1 || options.hasExactly("-. --hidden")
	globs, types := options.named("-g --glob --iglob"), options.named("-t --type")
	onlyGlobs := slices.ContainsFunc(globs, func(glob Option) bool { return !strings.HasPrefix(glob.Value.Text, "!") })
	maxDepth := lastNumber(options.named("-d --max-depth --maxdepth"))
	fromDir, _ := filepath.Rel(command.Dir, root) // where a glob with a slash starts

	search := Search{Root: root}
	if unrestricted == 0 && !options.hasExactly("--no-ignore --no-ignore-vcs") {
		search.Unlisted = []string{"--others", "--ignored", "--exclude-standard"}
	}
	search.Takes = func(entry Entry) bool {
		if maxDepth >= 0 && entry.depth() > maxDepth {
			return false
		}
		// A glob outranks .gitignore and the rule on hidden files.
		for _, glob := range slices.Backward(globs) {
			pattern, excludes := strings.CutPrefix(glob.Value.Text, "!")
			if matchesIgnoreLine(pattern, path.Join(filepath.ToSlash(fromDir), entry.Path), entry.Folder, glob.Name == "--iglob") {
				return !excludes
			}
		}
		switch {
		case entry.Unlisted, onlyGlobs && !entry.Folder:
			return false
		case len(types) > 0 && !entry.Folder:
			return slices.ContainsFunc(types, func(t Option) bool { return hasFileType(entry.name(), t.Value.Text) })
		}
		return hidden || !strings.HasPrefix(entry.name(), ".")
	}
	search.leaveOut = inserting(command.Words, optionsEnd(command.Words), func(name Name) []string {
		return []string{"-g", "!" + name.Glob}
	})
	return search
}

// lastNumber returns the value of the last option, or -1 if there is no such number.
func lastNumber(options []Option) int {
	if len(options) > 0 {
		if n, err := strconv.Atoi(options[len(options)-1].Value.Text); err == nil {
			return n
		}
	}
	return -1
}

// matchesIgnoreLine matches a glob as a line of .gitignore does.
func matchesIgnoreLine(glob, file string, isFolder, anyCase bool) bool {
	if anyCase {
		glob, file = strings.ToLower(glob), strings.ToLower(file)
	}
	glob, foldersOnly := strings.CutSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		file = path.Base(file)
	}
	matched, _ := doublestar.Match(strings.TrimPrefix(glob, "/"), file)
	return matched && (isFolder || !foldersOnly)
}

// hasFileType reports whether a file may be of one of ripgrep's types. Most are
// named after their extension, and the others here are those that hold settings.
func hasFileType(name, fileType string) bool {
	extension := strings.TrimPrefix(path.Ext(name), ".")
	return fileType == "all" || extension != "" && strings.HasPrefix(extension, fileType) && extension != "json" ||
		extension == fileType || Among(fileType+":"+extension, `yaml:yml python:py ruby:rb rust:rs markdown:md typescript:ts
		sh:env sh:bash sh:zsh config:cfg config:conf config:ini java:properties tf:tfvars`)
}

// isGiven reports whether a cmdlet has a switch, which may be cut to any length.
func isGiven(parameters map[string][]Word, name string) bool {
	for end := range len(name) {
		if parameters[name[:end+1]] != nil {
			return true
		}
	}
	return false
}

// noteListing remembers what `Get-ChildItem -Recurse` lists, as the arguments with
// which ripgrep would reach the same files. It returns the word that stands for them.
func (w *walker) noteListing(start Word, given map[string][]Word) *Word {
	args := []Word{{Text: "-uu"}, start}
	for _, glob := range slices.Concat(given["filter"], given["include"]) {
		args = append(args, Word{Text: "--iglob"}, glob)
	}
	for _, glob := range given["exclude"] {
		args = append(args, Word{Text: "--iglob"}, Word{Text: "!" + glob.Text})
	}
	found := Word{Text: start.Text + foundSuffix, Unknown: true}
	w.listings[found] = args
	return &found
}

// searchOfListing describes Select-String or Get-Content on such a listing.
func (w *walker) searchOfListing(piped Word, pattern []Word, dir string) []Search {
	args, listed := w.listings[piped]
	if !listed {
		return nil
	}
	command := Command{Words: slices.Concat([]Word{{Text: "rg"}, {Text: "-e"}, join(pattern)}, args), Dir: dir}
	command.Paths = w.effects(command)
	return w.searches(command, false)
}
