package guard

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// Husky and lefthook rewrite git's hooks whenever they are installed. So the check goes into the
// files that they run, which the team commits.

const (
	// managedName names the check in a hook manager's settings.
	managedName  = "trellis-gen-guard"
	checkoutHook = "post-checkout"
)

// isHuskyStubs reports whether dir is husky's own folder, whose hooks run the files above it.
func isHuskyStubs(dir string) bool {
	return filepath.Base(dir) == "_" && filepath.Base(filepath.Dir(dir)) == ".husky"
}

// installInHusky adds our lines to husky's folder of hooks.
func (p *Project) installInHusky(dir string) (changed []string, err error) {
	for _, hook := range [][2]string{{commitHook, p.hookLine()}, {checkoutHook, p.checkoutLine()}} {
		file := filepath.Join(dir, hook[0])
		if source := readIfThere(file); !strings.Contains(source, strings.TrimSpace(hook[1])) {
			changed, err = append(changed, file), errors.Join(err, fsx.WriteFile(file, []byte(p.withLine(source, hook[1])), 0o777))
		}
	}
	return changed, err
}

// checkoutLine runs when a worktree is made. It never fails, or git would report a failed checkout.
func (p *Project) checkoutLine() string {
	return fmt.Sprintf("[ ! -f %s ] || (unset GIT_DIR; %s %s) >/dev/null 2>&1 || true\n",
		p.marker(), p.command(), p.inFolder("guard install --worktrees"))
}

// CoverWorktrees gives the git hook to the worktrees in which husky is not installed yet. Git
// would run no hook there, since husky's own folder is not committed. Husky replaces these files.
func CoverWorktrees(root string) (changed []string, err error) {
	p := newProject(root)
	for _, checkout := range git.Locate(p.Root).Worktrees() {
		dir, failure := hooksDir(checkout.Top)
		if failure != nil || !isHuskyStubs(dir) || fsx.Exists(filepath.Join(dir, commitHook)) {
			continue
		}
		for name, content := range map[string]string{
			".gitignore": "*\n", commitHook: shebang + p.hookLine(), checkoutHook: shebang + p.checkoutLine(),
		} {
			if file := filepath.Join(dir, name); !fsx.Exists(file) {
				err = errors.Join(err, fsx.WriteFile(file, []byte(content), 0o777))
			}
		}
		changed = append(changed, filepath.Join(dir, commitHook))
	}
	return changed, err
}

// lefthookSettings returns the file of lefthook's settings in a checkout, or "".
func lefthookSettings(top string) string {
	for _, extension := range []string{".yml", ".yaml", ".json", ".jsonc", ".toml"} {
		for _, name := range []string{"lefthook", ".lefthook", ".config/lefthook"} {
			if file := filepath.Join(top, name+extension); fsx.Exists(file) {
				return file
			}
		}
	}
	return ""
}

// installInLefthook adds the check to lefthook's settings.
func (p *Project) installInLefthook(file string) (changed []string, err error) {
	stored := readIfThere(file)
	if strings.Contains(stored, p.hookCall()) {
		return nil, nil
	}
	line := strings.ReplaceAll(strings.TrimSpace(p.hookLine()), "$1", "{1}")
	name := strings.TrimSuffix(managedName+"-"+strings.ReplaceAll(p.folder(), "/", "-"), "-.")
	source, err := text.Decode([]byte(stored))
	switch extension := filepath.Ext(file); {
	case err != nil:
	case extension == ".toml":
		source += fmt.Sprintf("\n[%s.commands.%s]\nrun = %s\n", commitHook, text.JSON(name), text.JSON(line))
	case extension == ".yml" || extension == ".yaml":
		source, err = withLefthookCommand(source, name, line)
	default:
		err = fmt.Errorf("add a command called %s under %s yourself, which runs:\n%s", name, commitHook, line)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return []string{file}, fsx.WriteFile(file, []byte(text.WithLineEndsOf([]byte(stored), source)), 0o666)
}

// withLefthookCommand leaves the text as it was typed, unless the hook has settings already.
func withLefthookCommand(source, name, line string) (string, error) {
	add := func(root *yaml.Node) error {
		commands := yamledit.Mapping(yamledit.Mapping(root, commitHook), "commands")
		commands.Content = append(commands.Content, yamledit.Node(name), yamledit.Node(spec.Fields{{Key: "run", Value: line}}))
		return nil
	}
	var settings map[string]any
	if err := yaml.Unmarshal([]byte(source), &settings); err != nil {
		return "", err
	}
	if _, present := settings[commitHook]; present || strings.HasPrefix(strings.TrimSpace(source), "{") {
		return yamledit.Edit(source, add)
	}
	section, err := yamledit.Edit("", add)
	return strings.TrimLeft(strings.TrimRight(source, "\n")+"\n\n", "\n") + section, err
}
