package deps

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

func namesOf(packages []Package) string {
	var names []string
	for _, p := range packages {
		names = append(names, p.Name)
	}
	return strings.Join(names, " ")
}

var manifests = []struct{ file, source, want string }{
	{"go.mod", "module m\nrequire a.io/x v1\nrequire (\n\tb.io/y/v2 v2 // why\n\tc.io/z v1 // indirect\n)\nexclude (\n\td.io/q v1\n)\n", "a.io/x b.io/y/v2"},
	{"web/package.json", `{"scripts":{"a":"b"},"dependencies":{"@s/x":"1","al":"npm:real@2","own":"workspace:*"},"devDependencies":{"d":"1"}}`, "@s/x d real"},
	{"Cargo.toml", "[dependencies]\nserde_json = '1'\nal = {package = 'real'}\nown = {path = '..'}\n" +
		"[target.'cfg(unix)'.dev-dependencies.nix]\nversion = '1'", "nix real serde-json"},
	{"requirements-dev.txt", "# pandas\n-r base.txt\nRequests[socks]>=2 ; python_version>'3'\n-e .\n-e git+https://x.test/y.git#egg=Py_Y\n" +
		"z @ https://x.test/z.zip\n  --hash=sha256:0\ngit+https://x.test/w.git@v1", "py-y requests w z"},
	{"go.mod", "module m\nrequire (\n\ta.io/x latest\n\tb.io/y\n", "a.io/x b.io/y"},
	{"requirements/base.in", "flask==3\n", "flask"},
	{"pyproject.toml", "[project]\nname='n'\ndependencies=['a>1']\n[project.optional-dependencies]\nx=['b']\n" +
		"[dependency-groups]\ndev=['c',{include-group='x'}]\n" +
		"[tool.poetry.dependencies]\npython='3'\nd='1'\n[tool.poetry.group.t.dependencies]\ne='1'", "a b c d e"},
	{"Pipfile", "[packages]\na='*'\n[requires]\npython_version='3'", "a"},
	{"setup.py", "setup(name='n', python_requires='>=3', install_requires=['a[x]>1',\n \"b\"], extras_require={'dev': ['c']})", "a b c"},
	{"setup.cfg", "[metadata]\nname = n\n[options]\npython_requires = >=3\ninstall_requires =\n  a>1\n  b\n" +
		"packages = find:\n[options.extras_require]\ndev = c", "a b c"},
	{"environment.yml", "dependencies:\n- python=3\n- forge::a=1\n- pip:\n  - b", "a b"},
}

func TestDeclared(t *testing.T) {
	for _, c := range manifests {
		manifest, _ := ManifestFor(c.file)
		if got, err := manifest.Declared(c.source); err != nil || namesOf(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.file, namesOf(got), err, c.want)
		}
	}
}

func TestAddedIgnoresUpgradesAndRepairs(t *testing.T) {
	manifest, _ := ManifestFor("package.json")
	for _, before := range []string{`{"dependencies":{"old":"1"}}`, `{"dependencies":{"old":"1",}}`} {
		if got, _ := manifest.Added(before, `{"devDependencies":{"old":"2","new":"1"}}`); namesOf(got) != "new" {
			t.Errorf("after %s: got %q", before, namesOf(got))
		}
	}
}

func TestInstalled(t *testing.T) {
	for line, want := range map[string]string{
		"pip3.12 install -U -i https://x.test 'Requests>=2' pip": "requests",
		"pip install -r requirements.txt -e . ./local":           "",
		"uv pip install a; uv add --group dev b; uv sync":        "a b",
		"npm install; npm ci; npm i -g tool; npm run add x":      "",
		"npm i -D @s/x@1 y; yarn workspace w add z":              "@s/x y z",
		"pnpm --filter web add a":                                "a",
		"go get -u ./... a.io/x@v1 b.io/y@none go@1.26":          "a.io/x",
		"cargo +nightly add serde@1 -F derive; cargo install t":  "serde",
	} {
		commands, err := shell.Parse(line, t.TempDir())
		var got []Package
		for _, command := range commands {
			got = append(got, Installed(command.Words)...)
		}
		if err != nil || namesOf(got) != want {
			t.Errorf("%s: got %q, %v; want %q", line, namesOf(got), err, want)
		}
	}
}

func FuzzManifests(f *testing.F) {
	for _, c := range manifests {
		f.Add(c.file, c.source)
	}
	f.Fuzz(func(t *testing.T, file, source string) {
		if manifest, ok := ManifestFor(file); ok {
			if added, _ := manifest.Added(source, source); len(added) > 0 {
				t.Errorf("an unchanged %s adds %v", file, added)
			}
		}
	})
}

func TestImports(t *testing.T) {
	for file, c := range map[string][2]string{
		"a.py": {"import os, a.b as c\n# import no\nfrom . import near\nif x: from yaml.x import y\n'''\nimport no\n'''\n", "1:a 1:os 4:pyyaml 4:yaml"},
		"a.go": {"package a\nimport (\n\t\"log\"\n\tx \"a.test/b/c\" // \"no.test/x\"\n)\nimport _ \"d.test/e\"\n", "4:a.test/b/c 6:d.test/e"},
		"a.ts": {"import {\n a } from '@s/p/deep'\nimport './near'\nconst b = require(\"b/c\") // require('no')\nimport 'node:fs'", "2:@s/p 4:b"},
		"a.rs": {"use serde_json::Value;\n// use no::x;\nlet a = rand::random();\n", "1:serde-json 3:rand"},
	} {
		var got []string
		for _, used := range Imports(file, c[0]) {
			got = append(got, fmt.Sprintf("%d:%s", used.Line, used.Name))
		}
		if strings.Join(got, " ") != c[1] {
			t.Errorf("%s: got %v, want %s", file, got, c[1])
		}
	}
}
