package shell

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// Git is a git command, split at its subcommand.
type Git struct {
	// Global holds the options before the subcommand, such as -c.
	Global     Arguments
	Subcommand string
	Args       []Word
	// Dir is the folder after any -C, or empty when that is unknown.
	Dir string
}

// Git splits c if it runs git.
func (c Command) Git() (Git, bool) {
	if c.Name() != "git" {
		return Git{}, false
	}
	git := Git{Global: scanLeading(c.Words[1:], "-C -c --git-dir --work-tree --namespace --config-env"), Dir: c.Dir}
	for _, dir := range git.Global.Values("-C") {
		git.Dir = new(walker).folder(git.Dir, dir)
	}
	if operands := git.Global.Operands; len(operands) > 0 {
		git.Subcommand, git.Args = operands[0].Text, operands[1:]
	}
	return git, true
}

func (w *walker) gitEffects(command Command) []Access {
	git, _ := command.Git()
	options := Scan(git.Args, "-s -b -B -e --source --exclude --output")
	operands := options.Operands
	switch git.Subcommand {
	case "rm":
		if !Scan(git.Args, "").Has("-n --dry-run") {
			return keeping(options.Has("--cached"), w.tree(true, Delete, git.Dir, operands...))
		}
	case "add": // forcing a file into git shows it in every diff
		if options.Has("-f --force") {
			return w.access(Read, git.Dir, operands...)
		}
	case "mv":
		return w.transfer("mv", git.Args, git.Dir)
	case "clone":
		return w.access(Write, git.Dir, from(Scan(git.Args, "-b -c -o --branch --depth --filter --origin").Operands, 1)...)
	case "submodule":
		if len(operands) > 0 && operands[0].Text == "add" {
			return w.access(Write, git.Dir, from(operands, 2)...)
		}
	case "restore":
		return w.restore(options.Values("-s --source"), operands, git.Dir)
	case "checkout":
		if options.Dashes >= 0 {
			return w.restore(operands[:options.Dashes], operands[options.Dashes:], git.Dir)
		}
		if len(operands) > 0 && !options.Has("-b -B") {
			if fsx.Exists(Join(git.Dir, operands[0].Text)) {
				return w.restore(nil, operands, git.Dir)
			}
			return w.restore(operands[:1], operands[1:], git.Dir)
		}
	case "apply":
		if !options.Has("--check --stat --numstat") {
			return w.access(Write, git.Dir, diffTargets(command, w.access(Read, git.Dir, operands...))...)
		}
	case "diff", "log", "show", "blame", "cat-file", "grep":
		return append(w.access(Write, git.Dir, options.Values("--output")...), w.access(Read, git.Dir, git.shownFiles()...)...)
	}
	return nil
}

// shownFiles lists the operands that name a file whose lines git prints.
func (g Git) shownFiles() (files []Word) {
	options := Scan(g.Args, "-e -f -n? -S -G -L")
	operands := options.Operands
	switch {
	case options.hasExactly("--stat --numstat --name-only --name-status --quiet"),
		g.Subcommand == "log" && !options.hasExactly("-p -u --patch"):
		return nil
	case g.Subcommand == "grep" && !options.hasExactly("-e -f"):
		operands = from(operands, 1)
	}
	for _, operand := range operands {
		if revision, file, found := strings.Cut(operand.Text, ":"); found && !strings.ContainsAny(operand.Text[len(revision):], "!^(") {
			files = append(files, Word{file, operand.Unknown})
		} else if exists(g.Dir, operand) { // any other is a revision
			files = append(files, operand)
		}
	}
	return files
}

// printsNames reports whether git prints only names of commits, branches or files.
func (g Git) printsNames() bool {
	options := Scan(g.Args, "")
	switch g.Subcommand {
	case "merge-base", "describe", "symbolic-ref":
		return true
	case "rev-parse": // it prints the options that it does not know
		return options.only("-q --quiet --short --verify --abbrev-ref --symbolic-full-name") && !anyUnknown(g.Args)
	case "rev-list", "ls-files":
		return !options.Has("--format --pretty")
	}
	return g.Subcommand == "branch" && options.Has("--show-current") || g.Subcommand == "diff" && options.Has("--name-only")
}

// restore describes taking paths from a revision, or without one from the index.
func (w *walker) restore(revision, paths []Word, dir string) []Access {
	if len(revision) == 0 || revision[0].Text == "HEAD" {
		return w.tree(true, Revert, dir, paths...)
	}
	return w.tree(true, Write, dir, paths...)
}

func (g Git) onlyReads() bool {
	runsProgram := func(setting Word) bool {
		key, value, _ := strings.Cut(strings.ToLower(setting.Text), "=")
		return !strings.HasPrefix(key, "color.") && key != "core.quotepath" && (key != "core.pager" || value != "cat")
	}
	if !g.Global.only("-C -c -P --no-pager --no-optional-locks --literal-pathspecs --version") ||
		slices.ContainsFunc(g.Global.Values("-c"), runsProgram) {
		return false
	}
	const listingWithValue = "--contains --merged --no-merged --points-at --sort --format"
	options := Scan(g.Args, listingWithValue)
	first := ""
	if len(options.Operands) > 0 {
		first = options.Operands[0].Text
	}
	switch g.Subcommand {
	case "branch", "tag":
		const listing = "-a -r -v -l -n --all --remotes --verbose --list --show-current " + listingWithValue
		return (first == "" || options.Has("-l --list")) && options.only(listing)
	case "remote":
		return first == "" || Among(first, "get-url show")
	case "symbolic-ref":
		return len(options.Operands) == 1 && options.only("-q --quiet --short")
	case "config":
		keyAlone := len(options.Operands) == 1 && strings.Contains(first, ".")
		return options.Has("--get --get-all --get-regexp --list -l") || Among(first, "get list") ||
			keyAlone && options.only("--local --global --system --show-origin --bool")
	case "stash", "worktree", "submodule", "reflog":
		return (Among(first, "list show status") || first == "" && g.Subcommand == "reflog") && !options.Has("--output")
	case "grep":
		return !options.Has("-O --open-files-in-pager")
	}
	return !options.Has("--output --ext-diff") && (g.Subcommand == "" || Among(g.Subcommand,
		`status log diff show blame shortlog describe rev-parse rev-list ls-files ls-tree cat-file merge-base name-rev
		show-ref for-each-ref diff-tree diff-index diff-files check-ignore check-attr count-objects version
		cherry range-diff show-branch whatchanged`))
}
