package policy

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// gitBuiltins are common subcommands, which an alias cannot replace.
const gitBuiltins = `add am apply bisect blame branch checkout cherry-pick clean clone commit config describe diff fetch grep init
	log ls-files merge mv pull push rebase remote reset restore rev-parse revert rm show stash
	status submodule switch tag worktree`

const maxAliasDepth = 5

// WithGitAliases adds, after each use of a git alias, the commands that it runs.
func WithGitAliases(commands []shell.Command) []shell.Command { return expandAliases(commands, 0) }

func expandAliases(commands []shell.Command, depth int) (expanded []shell.Command) {
	for _, command := range commands {
		expanded = append(expanded, command)
		call, ok := command.Git()
		if !ok || command.Reader || shell.Among(call.Subcommand, gitBuiltins) || depth == maxAliasDepth {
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
			line += " " + text.ShellWords(arg.Text)
		}
		aliased, _ := shell.Parse(line, call.Dir) // git cannot run a line that does not parse
		expanded = append(expanded, expandAliases(aliased, depth+1)...)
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
