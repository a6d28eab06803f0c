package shell

import (
	"path"
	"slices"
	"strings"
)

// This file describes the commands of git that go through the files of a folder.

// A gitSelection is the files that a command of git takes: those that ls-files lists
// with some options or, if listed is false, all the others.
type gitSelection struct {
	options string
	listed  bool
}

var (
	everyFile  = gitSelection{}
	tracked    = gitSelection{options: "--others"}
	notTracked = gitSelection{options: "--cached"}
	notIgnored = gitSelection{options: "--others --ignored --exclude-standard"}
	newFiles   = gitSelection{options: "--others --exclude-standard", listed: true}
)

// search goes through the selected files that the pathspecs take in.
func (g gitSelection) search(command Command, dir string, pathspecs []Word) []Search {
	if dir == "" {
		return nil
	}
	included, excluded := sortPathspecs(pathspecs)
	takes := func(entry Entry) bool {
		matches := func(pathspec string) bool {
			return pathspec == "." || fnmatch(pathspec, entry.Path) || strings.HasPrefix(entry.Path, pathspec+"/")
		}
		if entry.Folder {
			return g.listed || !entry.Unlisted
		}
		return entry.Unlisted == g.listed &&
			!slices.ContainsFunc(excluded, matches) && (included == nil || slices.ContainsFunc(included, matches))
	}
	leaveOut := inserting(command.Words, len(command.Words), func(name Name) []string {
		if name.Folder {
			return []string{":!*" + name.Glob + "/*"}
		}
		return []string{":!*" + name.Glob}
	})
	return []Search{{Root: dir, Unlisted: strings.Fields(g.options), Takes: takes, leaveOut: leaveOut}}
}

func sortPathspecs(pathspecs []Word) (included, excluded []string) {
	for _, written := range Texts(pathspecs) {
		pathspec := written
		for _, magic := range []string{":!", ":^", ":(exclude)"} {
			pathspec = strings.TrimPrefix(pathspec, magic)
		}
		switch {
		case pathspec != written:
			excluded = append(excluded, path.Clean(pathspec))
		case strings.HasPrefix(pathspec, ":"): // other magic may take in any file
			included = append(included, ".")
		default:
			included = append(included, path.Clean(pathspec))
		}
	}
	return included, excluded
}

// gitGrep describes `git grep`, if its options pass a test.
func gitGrep(command Command, wanted func(Arguments) bool) []Search {
	git, _ := command.Git()
	options := Scan(git.Args, "-e -f -m -A -B -C --max-depth --max-count --threads")
	if git.Subcommand != "grep" || !wanted(options) {
		return nil
	}
	selection := tracked
	switch {
	case options.hasExactly("--no-index --no-exclude-standard"):
		selection = everyFile
	case options.hasExactly("--untracked"):
		selection = notIgnored
	}
	var pathspecs []Word
	for i, operand := range options.Operands {
		isPattern, afterDashes := i == 0 && !options.hasExactly("-e -f"), options.Dashes >= 0 && i >= options.Dashes
		isPath := afterDashes || strings.HasPrefix(operand.Text, ":") || strings.Contains(operand.Text, "*")
		if !isPattern && (isPath || exists(git.Dir, operand)) { // any other is a revision
			pathspecs = append(pathspecs, operand)
		}
	}
	return selection.search(command, git.Dir, pathspecs)
}

// gitListing describes `git ls-files` and `git grep -l`.
func gitListing(command Command) []Search {
	git, _ := command.Git()
	if git.Subcommand != "ls-files" {
		return gitGrep(command, func(options Arguments) bool { return options.hasExactly("-l -L --files-with-matches --name-only") })
	}
	options, selection := Scan(git.Args, ""), tracked
	cached, skipsIgnored := options.Has("-c --cached"), options.Has("--exclude-standard") && !options.Has("-i --ignored")
	switch {
	case !options.only("-z -c -o -i --cached --others --ignored --exclude-standard"):
		return nil
	case !options.Has("-o --others"):
	case cached && skipsIgnored:
		selection = notIgnored
	case cached:
		selection = everyFile
	case skipsIgnored:
		selection = newFiles
	default:
		selection = notTracked
	}
	return selection.search(command, git.Dir, options.Operands)
}

// gitClean describes what `git clean` deletes.
func gitClean(command Command) []Search {
	git, _ := command.Git()
	options, selection := Scan(git.Args, "-e --exclude"), newFiles
	if options.Has("-n --dry-run") {
		return nil
	}
	if options.Has("-x -X") {
		selection = notTracked
	}
	searches := selection.search(command, git.Dir, options.Operands)
	for i, search := range searches {
		searches[i].Takes = func(entry Entry) bool {
			spares := func(line Word) bool { return matchesIgnoreLine(line.Text, entry.Path, entry.Folder, false) }
			// With -X, an exclusion is one more thing to delete.
			return search.Takes(entry) && (options.Has("-X") || !slices.ContainsFunc(options.Values("-e --exclude"), spares))
		}
	}
	return searches
}
