package guard

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/deps"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
)

// This file judges the commands of a shell tool's call.

func (r *review) commandLine(tool *hook.ToolCall) error {
	commands, err := tool.Commands()
	if err != nil {
		return fmt.Errorf("%w; repair it, or write it as simpler commands", err)
	}
	r.line = policy.WithGitAliases(commands)
	for _, command := range r.line {
		j := r.in(cmp.Or(folderOf(command), tool.Dir))
		if j.Rules.HasRules() {
			if err := j.runs(command); err != nil {
				return err
			}
		}
		for _, access := range command.Changes() {
			for _, holder := range j.concerned(access) {
				holder.shellChange(command, access)
			}
		}
	}
	return nil
}

// folderOf returns the folder that a command works in, or "" if that is unknown.
func folderOf(command shell.Command) string {
	if call, isGit := command.Git(); isGit {
		return call.Dir
	}
	return command.Dir
}

// runs judges a command, apart from the paths that it changes.
func (j *judge) runs(command shell.Command) error {
	spellings := match.SpellingsOf(command)
	j.allowedTools(command)
	for _, rule := range j.Rules.Commands {
		if matchesCommand(rule.Subject, spellings) {
			j.add(violation(rule, "", "`"+rule.Subject+"` may not be run", "Do without it.").orWaiver())
		}
	}
	j.installs(command, spellings)
	j.protectSelfFrom(command)
	return errors.Join(j.push(command), j.checkpoints(command, spellings))
}

// push refuses to publish work whose task has steps to do, or to do again.
func (j *judge) push(command shell.Command) error {
	call, _ := command.Git()
	if call.Subcommand != "push" || !j.inRepository(call.Dir) || shell.Scan(call.Args, "-o").Has("-n --dry-run") ||
		j.example && !j.progress.unfinished() {
		return nil
	}
	left, err := j.workLeft(j.progress)
	if again := j.progress.stepsToRecheck(); len(left) == 0 && len(again) > 0 && j.edited {
		left = []Violation{j.staleStep(j.progress, again[0])}
	}
	for _, v := range left {
		v.Problem = "nothing may be pushed while " + v.Problem
		j.add(v)
	}
	return err
}

// matchesCommand applies a guardrail's pattern, after which more words may always follow.
func matchesCommand(pattern string, command match.Spellings) bool {
	return match.Command{Text: pattern, Prefix: true}.MatchesAnySpelling(command)
}

// shellChange judges one of the paths that a command changes.
func (j *judge) shellChange(command shell.Command, access shell.Access) {
	name := j.change(access)
	if name == "" || shell.Among(command.Name(), "mkdir md") || name == "." && !access.Tree {
		return
	}
	j.protectTask(name, access.Tree)
	alreadyGone := access.Op == shell.Delete && !j.exists(name)
	j.edited = j.edited || !isTaskData(name) && !alreadyGone
	found := j.needsTask(name)
	if !access.Unknown {
		found = append(found, j.progress.limit(j.Project, name)...)
	}
	if len(found) > 0 && (access.Op != shell.Delete || !j.createdByAgent(name)) && !j.ignored(name) {
		j.add(found...)
	}
	if written := writtenText(command); written != "" && !isTaskRecord(name) {
		j.content(name, []hook.Change{{Content: written}})
	}
}

// writtenText returns the text that a command puts in a file, if the command
// line shows it.
func writtenText(command shell.Command) string {
	switch strings.ToLower(command.Name()) {
	case "echo", "printf":
		return command.Printed()
	case "", "cat", "tee", "set-content", "add-content", "out-file":
		return command.Stdin
	}
	return ""
}

func (j *judge) allowedTools(command shell.Command) {
	if len(command.Words) == 0 || command.Builtin || command.Reader || command.Managed {
		return
	}
	program := command.Words[0]
	if isOwnName(program.Text) || shell.Among(command.Name(), "apply_patch applypatch") { // the latter is an editing tool
		return
	}
	for _, rule := range j.Rules.Tools {
		if slices.ContainsFunc(rule.Values, func(tool string) bool { return match.Program(tool, program.Text) }) {
			continue
		}
		if _, ours := j.afterConfiguredCommand(command); ours {
			return
		}
		problem := command.Name() + " is not an allowed tool"
		if program.Unknown {
			problem = "the program that this runs is not known until it runs"
		}
		advice := "Use your editing tools, plain read commands or one of: " + strings.Join(rule.Values, ", ") + "."
		j.add(violation(rule.Rule, "", problem, advice))
	}
}

// installs refuses a command that installs a forbidden package, unless a manifest
// already declares that package.
func (j *judge) installs(command shell.Command, spellings match.Spellings) {
	if len(j.Rules.Dependencies) == 0 {
		return
	}
	packages := deps.Installed(spellings.Innermost())
	if len(forbiddenPackages(j.Rules, "", packages)) == 0 {
		return
	}
	files, _ := diff.Files(j.Root, ".") // without them every package is new
	for _, name := range files {
		if manifest, ok := deps.ManifestFor(name); ok && j.servesFolder(name, command.Dir) {
			declared, _ := manifest.Declared(j.readText(name))
			packages = slices.DeleteFunc(packages, func(p deps.Package) bool {
				same := func(d deps.Package) bool { return p.Ecosystem == d.Ecosystem && p.Matches(d.Name) }
				return slices.ContainsFunc(declared, same)
			})
		}
	}
	j.add(forbiddenPackages(j.Rules, "", packages)...)
}

// servesFolder reports whether a manifest lies in dir or above it.
func (j *judge) servesFolder(manifest, dir string) bool {
	name, _ := below(shell.Real(dir), j.Root)
	return match.PathWithin(name, strings.TrimSuffix(path.Dir(manifest), "requirements"))
}
