package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// This file keeps an agent from the commands that would switch the rules off.

// protectSelfFrom judges one command of a line.
func (j *judge) protectSelfFrom(command shell.Command) {
	if args, ours := j.ownArguments(command); ours {
		j.ownCommand(args)
		j.recordedText(args)
	} else if call, ok := command.Git(); ok && j.inRepository(call.Dir) {
		j.gitCommand(call, command)
	} else if shell.Among(command.Name(), "pre-commit lefthook") && slices.Contains(command.Args(), "uninstall") {
		j.refuse("", "this removes the git hooks", "")
	} else if !command.Reader && !ok && slices.ContainsFunc(command.Args(), dropsClientChecks) {
		j.refuse("", "this starts an agent outside its client's checks", "")
	}
}

// dropsClientChecks reports whether an argument switches off a client's sandbox or approvals.
func dropsClientChecks(arg string) bool {
	return strings.HasPrefix(arg, "--dangerously-skip-") || strings.HasPrefix(arg, "--dangerously-bypass-") ||
		arg == "--yolo" || shell.Among(strings.ToLower(arg), "danger-full-access --sandbox=danger-full-access")
}

func isOwnName(program string) bool {
	name, _, _ := strings.Cut(shell.ProgramName(program), "@")
	return name == "trellis-gen" || name == "trellis"
}

// ownArguments returns the arguments of a command that runs this program.
func (j *judge) ownArguments(command shell.Command) ([]shell.Word, bool) {
	words := command.Words
	isGoRun := len(words) > 2 && command.Name() == "go" && words[1].Text == "run"
	switch {
	case len(words) == 0 || command.Reader:
		return nil, false
	case isOwnName(words[0].Text):
		return words[1:], true
	case isGoRun && strings.Contains(words[2].Text, "/cmd/trellis-gen"):
		return words[3:], true
	}
	// The config is read only for a command that could be ours.
	if slices.ContainsFunc(command.Args(), func(arg string) bool { return shell.Among(arg, sensitiveCommands) }) {
		return j.afterConfiguredCommand(command)
	}
	return nil, false
}

// sensitiveCommands are those that ownCommand looks at.
const sensitiveCommands = "guard task pack channel hook clean init import generate update"

// afterConfiguredCommand returns the words after runtime.command, if the command
// starts with that.
func (j *judge) afterConfiguredCommand(command shell.Command) ([]shell.Word, bool) {
	configured, args := match.Words(j.command()), command.Args()
	if len(configured) == 0 || len(args) < len(configured)-1 || shell.ProgramName(configured[0]) != command.Name() ||
		!slices.Equal(configured[1:], args[:len(configured)-1]) {
		return nil, false
	}
	return command.Words[len(configured):], true
}

// ownCommand refuses the uses of this program that could switch the rules off.
func (j *judge) ownCommand(words []shell.Word) {
	const withValue = "-C --chdir --type --sandbox --meta --task --output -s -a -p -d --slug --assignee --priority --description"
	args := shell.Scan(words, withValue)
	mayDropChecks := func(w shell.Word) bool { return w.Unknown || dropsClientChecks(w.Text) }
	operands := shell.Texts(args.Operands)
	if len(operands) > 0 && operands[0] == "runtime" {
		operands = operands[1:]
	}
	operands = append(operands, "", "", "", "")
	command, sub := operands[0], operands[1]
	switch {
	case args.Has("-h --help") && command != "hook":
	case strings.Contains(command, "${") || shell.Among(command, "guard task pack") && strings.Contains(sub, "${"):
		j.refuse("", "what this asks trellis-gen to do is not known until it runs", "Write the command out.")
	case command == "guard" && sub == "waive":
		j.refuse("", "an agent cannot waive a rule", "Tell the user which rule is in the way, and why.")
	case shell.Among(command, "clean init import") && !args.Has("--dry-run"),
		command == "hook",
		command == "channel" && strings.HasPrefix(sub, "__"),
		shell.Among(command, "generate update") && args.Has("--force") && !args.Has("--dry-run --check"),
		command == "pack" && sub != "list" && sub != "":
		j.refuse("", "`"+strings.TrimSpace("trellis-gen "+command)+"` can switch the guardrails off in this form", "")
	case command == "channel" && slices.ContainsFunc(args.Values("--sandbox"), mayDropChecks):
		j.refuse("", "an unconfined worker could switch the guardrails off", "Use --sandbox workspace-write or read-only.")
	case command == "channel" && slices.Contains(operands, "merge"):
		j.commitMessage(shell.Git{}, shell.Scan(words, "-m --message"))
	case command == "task":
		j.taskCommand(sub, operands[2:], args)
	}
}

