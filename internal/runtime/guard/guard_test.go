package guard

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func commitAll(t testing.TB, root string) {
	t.Helper()
	for _, args := range []string{"add -A", "-c user.name=dev -c user.email=dev@example.com commit -qm start"} {
		_, err := git.Run(root, strings.Fields(args)...)
		must(t, err)
	}
}

// sampleProject commits files, with some code and a config, to a new repository.
func sampleProject(t testing.TB, files map[string]string) string {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	root := shell.Real(t.TempDir())
	for _, name := range strings.Fields("infra/main.tf infra/net/vpc.tf src/app.py docs/guide.md README.md .claude/settings.json " + trellisdir.Config) {
		must(t, fsx.WriteFile(filepath.Join(root, name), nil, 0o666))
	}
	files[".gitignore"] = ".runtime/\n.env\nnode_modules/\n"
	for name, content := range files {
		must(t, fsx.WriteFile(filepath.Join(root, name), []byte(content), 0o666))
	}
	if err := os.Symlink("infra", filepath.Join(root, "link-to-infra")); err != nil {
		t.Skip(err)
	}
	_, err := git.Run(root, "init", "-q")
	must(t, err)
	commitAll(t, root)
	return root
}

// asker returns a function that puts a call to the hook and gives its refusal.
func asker(t testing.TB, root string) func(hook.ToolCall) string {
	t.Helper()
	platform, err := platforms.Open(nil).Get("claude")
	must(t, err)
	return func(call hook.ToolCall) string {
		call.Dir = root
		policy := &policy.Policy{HookFiles: []string{".codex/hooks.json"}}
		reply, err := beforeTool(&hook.Event{Name: hook.PreToolUse, Platform: platform, Root: root, Dir: root, Tool: &call, Policy: policy})
		if err != nil {
			return err.Error()
		}
		return reply.Deny
	}
}

func TestStarterRulesAllowOrdinaryWork(t *testing.T) {
	root := sampleProject(t, map[string]string{"Makefile": "lint:\n"})
	_, err := Init(root)
	must(t, err)
	commitAll(t, root)
	p, err := Load(root)
	must(t, err)
	ask, commit := asker(t, root), hook.ToolCall{Command: "git commit -m x"}
	if ask(commit) == "" || ask(hook.ToolCall{Command: "touch infra/a"}) == "" {
		t.Fatal("the starter rules are not in force")
	}
	snapshot, err := p.snapshot()
	must(t, err)
	must(t, p.writeState(recordFile(p.Rules.Checkpoints[0]), checkpointRecord{Passed: true, Contents: snapshot.Digest()}))

	table, err := os.ReadFile("testdata/ordinary.txt")
	must(t, err)
	for line := range strings.Lines(string(table)) {
		if refusal := ask(hook.ToolCall{Command: line}); refusal != "" {
			t.Errorf("%s%s", line, refusal)
		}
	}
}

// expectRules checks which rule denies each line; an empty rule allows them.
func expectRules(t *testing.T, root string, linesByRule map[string][]string) {
	t.Helper()
	ask := asker(t, root)
	for rule, lines := range linesByRule {
		for _, line := range lines {
			refusal := ask(hook.ToolCall{Command: line})
			if rule == "" && refusal != "" || rule != "" && !strings.Contains(refusal, "(rule "+rule) {
				t.Errorf("%s\nwant rule %q, got %q", line, rule, refusal)
			}
		}
	}
}

func TestWaysRoundAndTheirHarmlessTwins(t *testing.T) {
	root := sampleProject(t, map[string]string{guardrules.Folder + "/project.yaml": "forbidden_dependencies: [requests]"})
	expectRules(t, root, map[string][]string{
		"": {`git config --local core.hooksPath`, `d=$(mktemp -d); cd "$d"; git init; git commit -n`, `git sparse-checkout list`},
		"forbidden_dependencies": {`printf 'requests\n' >> requirements.txt`, `pwsh -c "'requests' >> requirements.txt"`,
			`pwsh -c 'Add-Content requirements.txt requests'`},
		"self_protection": {
			`git config --remove-section core`, `echo x >> ~/.gitconfig`, `$(which trellis-gen) clean`, `git sparse-checkout set src`,
			`pwsh -c '$env:HUSKY = 0; git commit'`,
		},
	})
}

