package doctor

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/trust"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// checkSandbox says whether the sandbox that the project asks for can start on this machine.
func checkSandbox(project *generators.Project, p *platforms.Platform) []Finding {
	sandbox := &p.Permissions.Sandbox
	if project.Source.Settings.Sandbox == nil || sandbox.File == "" {
		return nil
	}
	finding := Finding{Check: "sandbox", Platform: p.Name, Status: OK, Detail: "this machine has what its sandbox needs"}
	if problem, fix := sandboxProblem(sandbox); problem != "" {
		finding.Status, finding.Detail, finding.Fix = ToDo, "its sandbox cannot start: "+problem, fix
	} else if setting, _ := trust.StricterSetting(p, project.Root); setting != "" { // checkTrust reports an error
		finding.Status, finding.Fix = ToDo, trust.StricterAdvice
		finding.Detail = "the project's sandbox replaces " + setting + ", so the hook lets only plain reads run"
	}
	return []Finding{finding}
}

func sandboxProblem(sandbox *platforms.PathSandbox) (problem, fix string) {
	if slices.Contains(sandbox.NotOn, runtime.GOOS) {
		return "it has none on " + runtime.GOOS, "run the client on Linux, as WSL 2 does on Windows"
	}
	if runtime.GOOS != "linux" {
		return "", ""
	}
	if missing := slices.DeleteFunc(slices.Clone(sandbox.LinuxPrograms), installed); len(missing) > 0 {
		return strings.Join(missing, " and ") + " cannot be found", "install what is missing; bwrap is in the package bubblewrap"
	}
	// Sandboxes on Linux are made of namespaces. The trial is not the platform's to
	// choose, since a repository can bring its own platform.
	trial := []string{"unshare", "--user", "--map-root-user", "--mount", "true"}
	if slices.Contains(sandbox.LinuxPrograms, "bwrap") {
		trial = []string{"bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "true"}
	}
	if output, err := exec.Command(trial[0], trial[1:]...).CombinedOutput(); err != nil && installed(trial[0]) {
		return text.OneLine(string(output) + " (" + err.Error() + ")"),
			"allow user namespaces; in a container, see the client's setting for a nested sandbox"
	}
	return "", ""
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
