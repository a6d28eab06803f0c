package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

const (
	// commitHook is the first hook that sees both the change and its trailers.
	commitHook = "commit-msg"
	// earlierHook is the new name of an existing hook that our line cannot be added to.
	// Ours then runs it.
	earlierHook = commitHook + ".before-guard"
	shebang     = "#!/bin/sh\n"
	// installAdvice is for a teammate who gets the hook with the repository, and lacks the program.
	installAdvice = "This repository checks commits with trellis-gen, which is not installed. Get it with: " +
		"go install github.com/trellis-gen/trellis-gen/cmd/trellis-gen@latest"
)

// readIfThere returns the text of a file, or "" if it cannot be read.
func readIfThere(file string) string {
	data, _ := fsx.ReadFile(os.DirFS(filepath.Dir(file)), filepath.Base(file), trellisdir.MaxTextBytes)
	return string(data)
}

// callsGuard reports whether a git hook, or a hook manager's settings, run us.
func callsGuard(file string) bool {
	source := readIfThere(file)
	return strings.Contains(source, "guard check") || strings.Contains(source, managedName)
}

// hooksDir returns where git looks for the hooks of the checkout at top.
func hooksDir(top string) (string, error) {
	dir, err := git.Run(top, "rev-parse", "--git-path", "hooks")
	return shell.Join(top, dir), err
}

// GitHookInstalled reports whether git checks this worktree's commits.
func (p *Project) GitHookInstalled() bool {
	top := fsx.WorkTreeTop(p.Root)
	if top == "" {
		return false
	}
	dir, err := hooksDir(top)
	file := filepath.Join(dir, commitHook)
	if err != nil || !gitRuns(file) {
		return false
	}
	callsUs := func(file string) bool { return file != "" && strings.Contains(readIfThere(file), p.hookCall()) }
	source := readIfThere(file)
	return callsUs(file) ||
		isHuskyStubs(dir) && callsUs(filepath.Join(filepath.Dir(dir), commitHook)) ||
		strings.Contains(source, "lefthook") && callsUs(lefthookSettings(top)) ||
		strings.Contains(source, "pre-commit") && callsGuard(filepath.Join(top, ".pre-commit-config.yaml"))
}

// gitRuns reports whether a hook is there and executable.
func gitRuns(file string) bool {
	info, err := os.Stat(file)
	return err == nil && (info.Mode()&0o100 != 0 || runtime.GOOS == "windows")
}

// LacksGitHook reports whether the project at root has rules that git does not hold commits to.
func LacksGitHook(root string) bool {
	p, _ := open(root) // broken rules are rules too
	return p.Rules.HasRules() && diff.IsRepository(root) && !p.GitHookInstalled()
}

// folder returns the project's folder from the top of the work tree, where git runs hooks.
func (p *Project) folder() string {
	folder, _ := below(p.Root, fsx.WorkTreeTop(p.Root))
	return folder
}

// inFolder puts the option that names the project's folder before our arguments, if it is needed.
func (p *Project) inFolder(args string) string {
	if p.folder() == "." {
		return args
	}
	return "-C " + text.ShellWords(p.folder()) + " " + args
}

// hookCall returns our arguments in the git hook.
func (p *Project) hookCall() string { return p.inFolder("guard check --staged") }

// marker names a file that only a branch with the project has. It is not .trellis/ itself, since
// ignored files keep that folder in place when the branch changes.
func (p *Project) marker() string {
	if p.exists(trellisdir.Config) {
		return text.ShellWords(path.Join(p.folder(), trellisdir.Config))
	}
	return text.ShellWords(path.Join(p.folder(), trellisdir.Workflow))
}

// hookLine returns the line that we add to the git hook. It does nothing on a branch without a project.
func (p *Project) hookLine() string {
	call := p.command() + " " + p.hookCall() + ` --message-file "$1"`
	if p.folder() != "." {
		// In a linked work tree, GIT_DIR would make git take the folder for the top.
		const messageFile = `"$(git rev-parse --absolute-git-dir)/$(basename "$1")"`
		call = "(unset GIT_DIR; " + p.command() + " " + p.hookCall() + " --message-file " + messageFile + ")"
	}
	// A shell gives 127 for a program that it cannot find.
	return fmt.Sprintf("[ ! -f %s ] || %s || { [ $? != 127 ] || echo '%s' >&2; exit 1; }\n", p.marker(), call, installAdvice)
}

