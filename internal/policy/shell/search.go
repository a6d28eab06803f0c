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

// printers show what is in the files that they are given.
const printers = `cat tac nl head tail less more bat od xxd hexdump strings base64 cut sort uniq paste column fold rev
	sed gsed awk gawk mawk jq yq perl grep egrep fgrep rg diff`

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
		return gitGrep(command)
	case !Among(name, printers):
		return nil
	}
	known, _ := effectOf(name)
	options := known.scan(command.Words[1:])
	isGrep := Among(name, "grep egrep fgrep")
	if isGrep && options.hasExactly("-L "+namesOnly) || name == "rg" && options.hasExactly(namesOnly) ||
		name == "diff" && options.hasExactly("-q --brief") || name == "rg" && hasInput && len(known.files(options)) == 0 {
		return nil
	}
	for _, access := range command.Paths {
		found, isFound := w.finds[access.Path]
		switch {
		case isFound && (!access.Tree || access.Unknown || Among(command.Via, "find xargs")):
			searches = append(searches, found)
		case !access.Tree || access.Unknown:
		case name == "rg":
			searches = append(searches, ripgrep(command, options, access.Path))
		default:
			searches = append(searches, grep(command, options, access.Path, isGrep))
		}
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

// gitGrep describes `git grep`, which searches tracked files.
func gitGrep(command Command) []Search {
	git, _ := command.Git()
	options := Scan(git.Args, "-e -f -m -A -B -C --max-depth --max-count --threads")
	if git.Subcommand != "grep" || git.Dir == "" || options.hasExactly("-L "+namesOnly) {
		return nil
	}
	search := Search{Root: git.Dir, Unlisted: []string{"--others"}}
	switch {
	case options.hasExactly("--no-index --no-exclude-standard"):
		search.Unlisted = nil
	case options.hasExactly("--untracked"):
		search.Unlisted = []string{"--others", "--ignored", "--exclude-standard"}
	}
	included, excluded := gitGrepPaths(options, git.Dir)
	search.Takes = func(entry Entry) bool {
		matches := func(pathspec string) bool {
			return pathspec == "." || fnmatch(pathspec, entry.Path) || strings.HasPrefix(entry.Path, pathspec+"/")
		}
		return !entry.Unlisted && (entry.Folder ||
			!slices.ContainsFunc(excluded, matches) && (included == nil || slices.ContainsFunc(included, matches)))
	}
	search.leaveOut = inserting(command.Words, len(command.Words), func(name Name) []string {
		if name.Folder {
			return []string{":!*" + name.Glob + "/*"}
		}
		return []string{":!*" + name.Glob}
	})
	return []Search{search}
}

// gitGrepPaths sorts the pathspecs of `git grep`, leaving out its pattern and revisions.
func gitGrepPaths(options Arguments, dir string) (included, excluded []string) {
	for i, operand := range options.Operands {
		afterDashes := options.Dashes >= 0 && i >= options.Dashes
		if i == 0 && !options.hasExactly("-e -f") {
			continue
		}
		pathspec := operand.Text
		for _, magic := range []string{":!", ":^", ":(exclude)"} {
			pathspec = strings.TrimPrefix(pathspec, magic)
		}
		switch {
		case pathspec != operand.Text:
			excluded = append(excluded, path.Clean(pathspec))
		case strings.HasPrefix(pathspec, ":"): // other magic may take in any file
			included = append(included, ".")
		case afterDashes || strings.Contains(pathspec, "*") || exists(dir, operand):
			included = append(included, path.Clean(pathspec))
		}
	}
	return included, excluded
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
	found := Word{Text: start.Text + "/${found}", Unknown: true}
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
