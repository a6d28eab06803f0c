package deps

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

// An installer is a package manager's way of adding a dependency.
type installer struct {
	ecosystem Ecosystem
	programs  string
	verbs     string // alternatives, separated by commas
	withValue string // options that take a value
	harmless  string // options with which no dependency is added to the project
}

const pipWithValue = `-r -c -e -t -i -f -p -n -G -E --requirement --constraint --editable --target --index-url
	--extra-index-url --find-links --prefix --root --python --group --extra --optional --package --source --index
	--only-binary --no-binary --platform --timeout --retries --cache-dir --trusted-host --upgrade-strategy
	--python-version --name --channel --file --directory --project`

const (
	npmWithValue   = "-w --workspace --prefix --registry --tag --omit --include --loglevel --cache"
	pnpmWithValue  = "-C -F --filter --dir --cwd --registry --reporter --network-timeout"
	cargoWithValue = "-F -p --features --package --rename --git --branch --tag --rev --target --registry --manifest-path"
)

var installers = [...]installer{
	{Python, "pip pipenv conda mamba micromamba", "install", pipWithValue, "--dry-run"},
	{Python, "uv", "add,pip install", pipWithValue, "--dry-run"},
	{Python, "poetry pdm rye pixi", "add", pipWithValue, "--dry-run"},
	{NPM, "npm", "install,i,add", npmWithValue, "-g --global --dry-run"},
	{NPM, "pnpm bun yarn", "add,install,i", pnpmWithValue, "-g --global --dry-run"},
	{Go, "go", "get", "-C -modfile -tags", ""},
	{Cargo, "cargo", "add", cargoWithValue, "--path --dry-run"},
}

// Installed lists the packages that a command asks a package manager to add.
func Installed(words []shell.Word) []Package {
	if len(words) == 0 {
		return nil
	}
	program := shell.WithoutVersion(shell.ProgramName(words[0].Text))
	for _, known := range installers {
		if !slices.Contains(strings.Fields(known.programs), program) {
			continue
		}
		args := shell.Scan(words[1:], known.withValue)
		var operands []string
		for _, operand := range args.Operands {
			if !strings.HasPrefix(operand.Text, "$") && !strings.HasPrefix(operand.Text, "+") {
				operands = append(operands, operand.Text)
			}
		}
		if program == "yarn" && len(operands) > 2 && operands[0] == "workspace" {
			operands = operands[2:]
		}
		for verb := range strings.SplitSeq(known.verbs, ",") {
			verb := strings.Fields(verb)
			if len(operands) >= len(verb) && slices.Equal(operands[:len(verb)], verb) && !args.Has(known.harmless) {
				return known.ecosystem.packages(known.ecosystem.names(operands[len(verb):]))
			}
		}
	}
	return nil
}

// names returns the packages in an install command's operands.
func (e Ecosystem) names(operands []string) (names []string) {
	for _, operand := range operands {
		name, version, _ := strings.Cut(operand, "@")
		switch {
		case strings.HasPrefix(operand, ".") || strings.HasPrefix(operand, "/"):
		case e == Python:
			if name = requirementName(operand); !slices.Contains([]string{"pip", "setuptools", "wheel"}, name) {
				names = append(names, name)
			}
		case e == NPM:
			names = append(names, npmName(operand))
		case e == Cargo || strings.Contains(name, ".") && version != "none":
			names = append(names, strings.TrimSuffix(name, "/..."))
		}
	}
	return names
}