func TestPowerShellTool(t *testing.T) {
	ask := asker(t, sampleProject(t, map[string]string{guardrules.Folder + "/project.yaml": "read_only_paths: [infra/]"}))
	for line, denied := range map[string]bool{
		`if (Test-Path infra\main.tf) { Get-Content infra\main.tf | Set-Content src\copy.tf }`: false,
		`if (Test-Path infra\main.tf) { Remove-Item infra\main.tf }`:                           true,
	} {
		if refusal := ask(hook.ToolCall{Command: line, PowerShell: true}); denied != strings.Contains(refusal, "read-only") || !denied && refusal != "" {
			t.Errorf("%s: %q", line, refusal)
		}
	}
}

func TestProtectedPaths(t *testing.T) {
	root := sampleProject(t, map[string]string{
		guardrules.Folder + "/project.yaml": "constraints:\n  read_only_paths: [infra/, 'app/[id]/', docs/arch/]\n  forbidden_paths: ['*.pem']",
		"keys/deep/a.pem":                   "", "node_modules/x/test.pem": "", "docs/arch/a.md": "",
	})
	expectRules(t, root, map[string][]string{
		"read_only_paths:infra/": {
			"echo x > infra/new", "echo x > src/../infra/a", "touch link-to-infra/a", "cd link-to-infra/net && touch ../a", "cd src; cd ../infra; >a",
			"sh -c 'cd infra && rm main.tf'", "env A=1 tee -a infra/a", "rm -rf inf*", "rm -rf .", "rm -rf ..", "mv infra old", "git mv infra old",
			"cp README.md infra", "sed -i s/a/b/ infra/*.tf", "find infra -name '*.tf' -delete", "d=infra; truncate -s0 $d/main.tf", "touch infra/$NAME",
			"git checkout other -- infra", "ln -s infra i; touch i/a", "touch " + filepath.Join(root, "infra", "a"), "true || touch infra/a",
		},
		"read_only_paths:app/[id]/":  {"touch 'app/[id]/page.tsx'"},
		"read_only_paths:docs/arch/": {"rm -r docs", "mv docs manual"},
		"forbidden_paths:*.pem":      {"touch src/new.pem", "rm -r keys"},
		"":                           {"rm -r node_modules", "rm docs/guide.md", "touch docs/architecture.md", "cp keys/deep/a.pem /tmp"},
	})
}

func TestCommandRules(t *testing.T) {
	root := sampleProject(t, map[string]string{
		guardrules.Folder + "/action.a.yaml": "deny_commands: [git push --force, rm -rf, kubectl delete, 'Bash(npm publish:*)', " +
			"manage.py migrate, alembic upgrade, psql * *DROP*, terraform apply -auto-approve]",
	})
	expectRules(t, root, map[string][]string{
		"deny_commands": {
			"git push origin main --force", "git -C src push -uf", "git push origin +main", "/usr/bin/git push --force", "git -c alias.p='push -f' p",
			"rm -fr a", "rm -r --force a", "kubectl -n prod delete pod a", "npm publish --tag x", "python3 ./manage.py migrate", "./manage.py migrate app",
			"python -m alembic upgrade head", "uv run alembic upgrade head", "psql db -c 'DROP TABLE a'", "terraform -chdir=a apply -auto-approve",
			"echo $(kubectl delete ns a)",
		},
		"": {
			"git push --force-with-lease", "git commit -m push --force", "rm -r a", "rm -f a", "kubectl get delete", "npm run publish",
			"python manage.py makemigrations", "psql -c 'select 1'", "terraform apply", "echo rm -rf",
		},
	})
}

