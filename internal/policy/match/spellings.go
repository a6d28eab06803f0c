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
	// synonyms are other commands that do the same, compared as words are.
	synonyms [][]shell.Word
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
		s.synonyms = pushSynonyms(s.words[0])
	} else if shell.Among(shell.WithoutVersion(command.Name()), "python py node ruby php sh bash") {
		script := 1 + slices.IndexFunc(words[1:], func(w shell.Word) bool { return !shell.IsOption(w.Text) })
		if script > 0 && words[script-1].Text != "-c" {
			s.words = append(s.words, words[script:])
		}
	}
	s.synonyms = append(s.synonyms, synonymsOf(s.Innermost())...)
	return s
}

// sameCommands lists, for some programs, the first arguments that do the same.
var sameCommands = [...]struct {
	programs string
	choices  string // separated by |
}{
	{"terraform tofu", "destroy|apply -destroy"},
	{"pulumi", "destroy|down"},
	{"helm", "uninstall|delete|del|un"},
	{"npm pnpm bun", "install|i|add"},
	{"npm pnpm", "uninstall|remove|rm|un"},
	{"docker podman", "rm|container rm|container remove"},
	{"docker podman", "rmi|image rm|image remove"},
	{"docker podman", "push|image push"},
	{"docker podman", "run|container run"},
	{"docker podman", "exec|container exec"},
	{"docker podman", "kill|container kill"},
}

// synonymsOf rewrites a command with each other name of its subcommand.
func synonymsOf(words []shell.Word) (synonyms [][]shell.Word) {
	program, args := shell.ProgramName(words[0].Text), shell.Texts(words[1:])
	switch {
	case program == "docker-compose":
		return [][]shell.Word{wordsOf("docker compose", args)}
	case program == "docker" && len(args) > 0 && args[0] == "compose":
		return [][]shell.Word{wordsOf("docker-compose", args[1:])}
	}
	for _, same := range sameCommands {
		if !shell.Among(program, same.programs) {
			continue
		}
		for given := range strings.SplitSeq(same.choices, "|") {
			options, operands := splitOptions(strings.Fields(given))
			if !startsWithOperands(args, operands) || !hasOptions(program, args, options) {
				continue
			}
			end := slices.Index(args, operands[len(operands)-1]) + 1
			leading, _ := splitOptions(args[:end])
			rest := slices.Concat(args[end:], leading)
			for other := range strings.SplitSeq(same.choices, "|") {
				synonyms = append(synonyms, wordsOf(program+" "+other, rest))
			}
		}
	}
	return synonyms
}

func wordsOf(start string, rest []string) (words []shell.Word) {
	for _, text := range append(strings.Fields(start), rest...) {
		words = append(words, shell.Word{Text: text})
	}
	return words
}

// pushSynonyms puts what the refspecs of `git push` say into options and branch
// names: +main is --force main, :main is --delete main, and HEAD:main is main.
func pushSynonyms(words []shell.Word) [][]shell.Word {
	if words[1].Text != "push" {
		return nil
	}
	var options, rest []string
	for _, arg := range shell.Texts(words[2:]) {
		arg, forced := strings.CutPrefix(arg, "+")
		if forced || arg == "--mirror" {
			options = append(options, "--force")
		}
		if from, to, mapped := strings.Cut(arg, ":"); mapped && !shell.IsOption(arg) {
			if arg = to; from == "" {
				options = append(options, "--delete")
			}
		}
		rest = append(rest, strings.TrimPrefix(arg, "refs/heads/"))
	}
	return [][]shell.Word{wordsOf("git push", append(options, rest...))}
}

// Innermost returns the words of the program that does the work, such as pip in
// `python -m pip`. They are empty if the command runs no program.
func (s Spellings) Innermost() []shell.Word {
	if len(s.words) == 0 {
		return nil
	}
	return s.words[len(s.words)-1]
}
