package doctor

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const installProgram = "install trellis-gen on the PATH, or set runtime.command in " + trellisdir.Config

func checkProgram(project *generators.Project) Finding {
	found, err := locate(project.Root, project.Source.Config.Runtime.Command)
	switch {
	case err == nil:
		return Finding{Check: "program", Status: OK, Detail: found}
	case !callsProgram(project):
		return Finding{Check: "program", Status: OK, Detail: "no generated file calls it"}
	}
	return Finding{Check: "program", Status: Failed, Detail: err.Error(), Fix: installProgram}
}

// Unreachable says why the generated files could not call this program, or
// returns nil.
func Unreachable(project *generators.Project) error {
	if finding := checkProgram(project); finding.Status == Failed {
		return fmt.Errorf("%s; %s", finding.Detail, finding.Fix)
	}
	return nil
}

func callsProgram(project *generators.Project) bool {
	return len(project.Output.HookEntries) > 0 || project.Source.Config.Builtin ||
		slices.ContainsFunc(project.Output.Losses, func(loss generators.Loss) bool {
			return loss.Kind == "mcp" && loss.Class == generators.Changed // a server that is launched through it
		})
}

// locate finds the program that runtime.command starts. It does not run it:
// the command is the repository's, which nobody may have reviewed yet.
func locate(root, command string) (string, error) {
	commands, err := shell.Parse(command, root)
	if err != nil || len(commands) == 0 || len(commands[0].Words) == 0 {
		return "", fmt.Errorf("runtime.command is not a command: %s", command)
	}
	program, args := os.ExpandEnv(commands[0].Words[0].Text), commands[0].Args()
	if strings.Contains(program, "/") {
		program = shell.Join(root, program)
	}
	found, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("generated files run `%s`, which cannot be found", command)
	}
	if commands[0].Name() == "go" && len(args) > 1 && args[0] == "tool" && !moduleHasTool(root, args[1]) {
		return "", fmt.Errorf("generated files run `%s`, but go.mod has no such tool", command)
	}
	return strings.Join(append([]string{found}, args...), " "), nil
}

func moduleHasTool(dir, tool string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if module, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			return slices.ContainsFunc(strings.Split(string(module), "\n"), func(line string) bool {
				words := strings.Fields(strings.TrimPrefix(line, "tool"))
				return len(words) == 1 && path.Base(words[0]) == path.Base(tool)
			})
		}
	}
	return false
}
