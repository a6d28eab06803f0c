package policy

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

func TestWhatADenyMatches(t *testing.T) {
	top := t.TempDir()
	folders := Folders{Root: filepath.Join(top, "repo"), Home: filepath.Join(top, "home")}
	for _, c := range []struct{ rule, hits, misses string }{
		{"Bash(git push:*)", "git push|git push origin main|git -C . push|git --no-pager push|/usr/bin/git push", "git pushx|git|echo git push"},
		{"bash(git  push *)", "git push|git push -f", "git pushx"},
		{"Bash(git\u00a0push:*)", "git push", "git"},
		{"Bash(make test)", "make test", "make test all|make"},
		{"Bash(ls*)", "ls|lsof -i", "als"},
		{"Bash(git * main)", "git push origin main", "git main|git push main2"},
		{`Bash(echo "a b")`, "echo a b", "echo a"},
		{"Read(/.env)", ".env|.ENV", "sub/.env|.env.local|../.env"},
		{"Read(./.env)", ".env|sub/.env", ".env.local|../.env"},
		{"Read(keys/**)", "keys/a|sub/keys/a", "keysx/a"},
		{"Read(.env)", ".env|a/b/.env", "a.env|../.env"},
		{"Edit(/db/**)", "db/a|db/a/b", "x/db/a|dbx"},
		{"Write(secrets/)", "secrets/a|x/secrets/a/b", "secretsx/a"},
		{"Read(src/*.go)", "src/a.go", "src/x/a.go|x/src/a.go"},
		{"Read(~/.ssh)", "../home/.ssh/id", ".ssh/id"},
		{"Read(../other/**)", "../other/a", "other/a"},
		{"Read(//**/key.pem)", "key.pem|../key.pem", "key.pub"},
		{"Read({a,b})", "{a,b}|a|sub/b", "ab"},
		{"WebFetch(domain:Example.com)", "https://example.com/%zz|http://u@EXAMPLE.com.:8080|example.com/x",
			"https://example.com.test|https://example.com@b.test|https://a.example.com"},
		{"WebFetch(domain:*.example.com)", "https://a.b.example.com", "https://example.com"},
		{"Task(Explore)", "explore", "explorer"},
		{"mcp__wiki", "mcp__wiki__search", "mcp__wikis__search"},
		{"mcp__wiki__get_*", "mcp__wiki__get_page", "mcp__wiki__put"},
		{"Edit", "Edit|Write|NotebookEdit", "Read"},
		{"Bash(rm -rf:*)", "rm -fr a|rm a -r -f|rm --recursive --force a", "rm -r a|rm -f a|echo rm -rf"},
		{"Bash(git push --force:*)", "git push -uf a b|git -c a=b -C . push a +main|git push --mirror", "git push a main|git push --force-with-lease|git push -oforce"},
		{"Bash(git push -f origin main)", "git push origin +main|git push origin +HEAD:refs/heads/main", "git push origin +other"},
		{"Bash(git push --delete:*)", "git push -d a b|git push a :b", "git push a b:c"},
		{"Bash(git branch -D:*)", "git branch -df a|git branch --force --delete a", "git branch -d a"},
		{"Bash(git commit --no-verify:*)", "git commit -anm x", "git commit -mnew|git commit -am x"},
		{"Bash(git clean -fd:*)", "git clean -d --force -x", "git clean -nd"},
		{"Bash(chmod -R 777:*)", "chmod 777 --recursive .", "chmod 777 a"},
		{"Bash(terraform destroy:*)", "terraform -chdir=a destroy|terraform apply -auto-approve -destroy", "terraform plan -destroy|terraform apply"},
		{"Bash(npm install -g:*)", "npm i --global a|npm -g add a", "npm i a|npm ls -g"},
		{"Bash(docker rm:*)", "docker container rm a", "docker image rm a|docker run --rm a"},
		{"Bash(docker compose down -v:*)", "docker-compose -f a.yml down --volumes", "docker-compose down"},
		{"Bash(rm -rf /)", "rm -fr /|rm -r / -f", "rm -rf /tmp|rm -rf / a|rm -r /"},
		{"Bash(git push)", "git -C . push", "git push origin|git push --dry-run"},
		{"Bash(git push --force*)", "git push origin --force-with-lease", "git push origin"},
		{"Bash(pip install:*)", "pip3 install a|python3 -m pip install a", "pip list"},
		{"Bash(./scripts/*)", "./scripts/a|scripts/a b|sh scripts/a", "ls|cat scripts/a"},
		{"Bash(find -delete:*)", "find . -delete", "find . -depth -ls"},
		{"Edit(*.{pem,key})", "a.pem|sub/a.KEY", "a.pub"},
		{"Edit(.env{,.local})", ".env|.env.local", ".env.example"},
		{"Edit({,a})", "a", "b"},
		{"Edit({/db,~/.ssh})", "db/a|../home/.ssh/id", "x/db/a"},
		{"Read({{name}}/*.pem)", "{{name}}/a.pem", "name/a.pem"},
		{"Read(**/*)", ".|a", "../a"},
	} {
		rule, err := spec.ParsePermission(spec.Deny, c.rule)
		if err != nil {
			t.Fatalf("%s: %v", c.rule, err)
		}
		for want, subjects := range map[bool]string{true: c.hits, false: c.misses} {
			for subject := range strings.SplitSeq(subjects, "|") {
				if callOn(folders, rule.Tool, subject).FallsUnder(rule.Tool) != want {
					t.Errorf("%s on %q: want %v", c.rule, subject, want)
				}
			}
		}
	}
}

// callOn makes a call of the kind that a rule is about.
func callOn(folders Folders, rule spec.Tool, subject string) *Call {
	call := &Call{Folders: folders, Tools: []string{rule.Name}}
	switch {
	case rule.Scope == "":
		call.Tools = []string{subject}
	case rule.Name == "Bash":
		call.Line = subject
		call.Commands, _ = shell.Parse(subject, folders.Root)
	case rule.Name == "Read":
		call.Reads = []string{filepath.Join(folders.Root, subject)}
	case rule.Name == "Edit":
		call.Changes = []string{filepath.Join(folders.Root, subject)}
	default:
		call.Targets = []string{subject}
	}
	return call
}
