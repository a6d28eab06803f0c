package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const (
	// commitHook is the first hook that sees both the change and its trailers.
	commitHook = "commit-msg"
	// earlierHook is the new name of an existing hook that our line cannot be added to.
	// Ours then runs it.
	earlierHook = commitHook + ".before-guard"
)

// readIfThere returns the text of a file, or "" if it cannot be read.
func readIfThere(file string) string {
	data, _ := fsx.ReadFile(os.DirFS(filepath.Dir(file)), filepath.Base(file), trellisdir.MaxTextBytes)
	return string(data)
}

// callsGuard reports whether a git hook, or a hook manager's settings, run us.
func callsGuard(file string) bool {
	source := readIfThere(file)
	return strings.Contains(source, "guard check") || strings.Contains(source, "trellis-gen-guard")
}

// hookFile returns where the repository keeps its commit-msg hook.
func (p *Project) hookFile() (string, error) {
	top := fsx.WorkTreeTop(p.Root)
	if top == "" {
		return "", exit.Errorf(exit.Usage, "%s is not in a git repository", p.Root)
	}
	dir, err := git.Run(top, "rev-parse", "--git-path", "hooks")
	dir = shell.Join(top, dir)
	if filepath.Base(dir) == "_" && filepath.Base(filepath.Dir(dir)) == ".husky" {
		dir = filepath.Dir(dir) // husky rewrites its own folder, and runs the files above it
	}
	return filepath.Join(dir, commitHook), err
}

// GitHookInstalled reports whether commits are checked.
func (p *Project) GitHookInstalled() bool {
	file, err := p.hookFile()
	if err != nil {
		return false
	}
	source := readIfThere(file)
	preCommitConfig := filepath.Join(fsx.WorkTreeTop(p.Root), ".pre-commit-config.yaml")
	throughPreCommit := strings.Contains(source, "pre-commit") && callsGuard(preCommitConfig)
	return throughPreCommit || strings.Contains(source, p.hookCall())
}

// hookCall returns our arguments in the git hook. They name the project's folder,
// since git runs hooks at the top of the work tree.
func (p *Project) hookCall() string {
	call := "guard check --staged"
	if folder, _ := below(p.Root, fsx.WorkTreeTop(p.Root)); folder != "." {
		return "-C " + shell.Quote(folder) + " " + call
	}
	return call
}

// hookLine returns the line that we add to the git hook. It does nothing on a branch
// without a project. It tests for a file and not for .trellis/, since ignored files
// keep that folder in place when the branch changes.
func (p *Project) hookLine() string {
	marker := trellisdir.Config
	if !p.exists(marker) {
		marker = trellisdir.Workflow
	}
	fromTop, _ := below(p.abs(marker), fsx.WorkTreeTop(p.Root))
	call := p.command() + " " + p.hookCall() + ` --message-file "$1"`
	if fromTop != marker {
		// In a linked work tree, GIT_DIR would make git take the folder for the top.
		const messageFile = `"$(git rev-parse --absolute-git-dir)/$(basename "$1")"`
		call = "(unset GIT_DIR; " + p.command() + " " + p.hookCall() + " --message-file " + messageFile + ")"
	}
	return fmt.Sprintf("[ ! -f %s ] || %s || exit 1\n", shell.Quote(fromTop), call)
}

// Install adds the check to the repository's commit-msg hook, keeping what is
// there. It returns the hook's path, and whether it had to change anything.
func Install(root string) (file string, changed bool, err error) {
	p := newProject(root)
	if file, err = p.hookFile(); err != nil || p.GitHookInstalled() {
		return file, false, err
	}
	_, inWorkTree := below(file, fsx.WorkTreeTop(p.Root))
	if _, inGit := below(file, git.Locate(p.Root).CommonDir); !inWorkTree && !inGit {
		const message = "core.hooksPath leads to %s, which other repositories may share; add this line to it yourself:\n%s"
		return file, false, fmt.Errorf(message, file, strings.TrimSpace(p.hookLine()))
	}
	const shebang = "#!/bin/sh\n"
	source := readIfThere(file)
	info, err := os.Lstat(file)
	switch first, rest, _ := strings.Cut(source, "\n"); {
	case errors.Is(err, fs.ErrNotExist):
		source = shebang + p.hookLine()
	case err != nil:
		return file, false, err
	case filepath.Base(filepath.Dir(file)) == ".husky" && !strings.HasPrefix(source, "#!"):
		source = p.hookLine() + source
	case isShellScript(first) && info.Mode().IsRegular() && info.Mode()&0o100 != 0:
		// Ours goes first, since the script may well end with exit or exec.
		source = first + "\n" + p.hookLine() + rest
	default:
		kept := filepath.Join(filepath.Dir(file), earlierHook)
		if fsx.Exists(kept) {
			const message = "%s is in the way; move it, or add this line to the hook yourself:\n%s"
			return file, false, fmt.Errorf(message, kept, strings.TrimSpace(p.hookLine()))
		}
		if err := os.Rename(file, kept); err != nil {
			return file, false, err
		}
		const runEarlier = `earlier="$(dirname "$0")/` + earlierHook + `"
[ ! -x "$earlier" ] || exec "$earlier" "$@"
`
		source = shebang + p.hookLine() + runEarlier
	}
	return file, true, fsx.WriteFile(file, []byte(source), 0o777)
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