// recordedText finds secrets in what this program is asked to write into a task or a journal.
func (j *judge) recordedText(words []shell.Word) {
	args := shell.Texts(words)
	if !slices.ContainsFunc(args, func(arg string) bool { return shell.Among(arg, "task journal step") }) {
		return
	}
	for _, v := range newLineChecker(j.Rules).secrets(task.Dir, diff.NewLines("", strings.Join(args, "\n"))) {
		v.Path, v.Line = "", 0
		j.add(v)
	}
}

// taskCommand refuses to widen a task's paths, and to escape its open steps by
// finishing it or by moving to a task that has no steps.
func (j *judge) taskCommand(sub string, operands []string, args shell.Arguments) {
	if sub == "set-meta" && strings.EqualFold(operands[1], allowedPathsKey) {
		if t, err := j.tasks.Find(operands[0]); err != nil || len(allowedPathsOf(t.Meta)) > 0 {
			j.refuse("", "a task's allowed_paths cannot be changed once they are set", "")
		}
	}
	if !j.progress.unfinished() {
		return
	}
	leaves := sub == "finish"
	switch types := args.Values("--type"); {
	case sub == "create" && !args.Has("--no-start"):
		devType := guardrules.DefaultDevType
		if len(types) > 0 {
			devType = types[len(types)-1].Text
		}
		leaves = j.Rules.Workflow(devType) == nil
	case sub == "start":
		t, err := j.tasks.Find(operands[0])
		leaves = err == nil && j.Rules.Workflow(cmp.Or(t.DevType, guardrules.DefaultDevType)) == nil
	}
	if leaves {
		j.add(j.progress.openSteps(j.Project))
	}
}

// inRepository reports whether dir is, or may be, in the project's repository. The
// rules do not reach other repositories, such as one that a test suite makes.
func (j *judge) inRepository(dir string) bool {
	if dir == "" {
		return true
	}
	_, inside := below(shell.Real(dir), j.Root)
	return inside || git.Locate(j.Root).SameRepository(git.Locate(dir))
}

// commitWithValue are the options of git commit that take a value.
const commitWithValue = `-m -F -C -c -t -S? -u? --message --file --reuse-message --reedit-message --template
	--author --date --trailer --fixup --squash`

func (j *judge) gitCommand(call shell.Git, command shell.Command) {
	switch args := shell.Scan(call.Args, commitWithValue); {
	case shell.Among(call.Subcommand, "commit merge pull push rebase am"):
		skips := args.Has("--no-verify") || call.Subcommand == "commit" && args.Has("-n") ||
			slices.ContainsFunc(call.Global.Values("-c --config-env"), func(w shell.Word) bool { return movesHooks(w.Text) }) ||
			slices.ContainsFunc(command.Env, skipsHooks)
		if skips {
			j.refuse("", "this skips the git hooks", "Run it without that option or variable, and fix what the hooks report.")
		}
		if call.Subcommand == "commit" || call.Subcommand == "merge" {
			j.commitMessage(call, args)
		}
	case call.Subcommand == "commit-tree":
		j.refuse("", "git commit-tree skips the git hooks", "Use git commit.")
	case call.Subcommand == "config" && !command.Reader:
		if slices.ContainsFunc(command.Args(), movesHooks) || slices.Contains(command.Args(), "core") {
			j.refuse("", "this changes which git hooks run", "")
		}
	case call.Subcommand == "sparse-checkout" && len(args.Operands) > 0 && shell.Among(args.Operands[0].Text, "init set"):
		j.refuse("", "this can take the rules and the hook entries out of the work tree", "")
	case call.Subcommand == "clean":
		j.gitClean(call)
	case call.Subcommand == "stash" && stashesEverything(args):
		if args.Has("-a --all") {
			j.refuse("", "this takes away ignored files, and with them the guardrails' records", "Use --include-untracked.")
		}
		j.protectUncommitted(".", args.Has("-u --include-untracked"))
	case call.Subcommand == "reset" && args.Has("--hard"):
		j.protectUncommitted(".", false)
	}
}

