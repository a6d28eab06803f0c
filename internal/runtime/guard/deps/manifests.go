package deps

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"gopkg.in/yaml.v3"
)

// goMod lists the direct requirements in a go.mod. Unlike golang.org/x/mod, it also
// reads a file that is half edited, such as a requirement without its version.
func goMod(source string) (names []string, _ error) {
	block := ""
	for line := range strings.Lines(source) {
		line, comment, _ := strings.Cut(line, "//")
		words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(line))
		if block != "" {
			words = append([]string{block}, words...)
		}
		switch {
		case len(words) < 2:
		case words[1] == "(":
			block = words[0]
		case words[1] == ")":
			block = ""
		case words[0] == "require" && !strings.HasPrefix(strings.TrimSpace(comment), "indirect"):
			names = append(names, strings.Trim(words[1], "\"`"))
		}
	}
	return names, nil
}

func packageJSON(source string) (names []string, _ error) {
	var manifest map[string]any
	err := json.Unmarshal([]byte(source), &manifest)
	for _, section := range []string{"dependencies", "devDependencies", "peerDependencies", "optionalDependencies"} {
		for name, version := range table(manifest[section]) {
			version, _ := version.(string)
			names = append(names, npmName(name+"@"+version))
		}
	}
	return names, err
}

// npmName returns the package in NAME@VERSION, or in ALIAS@npm:NAME@VERSION.
// A workspace's own package is no dependency.
func npmName(specifier string) string {
	if _, aliased, ok := strings.Cut(specifier, "@npm:"); ok {
		specifier = aliased
	}
	if specifier == "" || strings.Contains(specifier, "@workspace:") {
		return ""
	}
	name, _, _ := strings.Cut(specifier[1:], "@")
	return specifier[:1] + name
}

func table(value any, keys ...string) map[string]any {
	current, _ := value.(map[string]any)
	for _, key := range keys {
		current, _ = current[key].(map[string]any)
	}
	return current
}

func cargoTOML(source string) (names []string, _ error) {
	var manifest map[string]any
	_, err := toml.Decode(source, &manifest)
	owners := []any{manifest, manifest["workspace"]}
	for _, target := range table(manifest["target"]) {
		owners = append(owners, target)
	}
	for _, owner := range owners {
		for _, section := range []string{"dependencies", "dev-dependencies", "build-dependencies"} {
			for name, details := range table(owner, section) {
				if renamed, ok := table(details)["package"].(string); ok {
					name = renamed
				}
				if table(details)["path"] == nil {
					names = append(names, name)
				}
			}
		}
	}
	return names, err
}

// pythonTOML reads pyproject.toml and Pipfile, whose keys do not overlap.
func pythonTOML(source string) (names []string, _ error) {
	var manifest map[string]any
	_, err := toml.Decode(source, &manifest)
	project, poetry := table(manifest, "project"), table(manifest, "tool", "poetry")
	for _, lists := range []any{
		project["dependencies"], project["optional-dependencies"], manifest["dependency-groups"],
		table(manifest, "build-system")["requires"],
		table(manifest, "tool", "uv")["dev-dependencies"], table(manifest, "tool", "pdm")["dev-dependencies"],
	} {
		names = append(names, requirementsIn(lists)...)
	}
	tables := []any{poetry["dependencies"], poetry["dev-dependencies"], manifest["packages"], manifest["dev-packages"]}
	for _, group := range table(poetry["group"]) {
		tables = append(tables, table(group)["dependencies"])
	}
	for _, byName := range tables {
		for name := range table(byName) {
			names = append(names, name)
		}
	}
	return withoutInterpreter(names), err
}

func withoutInterpreter(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "python" })
}

// requirementsIn gathers the requirements in a list, or in a table of lists.
func requirementsIn(value any) (names []string) {
	for _, nested := range table(value) {
		names = append(names, requirementsIn(nested)...)
	}
	list, _ := value.([]any)
	for _, item := range list {
		if line, ok := item.(string); ok {
			names = append(names, requirementName(line))
		} else {
			names = append(names, requirementsIn(item)...)
		}
	}
	return names
}

func condaEnvironment(source string) ([]string, error) {
	var manifest map[string]any
	err := yaml.Unmarshal([]byte(source), &manifest)
	return withoutInterpreter(requirementsIn(manifest["dependencies"])), err
}

func requirements(source string) (names []string, _ error) {
	for line := range strings.Lines(source) {
		names = append(names, requirementName(line))
	}
	return names, nil
}

// requirementName returns the package in a line such as "requests[socks]>=2",
// or "" for an option, a comment or a local folder.
func requirementName(line string) string {
	line = strings.TrimPrefix(strings.TrimSpace(line), "-e ")
	if _, egg, ok := strings.Cut(line, "#egg="); ok && line[0] != '#' {
		line = egg
	}
	if _, inChannel, ok := strings.Cut(line, "::"); ok {
		line = inChannel
	}
	end := strings.IndexAny(line+" ", " \t[<>=!~;@(#&,")
	name := line[:end]
	if strings.Contains(name, "://") {
		address, _, _ := strings.Cut(path.Base(strings.Fields(line)[0]), "@")
		return strings.TrimSuffix(address, ".git")
	}
	if name == "" || strings.ContainsAny(name[:1], "-.$") || strings.ContainsAny(name, `/\:`) {
		return ""
	}
	if strings.HasSuffix(name, ".whl") || strings.HasSuffix(name, ".tar.gz") {
		name, _, _ = strings.Cut(name, "-")
	}
	return name
}

func setupCfg(source string) (names []string, _ error) {
	section, listing := "", false
	for line := range strings.Lines(source) {
		switch {
		case strings.HasPrefix(line, "["):
			section, listing = strings.Trim(strings.TrimSpace(line), "[]"), false
		case !strings.ContainsAny(line[:1], " \t\n#"):
			key, value, _ := strings.Cut(line, "=")
			listsPackages := strings.Contains(key, "_require") && !strings.HasPrefix(key, "python")
			listing = section == "options.extras_require" || section == "options" && listsPackages
			line = value
		}
		if listing {
			names = append(names, requirementName(line))
		}
	}
	return names, nil
}

var (
	setupLists = sync.OnceValue(func() *regexp.Regexp {
		const text = `"[^"]*"|'[^']*'`
		return regexp.MustCompile(`(?i)\w*requir\w*\s*=\s*(\[(?:` + text + `|[^\]"'])*\]|\{(?:` + text + `|[^}"'])*\})`)
	})
	setupItems = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`("[^"]*"|'[^']*')(\s*:)?`) })
)

// setupPy reads the literal lists of a setup.py; the rest of it is a program.
func setupPy(source string) (names []string, _ error) {
	for _, list := range setupLists().FindAllStringSubmatch(source, -1) {
		for _, item := range setupItems().FindAllStringSubmatch(list[1], -1) {
			if isKey := item[2] != ""; !isKey {
				names = append(names, requirementName(item[1][1:len(item[1])-1]))
			}
		}
	}
	return names, nil
}
