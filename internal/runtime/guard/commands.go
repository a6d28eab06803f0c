package guard

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"mvdan.cc/sh/v3/syntax"
)

// shellWord quotes a word for a command that we suggest or write.
func shellWord(word string) string {
	if quoted, err := syntax.Quote(word, syntax.LangPOSIX); err == nil {
		return quoted
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// spellings returns the command's words, and the other ways in which a rule may
// have named it: `python -m pip` is pip, and `git -C dir push` is git push.
func spellings(command shell.Command) [][]shell.Word {
	words := command.Words
	if call, ok := command.Git(); ok {
		return [][]shell.Word{slices.Concat([]shell.Word{words[0], {Text: call.Subcommand}}, call.Args)}
	}
	if len(words) == 0 {
		return nil
	}
	if shell.Among(withoutVersion(command.Name()), "python py node ruby php sh bash") {
		if script := slices.IndexFunc(words[1:], func(w shell.Word) bool { return !isOption(w.Text) }); script >= 0 && words[script].Text != "-c" {
			return [][]shell.Word{words, words[1+script:]}
		}
	}
	return [][]shell.Word{words}
}

// withoutVersion makes python3.12 python.
func withoutVersion(program string) string { return strings.TrimRight(program, "0123456789.") }

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// isProgram reports whether a rule's word names the program.
func isProgram(pattern, program string) bool {
	pattern, program = shell.ProgramName(pattern), shell.ProgramName(program)
	return wildcard(pattern, program) || pattern == withoutVersion(program) || strings.HasPrefix(program, pattern+".") && withoutVersion(program[len(pattern):]) == ""
}

// matchesCommand reports whether a command is one that a rule describes: the
// same program, the rule's operands first and in order, and the rule's options
// anywhere.
func matchesCommand(pattern string, forms [][]shell.Word) bool {
	program, rest, _ := strings.Cut(pattern, " ")
	return slices.ContainsFunc(forms, func(words []shell.Word) bool {
		if !isProgram(program, words[0].Text) {
			return false
		}
		args := shell.Texts(words[1:])
		var operands []string
		for _, want := range patternWords(rest) {
			if !isOption(want) {
				operands = append(operands, want)
			} else if !hasOption(shell.ProgramName(words[0].Text), args, want) {
				return false
			}
		}
		return hasOperands(args, operands)
	})
}

// patternWords splits at the spaces outside quotes.
func patternWords(pattern string) []string {
	var quote rune
	words := strings.FieldsFunc(pattern, func(r rune) bool {
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
		return quote == 0 && (r == ' ' || r == '\t')
	})
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	return words
}

// hasOperands may pass over an option, the word after one, since it may be its
// value, and after a lone * any words at all.
func hasOperands(args, wanted []string) bool {
	anything := false
	for i := 0; ; i++ {
		for len(wanted) > 0 && wanted[0] == "*" {
			anything, wanted = true, wanted[1:]
		}
		switch {
		case len(wanted) == 0:
			return true
		case i == len(args):
			return false
		case wildcard(strings.TrimPrefix(wanted[0], "./"), strings.TrimPrefix(args[i], "./")):
			anything, wanted = false, wanted[1:]
		case !anything && !isOption(args[i]) && (i == 0 || !isOption(args[i-1])):
			return false
		}
	}
}

func hasOption(program string, args []string, want string) bool {
	if slices.ContainsFunc(args, func(arg string) bool { return wildcard(want, arg) || strings.HasPrefix(arg, want+"=") }) {
		return true
	}
	given := map[string]bool{}
	for _, arg := range args {
		for _, option := range splitCluster(arg) {
			given[longName(program, option)] = true
		}
		if program == "git" && args[0] == "push" && strings.HasPrefix(arg, "+") {
			given["--force"] = true
		}
	}
	return !slices.ContainsFunc(splitCluster(want), func(option string) bool { return !given[longName(program, option)] })
}

// splitCluster turns -rf into -r and -f, and leaves a long option as it is.
func splitCluster(word string) (options []string) {
	if !isOption(word) || strings.ContainsAny(word[1:], "-=* ") {
		return []string{word}
	}
	for _, letter := range word[1:] {
		options = append(options, "-"+string(letter))
	}
	return options
}

// longName knows the synonyms in the commands that are denied most often.
func longName(program, option string) string {
	switch {
	case option == "-f" && shell.Among(program, "git rm"):
		return "--force"
	case program == "rm" && shell.Among(option, "-r -R"):
		return "--recursive"
	}
	return option
}

// gitBuiltins are common subcommands, which an alias cannot replace.
const gitBuiltins = `add am apply bisect blame branch checkout cherry-pick clean clone commit config describe diff fetch grep init log
	ls-files merge mv pull push rebase remote reset restore rev-parse revert rm show stash status submodule switch tag worktree`

// expandAliases adds, after each use of a git alias, the commands that it runs.
func expandAliases(commands []shell.Command, depth int) (expanded []shell.Command) {
	const maxDepth = 5
	for _, command := range commands {
		expanded = append(expanded, command)
		call, ok := command.Git()
		if !ok || command.Reader || shell.Among(call.Subcommand, gitBuiltins) || depth == maxDepth {
			continue
		}
		line, isShell := strings.CutPrefix(gitAlias(call), "!")
		if line == "" {
			continue
		}
		if !isShell {
			line = "git " + line
		}
		for _, arg := range call.Args {
			line += " " + shellWord(arg.Text)
		}
		meant, _ := shell.Parse(line, call.Dir) // git cannot run it either
		expanded = append(expanded, expandAliases(meant, depth+1)...)
	}
	return expanded
}

func gitAlias(call shell.Git) string {
	key := "alias." + call.Subcommand
	for _, setting := range call.Global.Values("-c") {
		if name, value, _ := strings.Cut(setting.Text, "="); strings.EqualFold(name, key) {
			return value
		}
	}
	value, _ := git.Run(call.Dir, "config", "--get", key) // it fails if there is none
	return value
}