func TestToolsAndDependencies(t *testing.T) {
	root := sampleProject(t, map[string]string{
		guardrules.Folder + "/project.yaml": "constraints:\n  allowed_tools: python, pytest, git, uv\n  forbidden_dependencies: ['*']",
		trellisdir.Config:                   "runtime: {command: node tools/tg.js}",
		"requirements.txt":                  "Redis==5\n",
	})
	expectRules(t, root, map[string][]string{
		"allowed_tools": {"curl x", "ls | xargs rm", "sh -c make", "bash run.sh", "$TOOL", "sudo git status",
			"sed -i s/a/b/ a", "./cat a", "pythonic", "echo $(node a)"},
		"self_protection":        {"node tools/tg.js guard waive allowed_tools"},
		"forbidden_dependencies": {"uv add flask", "python3 -m pip install -U flask", "echo flask >> requirements.txt"},
		"": {
			"python3.12 a.py", ".venv/bin/pytest -q", "cd src && ls | grep a | wc -l", "cat > a.txt <<E\nx\nE", "export A=1; env B=2 timeout 5 pytest",
			"bash -lc 'git status'", "trellis-gen task list", "node tools/tg.js context", "apply_patch <<E\nE",
			"uv run mypy", "uv add redis==6", "python -m pip install -r requirements.txt",
		},
	})
}

func TestAgentCannotSwitchRulesOff(t *testing.T) {
	root := sampleProject(t, map[string]string{
		"trellis/output.yaml": "output: {security: {secrets_scan: true}}", "trellis/module.py": "",
		".husky/commit-msg": "trellis-gen guard check --staged", ".pre-commit-config.yaml": "repos: []",
	})
	expectRules(t, root, map[string][]string{
		"self_protection": {
			"rm trellis/output.yaml", "mv trellis lib", "touch trellis/task.implement.json", "touch .trellis/guard/project.yaml", "rm -rf .trellis",
			"echo > .trellis/config.yaml", "echo > .trellis/policy.json", "echo > .trellis/permissions.yaml", "touch .trellis/packs/a/guard/x",
			"touch .trellis/platforms/claude/platform.toml", "touch .trellis/.runtime/guard/waivers.json", "touch src/.trellis/config.yaml",
			"rm -r .claude", "touch .claude/settings.local.json", "touch ~/.claude/settings.json", "echo > .codex/hooks.json",
			"rm .git/hooks/commit-msg", "chmod -x .git/hooks/*", "chmod -R a-x .",
			"echo >> .git/config", "rm -r .husky", "echo > .husky/commit-msg", "pre-commit uninstall",
			"git commit -nm x", "git commit --no-verif", "git merge --no-verify a", "git -c core.hooksPath=/dev/null commit", "HUSKY=0 git commit",
			"git config --local core.hooksPath x", "GIT_CONFIG_KEY_0=core.hooksPath git commit", "git commit-tree HEAD^{tree}", "git clean -fdx",
			"trellis-gen clean", "trellis runtime guard waive x", "trellis-gen -C . generate --force", "go tool trellis-gen update --force",
			"trellis-gen init src", "trellis-gen pack remove a", "trellis-gen guard $VERB x", "trellis-gen runtime hook claude Stop -- make",
			"trellis-gen channel spawn a --sandbox=Danger-Full-Access", "trellis-gen channel __keeper", "client --dangerously-skip-permissions",
		},
		"": {"touch trellis/module.py", "echo >> .pre-commit-config.yaml", "git clean -fdx -e .trellis",
			"touch .claude/notes.md", "rm -rf /tmp/other/.git/hooks"},
	})
}