// withLine puts a line at the start of a script, which may well end with exit or exec. It takes
// the place of one that an earlier `guard install` wrote.
func (p *Project) withLine(script, line string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(script)), func(old string) bool {
		return strings.HasPrefix(old, "[ ! -f "+p.marker()+" ]") && strings.Contains(old, " guard ")
	})
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") {
		return strings.TrimSuffix(lines[0], "\n") + "\n" + line + strings.Join(lines[1:], "")
	}
	return line + strings.Join(lines, "")
}

// Install has every commit checked, and keeps the hooks that are there. It returns the files that it changed.
func Install(root string) (changed []string, err error) {
	p := newProject(root)
	top := fsx.WorkTreeTop(p.Root)
	if top == "" {
		return nil, exit.Errorf(exit.Usage, "%s is not in a git repository", p.Root)
	}
	dir, err := hooksDir(top)
	husky, lefthook := filepath.Join(top, ".husky"), lefthookSettings(top)
	if isHuskyStubs(dir) {
		husky = filepath.Dir(dir)
	}
	// A hook manager may not be installed in this clone yet, so git's own hook is seen to as well.
	switch {
	case err != nil:
	case isHuskyStubs(dir) || fsx.IsFolder(husky) && dir != husky:
		changed, err = p.installInHusky(husky)
	case lefthook != "":
		changed, err = p.installInLefthook(lefthook)
	}
	if err != nil {
		return changed, err
	}
	if isHuskyStubs(dir) {
		covered, err := CoverWorktrees(p.Root)
		return append(changed, covered...), err
	}
	if file := filepath.Join(dir, commitHook); !p.GitHookInstalled() {
		return append(changed, file), p.installIn(file)
	}
	return changed, nil
}

// installIn adds our line to the hook that git runs.
func (p *Project) installIn(file string) error {
	checkout := git.Locate(p.Root)
	_, inWorkTree := below(file, checkout.Top)
	if _, inGit := below(shell.Real(filepath.Dir(file)), shell.Real(checkout.CommonDir)); !inWorkTree && !inGit {
		const message = "core.hooksPath leads to %s, which other repositories may share; add this line to it yourself:\n%s"
		return fmt.Errorf(message, file, strings.TrimSpace(p.hookLine()))
	}
	source := readIfThere(file)
	info, err := os.Lstat(file)
	switch first, _, _ := strings.Cut(source, "\n"); {
	case errors.Is(err, fs.ErrNotExist):
		source = shebang + p.hookLine()
	case err != nil:
		return err
	case isShellScript(first) && info.Mode().IsRegular() && (gitRuns(file) || callsGuard(file)):
		source = p.withLine(source, p.hookLine())
	default:
		kept := filepath.Join(filepath.Dir(file), earlierHook)
		if fsx.Exists(kept) {
			const message = "%s is in the way; move it, or add this line to the hook yourself:\n%s"
			return fmt.Errorf(message, kept, strings.TrimSpace(p.hookLine()))
		}
		if err := fsx.Rename(file, kept); err != nil {
			return err
		}
		const runEarlier = `earlier="$(dirname "$0")/` + earlierHook + `"
[ ! -x "$earlier" ] || exec "$earlier" "$@"
`
		source = shebang + p.hookLine() + runEarlier
	}
	if err = fsx.WriteFile(file, []byte(source), 0o777); err == nil && !gitRuns(file) {
		err = os.Chmod(file, 0o755)
	}
	if name, _ := below(file, checkout.Top); err == nil && inWorkTree && !fsx.InGit(name) {
		earlier := path.Join(path.Dir(name), earlierHook)
		err = errors.Join(git.KeepExecutable(checkout.Top, earlier, name), git.KeepExecutable(checkout.Top, name, ""))
	}
	return err
}

func isShellScript(firstLine string) bool {
	interpreter, ok := strings.CutPrefix(firstLine, "#!")
	for word := range strings.FieldsSeq(interpreter) {
		if shell.Among(filepath.Base(word), "sh bash dash zsh") {
			return ok
		}
	}
	return false
}
