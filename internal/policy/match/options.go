package match

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

// hasOptions reports whether args give every wanted option, under any of its names.
func hasOptions(program string, args, wanted []string) bool {
	if len(wanted) == 0 {
		return true
	}
	syntax := syntaxOf(program, args)
	given := map[string]bool{}
	for _, arg := range args {
		for _, option := range syntax.optionsIn(arg) {
			given[option] = true
		}
	}
	for _, want := range wanted {
		asWritten := func(arg string) bool { return Wildcard(want, arg) || strings.HasPrefix(arg, want+"=") }
		missing := func(option string) bool { return !given[option] }
		if !slices.ContainsFunc(args, asWritten) && slices.ContainsFunc(syntax.optionsIn(want), missing) {
			return false
		}
	}
	return true
}

// An optionSyntax says how one command's options may be written.
type optionSyntax struct {
	programs, subcommands string
	// longNames has each letter with the long options that it stands for, as in "-D=--delete,--force".
	longNames string
	withValue string // the letters after which the rest of a word is a value
	oneDash   bool   // options such as -delete are not groups of letters
}

// optionSyntaxes has the commands that are denied most often. The first that fits counts.
var optionSyntaxes = [...]optionSyntax{
	{programs: "git", subcommands: "push", longNames: "-f=--force -d=--delete -n=--dry-run -u=--set-upstream", withValue: "o"},
	{programs: "git", subcommands: "branch", longNames: "-f=--force -d=--delete -D=--delete,--force -m=--move -M=--move,--force"},
	{programs: "git", subcommands: "tag", longNames: "-f=--force -d=--delete", withValue: "mF"},
	{programs: "git", subcommands: "commit", longNames: "-n=--no-verify -a=--all -m=--message", withValue: "mFCcuS"},
	{programs: "git", subcommands: "add", longNames: "-f=--force -A=--all"},
	{programs: "git", subcommands: "rebase", longNames: "-i=--interactive"},
	{programs: "git", longNames: "-f=--force"},
	{programs: "rm", longNames: "-f=--force -r=--recursive -R=--recursive"},
	{programs: "chmod chown chgrp", longNames: "-R=--recursive"},
	{programs: "docker podman docker-compose", subcommands: "prune rm rmi down", longNames: "-f=--force -a=--all -v=--volumes"},
	{programs: "kubectl", longNames: "-A=--all-namespaces -n=--namespace -f=--filename", withValue: "nflo"},
	{programs: "npm pnpm yarn bun", longNames: "-g=--global -f=--force"},
	{programs: "curl", longNames: "-X=--request -d=--data -k=--insecure -T=--upload-file", withValue: "XdHoTuAw"},
	{programs: "sed", longNames: "-i=--in-place", withValue: "ief"},
	{programs: "find go java terraform tofu gcc clang xcodebuild", oneDash: true},
}

func syntaxOf(program string, args []string) optionSyntax {
	for _, syntax := range optionSyntaxes {
		names := func(arg string) bool { return shell.Among(arg, syntax.subcommands) }
		// Only git's subcommand is sure to come first.
		candidates := args
		if program == "git" {
			candidates = args[:min(1, len(args))]
		}
		if shell.Among(program, syntax.programs) && (syntax.subcommands == "" || slices.ContainsFunc(candidates, names)) {
			return syntax
		}
	}
	return optionSyntax{}
}

// optionsIn splits a group such as -rf into its options, by their long names
// where those are known. It returns any other word as it is.
func (s optionSyntax) optionsIn(word string) (options []string) {
	switch {
	case !shell.IsOption(word):
		return []string{word}
	case s.oneDash: // these take two dashes as well
		return []string{"-" + strings.TrimLeft(word, "-")}
	case strings.ContainsAny(word[1:], "-=* "):
		return []string{word}
	}
	for _, letter := range word[1:] {
		options = append(options, s.longNamesOf("-"+string(letter))...)
		if _, value, _ := strings.Cut(word, string(letter)); value != "" && strings.ContainsRune(s.withValue, letter) {
			return append(options, value)
		}
	}
	return options
}

func (s optionSyntax) longNamesOf(option string) []string {
	for pair := range strings.FieldsSeq(s.longNames) {
		if names, found := strings.CutPrefix(pair, option+"="); found {
			return strings.Split(names, ",")
		}
	}
	return []string{option}
}
