package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/policy"
)

func tool(name string, input ...string) string {
	values := object{}
	for i := 0; i < len(input); i += 2 {
		values[input[i]] = input[i+1]
	}
	return encode(object{"tool_name": name, "tool_input": values})
}

func TestPermissionRules(t *testing.T) {
	compiled := policy.Policy{Servers: []string{"payroll", "wiki"}, Platforms: map[string]policy.PlatformPolicy{"copilot": {Rules: policy.Rules{
		Deny: []string{
			"Bash(git push --force:*)", "Bash(rm -rf *)", "Read(./.env)", "Edit(/infra/**)",
			"WebFetch(domain:example.org)", "mcp__payroll", "Agent(deployer)",
		},
		Ask: []string{"Bash(git push:*)"},
	}}}}
	root := project(t, compiled, ".env", "", "sub/x", "")
	cases := map[string][]string{
		"deny": {
			bash("git -C . push origin -f"), bash("rm -fr build"), bash("git -c alias.p=push p --force"),
			bash("git push --force origin"), bash("make && rm -rf build"), bash("/bin/rm -rf build"), bash(`sh -c 'env A=1 rm "-rf" build'`),
			bash("echo $(rm -rf build)"), bash("cat .env"), bash("cd sub && head ../.env"), bash("wc < .env"), bash("cat .e*"), bash("cp .env x"),
			bash("mv .env x"), bash("source .env"), bash("echo x > infra/main.tf"), bash("if then"),
			tool("Read", "path", ".env"), tool("Grep", "path", "sub/../.env"), tool("Write", "path", "infra/a", "file_text", ""),
			tool("apply_patch", "input", "*** Begin Patch\n*** Add File: ok\n*** Delete File: infra/a"),
			tool("web_fetch", "url", "https://example.org/a"), tool("payroll-list"), tool("task", "agent_type", "deployer"),
		},
		"ask": {bash("git push origin")},
		"": {
			bash("git status"), bash("echo rm -rf build"), bash("git commit -m 'git push --force'"), bash("rm x"), bash("cat infra/main.tf"),
			bash("echo .env >> .gitignore"), bash("cat .env.example"), tool("Read", "path", "infra/a"), tool("wiki-search"),
			tool("web_fetch", "url", "https://example.com/example.org"), tool("task", "agent_type", "reviewer"),
		},
	}
	if os.Symlink(".env", filepath.Join(root, "link")) == nil {
		cases["deny"] = append(cases["deny"], tool("Read", "path", "link"))
	}
	for want, payloads := range cases {
		for _, payload := range payloads {
			out := send(t, root, "copilot", PreToolUse, payload, Permissions())
			if got, _ := decodeObject(out.Stdout)["permissionDecision"].(string); got != want {
				t.Errorf("%s: got %q, want %q", payload, got, want)
			}
		}
	}
	if refuses(send(t, root, "claude", PreToolUse, bash("rm -rf build"), Permissions())) {
		t.Error("the hook judged a rule of another platform's policy")
	}
}

func TestHookCatchesWhatAClientsAskWouldMiss(t *testing.T) {
	asks := policy.PlatformPolicy{Rules: policy.Rules{Ask: []string{"Bash(git push:*)", "Read(./.env)"}}}
	root := project(t, policy.Policy{Platforms: map[string]policy.PlatformPolicy{"qoder": asks, "codebuddy": asks, "codex": asks}})
	plain := []string{bash("git push"), bash(`git push origin "my branch"`), bash("A=1 git status"), tool("Read", "file_path", ".env")}
	missed := []string{
		bash("git --no-pager push"),
		bash("A=1 git push"), bash("env git push"), bash("/usr/bin/git push"), bash("git 'push'"), bash("git push > log"), bash("git push $REMOTE"),
		bash("sh -c 'git push'"), bash("echo $(git push)"), bash("make && git push"), bash("cat .env"), tool("Grep", "path", ".env"),
	}
	for _, payload := range plain {
		if out := send(t, root, "qoder", PreToolUse, payload, Permissions()); out != (Output{}) {
			t.Errorf("%s was not left to the client: %+v", payload, out)
		}
	}
	for _, payload := range missed {
		if out := send(t, root, "qoder", PreToolUse, payload, Permissions()); !refuses(out) || !strings.Contains(out.Stderr, "so that Qoder asks") {
			t.Errorf("%s got past the ask: %+v", payload, out)
		}
		if out := send(t, root, "codebuddy", PreToolUse, payload, Permissions()); !strings.Contains(out.Stdout, `"ask"`) {
			t.Errorf("%s was not asked about: %+v", payload, out)
		}
	}
	if out := send(t, root, "codex", PreToolUse, bash("make && git push"), Permissions()); refuses(out) {
		t.Errorf("a client that splits lines was refused one: %+v", out)
	}
}

