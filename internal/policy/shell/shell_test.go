package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func sampleFolder(t testing.TB) string {
	t.Helper()
	root := Real(t.TempDir())
	for _, file := range []string{".git/HEAD", "infra/main.tf", "infra/net/vpc.tf", "src/a.go", "src/b.go", "template/infra/x"} {
		path := filepath.Join(root, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../infra/net", filepath.Join(root, "src/link")); err != nil {
		t.Skip(err)
	}
	return root
}

func mustParse(t *testing.T, line, dir string) []Command {
	t.Helper()
	commands, err := Parse(line, dir)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return commands
}

func changesOf(commands []Command, root string) string {
	var got []string
	for _, command := range commands {
		for _, access := range command.Changes() {
			path := access.Path
			if relative, err := filepath.Rel(root, path); err == nil {
				path = relative
			}
			if access.Tree {
				path += "/**"
			}
			if access.Unknown {
				path += "?"
			}
			got = append(got, fmt.Sprint(access.Op, " ", filepath.ToSlash(path)))
		}
	}
	return strings.Join(got, ", ")
}

func TestChangedPaths(t *testing.T) {
	root := sampleFolder(t)
	for line, want := range map[string]string{
		`echo x > a 2>&1 >/dev/null`:                               "write a",
		`echo x >> a &> b >| c >& d`:                               "write a, write b, write c, write d",
		`cd infra && echo x > a`:                                   "write infra/a",
		`cd infra; touch a; cd -; touch b`:                         "write infra/a, write b",
		`(cd infra); touch a`:                                      "write a",
		`cd missing; touch a`:                                      "write missing/a, write a",
		`cd missing && touch a`:                                    "write missing/a",
		`cd missing && true; touch a`:                              "write missing/a, write a",
		`cd missing || exit; touch a`:                              "write missing/a",
		`cd src || true; touch a`:                                  "write src/a",
		`mkdir new; cd new; touch a`:                               "write new, write new/a",
		`mkdir -p infra`:                                           "",
		`if x; then cd src; fi; touch a`:                           "write src/a, write a",
		`pushd src; popd; touch a`:                                 "write a",
		`cd $X && touch a`:                                         "write a?",
		`cd src; cd "$(git rev-parse --show-toplevel)"; touch a`:   "write a",
		`touch src/../infra/a src/link/../b`:                       "write infra/a, write infra/b",
		`d=infra; rm -rf "$d/net"`:                                 "delete infra/net/**",
		`rm infra/$X $Y/z`:                                         "delete infra/${X}?, delete ${Y}/z?",
		`rm src/*.go in'fr'a/{a,b}`:                                "delete src/a.go, delete src/b.go, delete infra/a, delete infra/b",
		`for f in src/*.go; do : > $f; done`:                       "write src/a.go, write src/b.go",
		`f() { rm "$1"; }; f a`:                                    "delete ${1}?, delete a",
		`env -C infra A=1 nice -n 2 touch a`:                       "write infra/a",
		`sudo -u me timeout 5 bash -ec 'cd src; rm $1' _ a`:        "delete src/a",
		"sh <<'E'\nrm a\nE":                                        "delete a",
		`echo 'rm a' | bash`:                                       "delete a",
		`eval "rm a"; echo $(rm b) <(rm c)`:                        "delete a, delete b, delete c",
		`echo ${HOME:-$(rm a)}; [[ $(rm b) ]]`:                     "delete a, delete b",
		`{ echo; } > a`:                                            "write a",
		`echo a b | xargs rm`:                                      "delete a, delete b",
		`find infra -name '*.tf' | xargs -I% rm %`:                 "delete infra/${found}?",
		`find infra -delete`:                                       "delete infra/**",
		`find . -name '*.pyc' -exec rm {} +`:                       "delete ${found}?",
		`mv infra old`:                                             "move infra/**, write old, write old/main.tf, write old/net/vpc.tf",
		`cp src/a.go infra`:                                        "write infra/a.go",
		`cp -t infra src/a.go`:                                     "write infra/a.go",
		`cp -r template/. .`:                                       "write ., write infra/x",
		`ln -s infra i && touch i/a`:                               "write i, write infra/a",
		`ln infra/main.tf m`:                                       "write infra/main.tf, write m",
		`sed -i.bak -e s/a/b/ a; sed -i '' s/a/b/ b; sed s/a/b/ c`: "write a, write b",
		`perl -pi -e 's/a/b/' a`:                                   "write a",
		`chmod -x a; chmod -R 755 src`:                             "write a, write src/**",
		`dd if=a of=b; curl -sSLo c url; tar xzf t -C d`:           "write b, write c, write d",
		`git -C src rm a.go; git mv a b`:                           "delete src/a.go/**, move a/**, write b",
		`ls infra/*.tf | xargs rm; ls infra | xargs rm`:            "delete infra/main.tf?, delete ${input}?",
		`ruff format a; ruff check b; ruff check --fix c; ruff format --check d`:                         "write a, write c",
		`terraform fmt -recursive a; terraform fmt -check b; go build -o c .`:                            "write a, write c",
		`go test -count=1 -timeout 60s -cover ./...; go list -json; go test -c -o=a`:                     "write a",
		`gcc -Werror -fsyntax-only a.c; cc -ob a.c; clang-format -style=file c; curl -w%{http_code} url`: "write b",
		`git clone --depth 1 url a; git submodule add url b`:                                             "write a, write b",
		`pwsh -NoProfile -Command 'Set-Content a x'; cmd /c 'del b'`:                                     "write a, delete b/**",
		`git checkout -- .; git restore infra`:                                                           "revert ./**, revert infra/**",
		`git checkout old -- infra; git checkout main`:                                                   "write infra/**",
		`npx prettier --write a; black --check b`:                                                        "write a",
		"apply_patch <<E\n*** Update File: a\nE":                                                         "write a",
		"git apply <<E\n--- a/x\n+++ b/x\nE":                                                             "write x",
	} {
		if joined := changesOf(mustParse(t, line, root), root); joined != want {
			t.Errorf("%s\n got %s\nwant %s", line, joined, want)
		}
	}
}

func TestPatchInFile(t *testing.T) {
	root := sampleFolder(t)
	if err := os.WriteFile(filepath.Join(root, "p.diff"), []byte("--- a/src/a.go\r\n+++ b/src/a.go\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	want := []Access{{Op: Write, Path: filepath.Join(root, "src", "a.go")}}
	for _, line := range []string{"git apply p.diff", "patch -p1 < p.diff", "patch -p1 -i p.diff"} {
		if got := mustParse(t, line, root)[0].Changes(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestCommandsAndWords(t *testing.T) {
	root := sampleFolder(t)
	for line, want := range map[string]string{
		`a && b | c; d &`:                              "a; b; c; d",
		`env X=1 git push`:                             "env X=1 git push; git push",
		`bash -lc "g'i't \"push\""`:                    `bash -lc g'i't "push"; git push`,
		`uv run --with x pytest -q`:                    "uv run --with x pytest -q; pytest -q",
		`$TOOL run`:                                    "${TOOL} run",
		"git commit -m \"$(cat <<'E'\nit's $x\nE\n)\"": "cat; git commit -m it's $x",
	} {
		var got []string
		for _, command := range mustParse(t, line, root) {
			got = append(got, command.String())
		}
		if joined := strings.Join(got, "; "); joined != want {
			t.Errorf("%s\n got %s\nwant %s", line, joined, want)
		}
	}
}

func TestReadOnly(t *testing.T) {
	root := sampleFolder(t)
	readOnly := func(line string) bool {
		return !slices.ContainsFunc(mustParse(t, line, root), func(c Command) bool { return !c.ReadOnly() })
	}
	for _, line := range []string{
		`cat a | head -5 2>/dev/null`, `cd src && ls -la`, `rg -n foo src`, `sed -n '1,200p' a`, `sed -n '/^func/,/^}/p' a`,
		`sed 's/a/b/g; 3q' a`, `nl -ba a | sed -n 1,5p`, `git --no-pager log -5`, `git branch -a`, `git diff HEAD~1 -- src`,
		`bash -lc 'pwd; ls'`, `find . -name '*.go' -exec grep -l x {} +`, `find . -name x | xargs wc -l`, `LC_ALL=C sort a`,
		`awk -F, 'NR>1 {print $2}' a`, `for f in src/*.go; do wc -l "$f"; done`, `cat "$UNKNOWN"`, `command -v go`,
		`[ -f a ] && echo yes`, `timeout 5 /bin/cat a`, `git diff $(git merge-base HEAD main)..HEAD`, `date -Iseconds`,
		`b=$(git branch --show-current); git log "origin/$b"`, `git diff --name-only | xargs rg x`, `git -c color.ui=never log`,
		`gh pr view 1 --json title`, `gh -R a/b run list -w ci`, `gh api repos/a/b/pulls --jq length`, `gh api -X GET search/issues -f q=a`,
	} {
		if !readOnly(line) {
			t.Errorf("should be read-only: %s", line)
		}
	}
	for _, line := range []string{
		`cat a > b`, `cat a > $X`, `./cat a`, `PATH=. cat a`, `PATH=.; cat a`, `export GIT_EXTERNAL_DIFF=x; git diff`, `$X a`,
		`sed -i s/a/b/ a`, `sed -n 'w out' a`, `sed 's/a/b/w out' a`, `sed '1e id' a`, `sed $X a`, `sort -o a a`, `uniq a b`,
		`awk '{print > "f"}' a`, `awk 'BEGIN{system("x")}'`, `find . -delete`, `find . -exec rm {} +`, `rg --pre x y`,
		`git -c core.pager=x log`, `git branch new`, `git branch -D old`, `git stash`, `git diff --output=a`, `git config a.b c`,
		`bash script.sh`, `bash -c "ls $X"`, `curl x | sh`, `ls $(make)`, `python -c 1`, `sudo cat a`, `alias ls=x`, `. a`,
		`x='a[$(id)]'; echo $((x))`, `echo ${x@P}`, `time -o a ls; /usr/bin/time -o a ls`, `ls() { rm a; }; ls`,
		`git diff $(git rev-parse --output=a)`, `git diff $(cat a)`, `gh pr merge 1`, `gh pr view -w`, `gh api a -f b=c`, `gh api -X DELETE a`,
	} {
		if readOnly(line) {
			t.Errorf("should not be read-only: %s", line)
		}
	}
}

func TestLimits(t *testing.T) {
	root := sampleFolder(t)
	if commands := mustParse(t, strings.Repeat("true && ", 1000)+"rm a", root); len(commands) != 1001 {
		t.Errorf("a long chain gave %d commands", len(commands))
	}
	for _, line := range []string{
		strings.Repeat("eval ", 300) + "ls",
		strings.Repeat("{ ", 300) + "ls" + strings.Repeat("; }", 300),
		"a=xxxxxxxx" + strings.Repeat("; a=$a$a", 20) + strings.Repeat("; b=$a", 20),
		strings.Repeat("x", maxLineBytes+1),
	} {
		if _, err := Parse(line, root); !errors.Is(err, errTooComplex) {
			t.Errorf("%.30s: got %v", line, err)
		}
	}
	if _, err := Parse(`echo "open`, root); err == nil || !strings.Contains(err.Error(), "closing quote") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`cd a && env X=1 sh -c 'rm "$@"' _ *`, "cat <<E | xargs -I% mv % b\n$(pwd)\nE", `for a b (1 2) rm $a`,
		`xargs mv *`, `f() { f; }; for x in {1..3}; do f; done`, `declare -x a=(1); git -C . checkout a -- b`,
	} {
		f.Add(seed)
	}
	root := sampleFolder(f)
	f.Fuzz(func(t *testing.T, line string) {
		commands, _ := Parse(line, root)
		for _, command := range commands {
			for _, access := range command.Paths {
				if !access.Unknown && !filepath.IsAbs(access.Path) {
					t.Errorf("%q: known path %q is not absolute", line, access.Path)
				}
			}
		}
	})
}
