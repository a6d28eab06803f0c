package match

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

// This file holds what we know of the different ways to write one command.

// Spellings are the ways in which a rule may have named one command.
type Spellings struct {
	texts []string       // compared as written
	words [][]shell.Word // compared by program, options and operands
}

// SpellingsOf works out a command's spellings once, for all the rules: `git -C
// dir push` is also git push, and `python -m pip` is also pip.
func SpellingsOf(command shell.Command) Spellings {
	words := command.Words
	if len(words) == 0 {
		return Spellings{}
	}
	s := Spellings{words: [][]shell.Word{words}}
	s.texts = slices.Compact([]string{
		strings.Join(strings.Fields(command.Source), " "), // with globs not yet expanded
		command.String(),
		strings.Join(append([]string{command.Name()}, command.Args()...), " "),
	})
	if git, ok := command.Git(); ok {
		s.words[0] = slices.Concat([]shell.Word{words[0], {Text: git.Subcommand}}, git.Args)
	} else if shell.Among(shell.WithoutVersion(command.Name()), "python py node ruby php sh bash") {
		script := 1 + slices.IndexFunc(words[1:], func(w shell.Word) bool { return !shell.IsOption(w.Text) })
		if script > 0 && words[script-1].Text != "-c" {
			s.words = append(s.words, words[script:])
		}
	}
	return s
}

// Innermost returns the words of the program that does the work, such as pip in
// `python -m pip`. They are empty if the command runs no program.
func (s Spellings) Innermost() []shell.Word {
	if len(s.words) == 0 {
		return nil
	}
	return s.words[len(s.words)-1]
}

// hasOptions reports whether args give every wanted option, under any of its names.
func hasOptions(program string, args, wanted []string) bool {
	if len(wanted) == 0 {
		return true
	}
	given := map[string]bool{}
	for _, arg := range args {
		for _, option := range optionsIn(program, arg) {
			given[option] = true
		}
		if program == "git" && args[0] == "push" && strings.HasPrefix(arg, "+") {
			given["--force"] = true
		}
	}
	for _, want := range wanted {
		asWritten := func(arg string) bool { return Wildcard(want, arg) || strings.HasPrefix(arg, want+"=") }
		missing := func(option string) bool { return !given[option] }
		if !slices.ContainsFunc(args, asWritten) && slices.ContainsFunc(optionsIn(program, want), missing) {
			return false
		}
	}
	return true
}

// wordOptionPrograms have options such as -delete, which are not groups of letters.
const wordOptionPrograms = "find go java terraform tofu"

// optionsIn splits a group such as -rf into its options, by their long names
// where those are known. It returns any other word as it is.
func optionsIn(program, word string) (options []string) {
	if !shell.IsOption(word) || strings.ContainsAny(word[1:], "-=* ") || shell.Among(program, wordOptionPrograms) {
		return []string{word}
	}
	for _, letter := range word[1:] {
		options = append(options, longName(program, "-"+string(letter)))
	}
	return options
}

// longName knows the options of the commands that are denied most often.
func longName(program, option string) string {
	switch {
	case option == "-f" && shell.Among(program, "git rm"):
		return "--force"
	case program == "rm" && shell.Among(option, "-r -R"):
		return "--recursive"
	}
	return option
}
