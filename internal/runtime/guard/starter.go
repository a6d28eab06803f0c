package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const (
	starterOutput = `# What the lines that a change adds must satisfy.
output:
  security:
    secrets_scan: true
  diff:
    max_added_lines: 1000
    exclude: ["*.lock", "*-lock.json", "*-lock.yaml", go.sum, vendor/, .trellis/]
`
	starterAction = `# Commands that an agent may not run, and checks that must pass first.
deny_commands:
  - command: git push --force
    message: Use --force-with-lease, which keeps other people's commits.
`
	starterCheckpoint = `checkpoints:
  - name: lint
    before: git commit
    run: %s
    timeout: 5m
    # A change to nothing but these files needs no pass, and so no installed tools.
    exclude: ["*.md", "*.rst", "README*", "LICENSE*", docs/, .github/]
`
	starterTests = `# Examples for "trellis-gen guard test". Nothing here is run or written.
cases:
  - {run: git push origin main, expect: allow}
  - {run: git push -f origin main, expect: deny}
`
	// The three rules above suit any repository. Init adds at most this many that
	// depend on what the repository holds.
	maxExtraRules = 2
)

// Init writes three to five starter rules that fit the repository, with
// examples, and returns the files' names.
func Init(root string) ([]string, error) {
	p, _ := open(root) // broken rule files must not be overwritten either
	if slices.ContainsFunc(p.Rules.Files, func(name string) bool { return !match.PathWithin(name, trellisdir.Packs) }) {
		return nil, fmt.Errorf("there are rules already, in %s", p.Rules.Files[0])
	}
	files := map[string]string{"output.yaml": starterOutput, "action.git.yaml": starterAction, "tests.yaml": starterTests}
	room := maxExtraRules
	if lint := p.lintCommand(); lint != "" && len(p.Rules.Checkpoints) == 0 {
		files["action.git.yaml"] += fmt.Sprintf(starterCheckpoint, lint)
		files["tests.yaml"] += "  - {run: git commit -m wip, expect: deny, rule: lint}\n"
		room--
	}
	if folders := p.foldersToProtect(); len(folders) > 0 {
		folders = folders[:min(room, len(folders))]
		list := "[" + strings.Join(folders, ", ") + "]"
		files["project.yaml"] = "# The boundaries of the project.\nconstraints:\n  read_only_paths: " + list + "\n"
		files["tests.yaml"] += "  - {write: " + folders[0] + "example, expect: deny}\n"
	}
	var written []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if file := guardrules.Folder + "/" + name; !p.exists(file) {
			if err := fsx.WriteFile(p.abs(file), []byte(files[name]), 0o666); err != nil {
				return written, err
			}
			written = append(written, file)
		}
	}
	return written, nil
}

// foldersToProtect lists the folders that a coding task should seldom change. CI's
// workflows are not among them, since bots keep those up to date and write no waivers.
func (p *Project) foldersToProtect() (folders []string) {
	for _, folder := range []string{"infra/", "terraform/", "third_party/", "vendor/"} {
		if files, _ := diff.Files(p.Root, strings.TrimSuffix(folder, "/")); len(files) > 0 {
			folders = append(folders, folder)
		}
	}
	return folders
}

// lintCommand returns the check that the repository already has, or "".
func (p *Project) lintCommand() string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(p.readText("package.json")), &manifest) // a missing or broken file has no scripts
	switch {
	case strings.Contains("\n"+p.readText("Makefile"), "\nlint:"):
		return "make lint"
	case manifest.Scripts["lint"] != "" && p.exists("pnpm-lock.yaml"):
		return "pnpm run lint"
	case manifest.Scripts["lint"] != "" && p.exists("yarn.lock"):
		return "yarn run lint"
	case manifest.Scripts["lint"] != "":
		return "npm run lint"
	case p.exists("go.mod"):
		return "go vet ./..."
	case p.exists("Cargo.toml"):
		return "cargo check"
	case p.exists("ruff.toml") || strings.Contains(p.readText("pyproject.toml"), "[tool.ruff"):
		return "ruff check ."
	}
	return ""
}
