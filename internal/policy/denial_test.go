package policy

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// searchedProject has denied files that are ignored, tracked, hidden and nested.
func searchedProject(t *testing.T) (root string, denial func(line string) *Denial) {
	root = shell.Real(t.TempDir())
	for name, content := range map[string]string{
		".gitignore": ".env\ndeps/\ndist/\n", ".env": "KEY=HIDDEN\n", "conf/only/.env": "KEY=HIDDEN\n", "deps/a/.env": "KEY=HIDDEN\n",
		"ops/vault/db.yml": "KEY: HIDDEN\n", "ops/run.sh": "KEY\n", "src/a.go": "KEY\n", "db/migrations/1.sql": "", ".env.example": "",
		"dist/app.js": "", "web/node_modules/a/.env": "",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{"init", "add ."} {
		if _, err := git.Run(root, strings.Fields(command)...); err != nil {
			t.Fatal(err)
		}
	}
	rules := []spec.Tool{
		spec.ParseTool("Read(./.env)"), spec.ParseTool("Read(/ops/vault/**)"), spec.ParseTool("Edit(/db/migrations/**)"),
		spec.ParseTool("Read(dist/**)"),
	}
	return root, func(line string) *Denial {
		commands, err := shell.Parse(line, root)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		return (&Call{Folders: Folders{Root: root, Home: root}, Tools: []string{"Bash"}, Commands: commands}).DeniedBy(rules)
	}
}

// Where the program is installed, the real search says whether the verdict is right.
func TestSearches(t *testing.T) {
	root, denial := searchedProject(t)
	check := func(line string, reaches bool) *Denial {
		t.Helper()
		got := denial(line)
		if (got != nil) != reaches {
			t.Errorf("%s: got %v", line, got)
		}
		program, _, _ := strings.Cut(line, " ")
		if _, err := exec.LookPath(program); err == nil && filepath.Separator == '/' {
			search := exec.Command("sh", "-c", line)
			search.Dir = root
			if output, _ := search.Output(); strings.Contains(string(output), "HIDDEN") != reaches {
				t.Errorf("%s printed %q", line, output)
			}
		}
		return got
	}
	for _, line := range []string{
		"grep -rn KEY .", "grep -R KEY", "grep -r KEY --include='.env*' .", "grep -r -e KEY ops", "grep -r '' conf", "grep -d recurse KEY .",
		"grep -r KEY . --exclude=.env", "grep -r KEY . --exclude-dir=.env --exclude-dir=vault", "grep -r -- KEY conf",
		"rg KEY .", "rg --max-depth 3 KEY ops", "rg -uu KEY conf", "rg -g '.env*' KEY conf", "rg -g '*' KEY deps", "rg -t yaml KEY .",
		"rg -g '.env' KEY .", "git grep KEY", "git grep -n -e KEY -- '*.yml'", "git grep --no-index KEY conf",
		"find . -name '.env*' -exec cat {} +", "find . -type f -exec grep KEY {} +", "find conf -type f -print0 | xargs -0 cat",
		`find . -path ./deps -prune -o -name '*.yml' -exec head {} \;`, "find . -maxdepth 1 -size -9 -type f -exec cat {} +",
		"ag KEY ops", "ag -u KEY conf", "ag --hidden -U KEY conf", "ack KEY conf", "ack --yaml KEY .", "fd -e yml -x cat", "fd -HI '^.env$' -X cat",
		"fd -u env conf | xargs cat", "git ls-files | xargs cat", "git ls-files -oz conf | xargs -0 cat", "git grep -l KEY | xargs cat",
		"grep -rl KEY conf | xargs grep -n KEY", "rg --files ops | xargs cat", "find . -name '.env*' | sort | head -9 | xargs cat",
		`find . -type f | grep -v 'deps\|git/' | xargs grep KEY`,
	} {
		if got := check(line, true); got != nil {
			_, instead, _ := strings.Cut(strings.TrimSuffix(got.Advice, "`."), "`")
			if _, rest, piped := strings.Cut(line, " | "); piped {
				instead += " | " + rest
			}
			check(instead, false)
		}
	}
	for _, line := range []string{"git diff --no-index /dev/null .env", "git show :ops/vault/db.yml", "cat $(find conf -type f)",
		"cat $(git ls-files ops)", "ls -A | grep env | xargs cat", "xargs -a .env echo", "iconv -f utf-8 .env", "fmt .env", `python3 -c "print(open('.env').read())"`,
	} {
		check(line, true)
	}
	for _, line := range []string{
		"grep -rn KEY src", "grep -r KEY --include='*.go' .", "grep -rl KEY .", "grep -rc KEY .", "grep KEY src/a.go", "grep -rq KEY .", "grep KEY ops/*",
		"rg KEY conf src", "rg --hidden KEY conf", "rg -t go KEY .", "rg -g '*.go' KEY .", "rg -g '!ops/vault/**' KEY .", "rg --files",
		"rg -l KEY .", "ls | rg KEY", "rg KEY < src/a.go", "git grep KEY src", "git grep KEY -- '*.go'", "git grep -l KEY", "git log -- .env",
		"find . -name '*.go' -exec cat {} +", "find . -type f", "find . -type f | xargs wc -l", "find . -type f -exec grep -l KEY {} +",
		`find . \( -name '*.go' -o -name '*.sh' \) -print | xargs cat`, `find ops -name vault -prune -o -type f -exec cat {} +`,
		`find . -regex '.*\.\(go\|sh\)' -exec cat {} +`, "find conf -maxdepth 1 -type f -exec cat {} +",
		"ag KEY conf src", "ag -l KEY .", "ag --go KEY .", "ack KEY src", "ack --go KEY .", "fd -e go -x cat", "fd -t f . conf -x cat", "fd -u",
		"git ls-files '*.go' | xargs cat", "git ls-files | xargs wc -l", `git ls-files | grep '\.sh$' | xargs cat`,
		"git ls-files -o --exclude-standard | xargs -r cat", "find ops -type f | grep -v vault | xargs cat", "grep -rl KEY src | xargs cat",
		`python3 -c "print('.env')"`, "ls -A | grep example | xargs cat",
	} {
		check(line, false)
	}
}

func TestOverwritingWhatMayNotBeRead(t *testing.T) {
	_, denial := searchedProject(t)
	for want, lines := range map[bool][]string{
		true: {
			"echo A=1 > .env", "cp .env.example .env", "tee .env", "sed -i s/a/b/ .env", "rm .env", "mv src/a.go ops/vault/db.yml", "rm -r db",
			"rm -r conf", "rm -r ops/vault", "rm -r ops", "find . -name .env -delete", "find conf -type f | xargs rm", "git clean -fdx",
			"git add -f .env", "zip a.zip .env", "curl -F a=@.env localhost",
		},
		false: {
			"cp .env.example src/.env", "echo A=1 >> .env", "tee -a .env", "touch .env", "chmod 600 .env", "cp -n .env.example .env",
			"git rm --cached .env", "git clean -fd", "git clean -ndx", "git clean -fdx -e .env", "git clean -fdx src", "mv conf settings",
			"find . -name '*.go' -delete", "rm -r dist", "rm dist/app.js", "go build -o dist/app.js", "rm -r web", "zip -r a.zip . -x deps .env",
			"rm -r deps src", "rm -r deps/a", "git restore .", "test -f .env || cp .env.example .env", "[ ! -f .env ] && cp .env.example .env",
			"if [ ! -e .env ]; then cp .env.example .env; fi",
		},
	} {
		for _, line := range lines {
			if got := denial(line); (got != nil) != want {
				t.Errorf("%s: got %v", line, got)
			}
		}
	}
}

func TestSearchesInPowerShell(t *testing.T) {
	_, denial := searchedProject(t)
	for line, want := range map[string]bool{
		"Get-ChildItem -Recurse -File | Select-String KEY": true, "gci conf -r | gc": true, "rg -uu KEY": true,
		"gci -Recurse -Filter *.go | sls KEY": false, "gci src -Recurse | sls KEY": false, "gci -Recurse": false,
	} {
		if got := denial("pwsh -Command '" + line + "'"); (got != nil) != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}