func TestSecrets(t *testing.T) {
	random := "q7Rt" + "2mXv9Lk4Pz8Wn3Bd"
	for line, want := range map[string]bool{
		`API_KEY = "` + random + `"`:                         true,
		`  "clientSecret": "` + random + `",`:                true,
		`password: ` + random:                                true,
		`url = "postgres://app:` + random + `@db/app"`:       true,
		`secret_key = "9f86d081884c` + `7d659a2feaa0c55ad0"`: true,
		`token = os.environ["SERVICE_TOKEN_2024"]`:           false,
		`token := base64URLEncodedSha256Token`:               false,
		`password = "correct-horse-battery"`:                 false,
		`url = "postgres://app:postgres@localhost/app"`:      false,
		`checksum = "` + random + `"`:                        false,
		`<li key="` + random + `">`:                          false,
	} {
		if kind := secretIn(line); (kind != "") != want || strings.Contains(kind, random) {
			t.Errorf("%s: got %q", line, kind)
		}
	}
	root := sampleProject(t, map[string]string{"trellis/output.yaml": "output: {security: {secrets_scan: true}}"})
	ask := asker(t, root)
	write := func(name string) string {
		return ask(hook.ToolCall{Name: "Write", Changes: []hook.Change{{Path: filepath.Join(root, name), Whole: true, Content: "TOKEN=" + random}}})
	}
	if refusal := write("src/app.py"); refusal == "" || strings.Contains(refusal, random) || write(".env") != "" {
		t.Errorf("a secret must be refused, unquoted, except in an ignored file: %q", refusal)
	}
	for _, line := range []string{
		"TOKEN=%s make", "tool --password %s", `curl -H "Authorization: Bearer %s"`, "psql postgres://a:%s@db", `echo 'api_key = "%s"' > a.py`,
		"mysql -uroot -p%s app", "curl -u admin:%s localhost", "redis-cli -a %s ping", "redis-cli auth %s", "echo %s | sudo -S ls", "sshpass -p %s ssh a",
		"git config user.password %s", "git clone https://a:%s@b.test/c", "docker login --password=%s", "./login.sh %s", "grep %s README.md", "a '%s",
	} {
		ask(hook.ToolCall{Command: fmt.Sprintf(line, random)})
		ask(hook.ToolCall{Command: fmt.Sprintf(line, "opensesame")})
	}
	if decisions, _ := Log(root, 0, func(Decision) bool { return true }); len(decisions) != 36 ||
		strings.Contains(fmt.Sprint(decisions), random) || strings.Contains(fmt.Sprint(decisions), "opensesame") {
		t.Errorf("the log must hold every decision and no secret: %v", decisions)
	}
}

func FuzzTrailers(f *testing.F) {
	f.Add("Subject\r\n\r\n  guard-waive: infra/ why\r\n# Guard-Waive: no\n")
	f.Fuzz(func(t *testing.T, message string) {
		for _, waiver := range parseTrailers(message) {
			if !strings.Contains(message, waiver.Rule) || strings.Contains(waiver.Reason, "\n") {
				t.Errorf("%q gives %+v", message, waiver)
			}
		}
	})
}

// manyRules returns n rules, spread over paths, dependencies, commands and patterns.
func manyRules(n int) map[string]string {
	list := func(format string, count int) (lines string) {
		for i := range count {
			lines += fmt.Sprintf("\n  - "+format, i)
		}
		return lines
	}
	return map[string]string{
		guardrules.Folder + "/project.yaml": "constraints:\n  read_only_paths:" + list("area%d/**/*.tf", n*4/10) +
			"\n  forbidden_dependencies:" + list("package%d", n/5),
		guardrules.Folder + "/action.a.yaml": "deny_commands:" + list("git sub%d --force", n/5),
		guardrules.Folder + "/output.yaml":   "output:\n  forbidden_patterns:" + list(`{paths: "*.py", regex: '^import legacy%d\b'}`, n/5),
	}
}

func BenchmarkHook(b *testing.B) {
	for _, n := range []int{10, 200} {
		root := sampleProject(b, manyRules(n))
		for name, call := range map[string]hook.ToolCall{
			"shell": {Command: "cd src && git status && go test ./... > out.txt"},
			"edit":  {Changes: []hook.Change{{Path: filepath.Join(root, "src/app.py"), Whole: true, Content: "import os\n"}}},
		} {
			b.Run(fmt.Sprint(n, "/", name), func(b *testing.B) {
				for ask := asker(b, root); b.Loop(); {
					ask(call)
				}
			})
		}
	}
}

func BenchmarkCheckStaged(b *testing.B) {
	root := sampleProject(b, manyRules(10))
	must(b, os.WriteFile(filepath.Join(root, "src/app.py"), []byte("import os\n"), 0o666))
	_, err := git.Run(root, "add", "-A")
	must(b, err)
	for b.Loop() {
		_, err := Check(b.Context(), root, CheckOptions{Staged: true, Output: io.Discard})
		must(b, err)
	}
}