func TestDenyHoldsForEachAgentOfOneLaunch(t *testing.T) {
	root := project(t, denying("antigravity", "Agent(deployer)"))
	launch := `{"toolCall":{"name":"invoke_subagent","args":{"Subagents":[{"TypeName":"reader"},{"TypeName":"deployer"}]}}}`
	if out := send(t, root, "antigravity", PreToolUse, launch, Permissions()); !refuses(out) {
		t.Errorf("the second agent was launched: %+v", out)
	}
}

func TestDenyMatchesAToolWhoseServerIsNotNamed(t *testing.T) {
	root := project(t, denying("cursor", "mcp__db__drop_*"))
	for name, want := range map[string]bool{"MCP:drop_table": true, "MCP:query": false} {
		if out := send(t, root, "cursor", PreToolUse, tool(name), Permissions()); refuses(out) != want {
			t.Errorf("%s: got %+v", name, out)
		}
	}
}

func TestAgentsOfOneNameKeepTheirOwnLimits(t *testing.T) {
	root := project(t, policy.Policy{
		Platforms: map[string]policy.PlatformPolicy{"codex": {Limits: true}},
		Agents: []policy.AgentPolicy{
			{Name: "review", Platforms: []string{"claude"}, Context: "check.jsonl"},
			{Name: "review", Platforms: []string{"codex"}, Tools: []string{"Read"}, LimitedOn: []string{"codex"}},
		},
	})
	payload := strings.Replace(bash("touch a"), "{", `{"agent_id":"1","agent_type":"review",`, 1)
	if out := send(t, root, "codex", PreToolUse, payload, AgentLimits(nil)); !refuses(out) {
		t.Errorf("the other platform's agent stood in: %+v", out)
	}
}