// stashesEverything reports whether git stash is to save changes, with no paths after --.
func stashesEverything(args shell.Arguments) bool {
	return (len(args.Operands) == 0 || shell.Among(args.Operands[0].Text, "push save")) && args.Dashes < 0
}

func movesHooks(setting string) bool {
	key, _, _ := strings.Cut(strings.ToLower(setting), "=")
	return key == "core.hookspath" || key == "include.path" || strings.HasPrefix(key, "includeif.")
}

func skipsHooks(pair string) bool {
	name, value, _ := strings.Cut(pair, "=")
	return shell.Among(name, "HUSKY LEFTHOOK") && shell.Among(value, "0 false") ||
		name == "SKIP" && strings.Contains(value, "trellis") ||
		strings.HasPrefix(name, "GIT_CONFIG_") && strings.Contains(strings.ToLower(value), "hookspath")
}

func (j *judge) gitClean(call shell.Git) {
	args := shell.Scan(call.Args, "-e --exclude")
	if args.Has("-n --dry-run") {
		return
	}
	if len(args.Operands) == 0 {
		args.Operands = []shell.Word{{Text: "."}}
	}
	isOurFolder := func(w shell.Word) bool { return strings.Trim(w.Text, "/") == trellisdir.Name }
	spared := slices.ContainsFunc(args.Values("-e --exclude"), isOurFolder)
	for _, operand := range args.Operands {
		for _, name := range j.names(shell.Access{Op: shell.Delete, Path: shell.Join(call.Dir, operand.Text), Tree: true}) {
			if (args.Has("-X") || args.Has("-x") && !spared) && match.PathWithin(trellisdir.Runtime, name) {
				const advice = "Name the folders to clean, or use -x with `-e " + trellisdir.Name + "`."
				j.refuse("", "this deletes ignored files, and with them the guardrails' records", advice)
			}
			j.protectUncommitted(name, true)
		}
	}
}

// protectUncommitted refuses to discard the work below dir while that includes
// rules which are not committed yet.
func (j *judge) protectUncommitted(dir string, untracked bool) {
	files := slices.DeleteFunc(slices.Clone(j.Rules.Files), func(file string) bool { return !match.PathWithin(file, dir) })
	if len(files) == 0 || !diff.IsRepository(j.Root) {
		return
	}
	mode := "--untracked-files=no"
	if untracked {
		mode = "--untracked-files=all"
	}
	status := append([]string{"status", "--porcelain", "--ignore-submodules", mode, "--"}, files...)
	if pending, _ := git.Inert(j.Root, status...); pending != "" {
		const advice = "Name the paths that you mean, or ask the user to commit the rules."
		j.refuse("", "this would discard rules that are not committed yet", advice)
	}
}

// commitMessage refuses a waiver that no person has granted. The message may
// come from anywhere in the line, from a file or from an earlier commit.
func (j *judge) commitMessage(call shell.Git, args shell.Arguments) {
	var texts []string
	if !j.lineScanned {
		for _, command := range j.line {
			if !command.Reader || shell.Among(command.Name(), "echo printf cat") {
				texts = append(append(texts, command.Stdin), command.Args()...)
			}
		}
		j.lineScanned = true
	}
	for _, value := range args.Values("-m --message --trailer") {
		texts = append(texts, strings.Replace(value.Text, trailerKey+"=", trailerKey+":", 1))
	}
	for _, file := range args.Values("-F -t --file --template") {
		texts = append(texts, readIfThere(shell.Join(call.Dir, file.Text))) // git reports a missing file
	}
	reused := args.Values("-C -c --reuse-message --reedit-message")
	if args.Has("--amend") && !args.Has("-m -F --message --file") {
		reused = append(reused, shell.Word{Text: "HEAD"})
	}
	for _, commit := range reused {
		message, _ := git.Run(j.Root, "log", "-1", "--no-show-signature", "--format=%B", "--end-of-options", commit.Text)
		texts = append(texts, message)
	}
	for _, trailer := range parseTrailers(strings.ReplaceAll(strings.Join(texts, "\n"), `\n`, "\n")) {
		grants := func(waiver Waiver) bool { return strings.EqualFold(waiver.Rule, trailer.Rule) }
		if !slices.ContainsFunc(j.waivers, grants) {
			const advice = "Commit without it, or tell the user which rule is in the way."
			j.refuse("", "only a person may write a "+trailerKey+" trailer", advice)
		}
	}
}