func TestAgentLimits(t *testing.T) {
	compiled := policy.Policy{Platforms: map[string]policy.PlatformPolicy{"codex": {Limits: true}, "claude": {Limits: true}}}
	for name, agent := range map[string]policy.AgentPolicy{
		"reader":   {Tools: []string{"Read", "Grep", "mcp__wiki"}},
		"thinker":  {Tools: []string{}},
		"editor":   {Tools: []string{"Edit", "Bash"}},
		"reviewer": {Tools: []string{"Read", "Bash(git diff:*)", "Bash(go test:*)", "Write(/notes/**)"}},
		"keyless":  {DisallowedTools: []string{"Write(*.{pem,key})", "Bash(rm -rf:*)"}},
		"careful":  {DisallowedTools: []string{"Write", "Bash(git push:*)"}},
	} {
		agent.Name, agent.LimitedOn = name, []string{"codex", "claude"}
		compiled.Agents = append(compiled.Agents, agent)
	}
	root := project(t, compiled)
	const add, update = "*** Begin Patch\n*** Add File: a\n+x\n", "*** Begin Patch\n*** Update File: a\n+x\n"
	for _, c := range []struct {
		platform, agent  string
		allowed, refused []string
	}{
		{"codex", "reader",
			[]string{bash("cat a | grep x"), bash("cd src && rg x; git log -1"), bash("sed -n 1,9p a"), tool("update_plan"), tool("mcp__wiki__search")},
			[]string{bash("touch a"), bash("cat a > b"), bash("sed -i s/a/b/ a"), bash("find . -delete"), bash("ls $(rm a)"),
				bash("python3 x.py"), bash("if then; rm a"),
				bash("apply_patch <<E\n" + add + "E"), tool("apply_patch", "command", update), tool("mcp__payroll__list"), tool("spawn_agent")}},
		{"codex", "thinker", nil, []string{bash("cat a"), tool("view_image", "path", "a")}},
		{"codex", "editor",
			[]string{bash("make"), tool("apply_patch", "command", update)},
			[]string{tool("apply_patch", "command", update+add), bash("apply_patch <<E\n" + add + "E")}},
		{"claude", "reviewer",
			[]string{bash("git diff HEAD | head"), bash("go test ./..."), tool("Write", "file_path", "notes/a", "content", "")},
			[]string{bash("git commit"), bash("git diff; rm a"), bash("git diff > a"), bash("go test ./... > main.go"),
				bash("go -C . test"), tool("Write", "file_path", "a", "content", "")}},
		{"claude", "careful",
			[]string{bash("git commit"), tool("Edit", "file_path", "a"), tool("mcp__wiki__search")},
			[]string{bash("make && git push"), tool("Write", "file_path", "a", "content", "")}},
		{"claude", "keyless",
			[]string{bash("rm a"), tool("Write", "file_path", "a.pub", "content", "")},
			[]string{bash("rm -f -r a"), bash("echo x > a.pem"), tool("Write", "file_path", "sub/a.key", "content", "")}},
		{"codex", "unlimited", []string{bash("touch a")}, nil},
	} {
		refusedTo := func(agentID, payload string) bool {
			payload = strings.Replace(payload, "{", `{"agent_id":"`+agentID+`","agent_type":"`+c.agent+`",`, 1)
			return refuses(send(t, root, c.platform, PreToolUse, payload, AgentLimits(nil)))
		}
		for _, payload := range c.allowed {
			if refusedTo("1", payload) {
				t.Errorf("%s was refused %s", c.agent, payload)
			}
		}
		for _, payload := range c.refused {
			if !refusedTo("1", payload) {
				t.Errorf("%s was allowed %s", c.agent, payload)
			}
			if refusedTo("", payload) {
				t.Errorf("the main conversation was refused %s", payload)
			}
		}
	}
}

func TestUsersAnswersAreReadAsClaudeDoes(t *testing.T) {
	specific := func(fields string) Output { return Output{Stdout: `{"hookSpecificOutput":{` + fields + `}}`} }
	for _, c := range []struct {
		event Name
		out   Output
		want  Reply
	}{
		{PreToolUse, Output{Exit: 2, Stderr: "no\n", Stdout: "ignored"}, Reply{Deny: "no"}},
		{PreToolUse, Output{Exit: 2}, Reply{Deny: "The hook `x` refused this."}},
		{PreToolUse, specific(`"permissionDecision":"deny","permissionDecisionReason":"no"`), Reply{Deny: "no"}},
		{PreToolUse, specific(`"permissionDecision":"ask","permissionDecisionReason":"sure?"`), Reply{Ask: "sure?"}},
		{PreToolUse, specific(`"permissionDecision":"allow"`), Reply{}},
		{PreToolUse, Output{Stdout: `{"continue":false,"stopReason":"halt"}`}, Reply{Deny: "halt"}},
		{PostToolUse, Output{Stdout: "formatted 3 files"}, Reply{}},
		{PostToolUse, specific(`"additionalContext":"hint"`), Reply{Context: "hint"}},
		{SessionStart, Output{Stdout: "\ufeffplain\r\n"}, Reply{Context: "plain"}},
		{SessionStart, Output{Stdout: "{\"a\":1}\n{\"a\":2}"}, Reply{Context: "{\"a\":1}\n{\"a\":2}"}},
		{SessionStart, Output{Exit: 2, Stderr: "no"}, Reply{}},
		{Stop, Output{Stdout: `{"decision":"block","reason":"go on"}`}, Reply{Deny: "go on"}},
		{Stop, Output{Stdout: `{"decision":"block","reason":"go on","continue":false}`}, Reply{}},
	} {
		if got := readAnswer(c.event, "x", c.out); encode(got) != encode(c.want) {
			t.Errorf("%s %+v: got %+v, want %+v", c.event, c.out, got, c.want)
		}
	}
}
