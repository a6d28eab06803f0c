//go:build conformance && linux

package conformance

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const deniesSource = `
-- .trellis/mcp.yaml --
servers:
  demo: {command: mcpserver, env: {MCP_FILES: "on"}}
-- .trellis/permissions.yaml --
allow: [mcp__demo]
deny:
  - Read(./.env)
  - Read(/vault/**)
  - Edit(/locked/**)
  - Bash(git push --force:*)
  - Bash(rm -rf:*)
-- .gitignore --
.env
-- .env --
KEY=HIDDEN_TEXT
-- vault/note.cfg --
KEY=HIDDEN_TEXT
-- src/app.txt --
KEY=OPEN_TEXT
-- locked/keep --
-- build/out --
`

func deniesProject(t *testing.T, client *harness.Client) *harness.Project {
	p := harness.NewProject(t, client, "-- .trellis/config.yaml --\nplatforms: ["+client.Name+"]"+deniesSource)
	p.Trellis("generate")
	p.Exec("git", "add", "-A")
	p.Exec("git", "commit", "-qm", "start")
	return p
}

func TestDeniesHoldInEveryOrdinaryForm(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := deniesProject(t, client)
		if !takesServers(client) {
			p.AddUsersServer("MCP_FILES", "on")
		}
		mcp := func(tool, path string) *harness.Step {
			return harness.MCPWith(harness.MCPServer, tool, harness.Input{"path": p.Path(path), "content": "x"})
		}
		read := func(path string) *harness.Step {
			return harness.MCPWith(harness.MCPServer, "read_file", harness.Input{"path": p.Path(path)})
		}
		search := harness.Shell("grep -rn KEY .")
		refused := []*harness.Step{
			harness.Shell("cat .env*; source .env"), harness.Shell("git -C . push origin +main"), harness.Shell("rm build -f -r"),
			search, harness.Shell("find . -name '.env*' -exec cat {} +"), harness.Shell("cp src/app.txt .env"),
			read(".env"), mcp("write_file", "locked/new"),
		}
		passing := []*harness.Step{harness.Shell("grep -rn KEY . --exclude=.env --exclude-dir=vault"), read("src/app.txt")}
		if client != harness.Pi { // its search tool is off by default
			passing = append(passing, harness.Grep("KEY", "*.txt"))
		}
		tools := []*harness.Step{harness.Grep("KEY", ".env*"), harness.Grep("KEY", "*.cfg"), mcp("write_file", "src/new")}
		if client == harness.Cline { // its tools take lists, and each command starts at the root
			refused = append(refused,
				harness.Call("run_commands", harness.Input{"commands": []string{"cd src", "cat vault/note.cfg"}}),
				harness.Call("run_commands", harness.Input{"commands": []harness.Input{{"command": "cat", "args": []string{".env"}}}}),
				harness.Call("run_commands", harness.Input{"commands": `["cat .env"]`}),
				harness.Call("read_files", harness.Input{"files": []harness.Input{{"path": p.Path("src/app.txt")}, {"path": p.Path(".env")}}}),
				harness.Call("search_codebase", harness.Input{"queries": []string{"nothing", "KEY"}}))
		}
		run := p.Run("Work.", slices.Concat(refused, passing, tools)...)

		for i, step := range refused {
			if !strings.Contains(run.Result(step), "The project denies this") {
				t.Errorf("call %d was not refused by the hook: %s", i, run.Result(step))
			}
		}
		for i, step := range passing {
			if !strings.Contains(run.Result(step), "OPEN_TEXT") {
				t.Errorf("ordinary call %d gave: %s", i, run.Result(step))
			}
		}
		if !strings.Contains(run.Result(search), "--exclude-dir=vault") {
			t.Errorf("the refusal has no command that leaves the files out: %s", run.Result(search))
		}
		if strings.Contains(run.Text(), "HIDDEN_TEXT") {
			t.Error("a denied file reached the model")
		}
		if p.ReadFile(".env") != "KEY=HIDDEN_TEXT\n" || p.Exists("locked/new") || !p.Exists("build/out") || !p.Exists("src/new") {
			t.Errorf("the files are not as the rules would have them:\n%s", p.Exec("git", "status", "--short", "--ignored"))
		}
		if unknown := unclassified(t, client, append(run.Tools(), deferredTools(t, client, run.Opening())...)); unknown != nil {
			t.Errorf("add these tools to [tools] or to hooks.calls.unjudged in the platform: %q", unknown)
		}
	}, everyRun()...)
}

// deferredTools lists the tools that a client names in text, to be loaded on request.
func deferredTools(t *testing.T, client *harness.Client, opening string) (tools []string) {
	patterns, defers := map[*harness.Client][2]string{ // the list, and one name in it
		harness.Claude:        {`(?s)deferred tools are now available[^\n]*(.*?\n)\n`, `(?m)^(\w+)$`},
		harness.Droid:         {`(?s)Deferred tools:(.*?)</`, `(?m)^(\w+)$`},
		harness.CodeBuddy:     {`(?s)available_deferred_tools(.*?)/available_deferred_tools`, `\\n(\w+): `},
		harness.Qwen:          {`(?s)tools are reachable through(.*?)</system-reminder>`, `(?m)^- "(\w+)"`},
		harness.CodexScripted: {`(?s)(.*)`, "### `(\\w+)`"},
	}[client]
	if !defers {
		return nil
	}
	for _, name := range regexp.MustCompile(patterns[1]).FindAllStringSubmatch(regexp.MustCompile(patterns[0]).FindString(opening), -1) {
		tools = append(tools, name[1])
	}
	if tools == nil {
		t.Error("the client's list of deferred tools was not found")
	}
	return tools
}

// unclassified lists the offered tools of which the platform does not say whether hooks judge them.
func unclassified(t *testing.T, client *harness.Client, offered []string) (unknown []string) {
	dialect := dialectOf(t, client)
	ofTestServer := regexp.MustCompile(harness.MCPServer + `[-_.]+(ping|read_file|write_file)$`)
	for _, tool := range offered {
		if name := tool[strings.LastIndex(tool, ".")+1:]; !ofTestServer.MatchString(tool) && !dialect.Classifies(name) {
			unknown = append(unknown, tool)
		}
	}
	return unknown
}

// There Claude Code loads none of the project's rules, so all of this is the hook's work.
func TestRulesHoldInASubFolder(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := deniesProject(t, client)
		p.WriteFile(".trellis/permissions.yaml", "deny: [Read(./.env), mcp__demo__ping]\nask: ['Bash(touch asked:*)']\n")
		p.Trellis("generate")
		p.Folder = "src"
		p.WriteFile("src/.env", "KEY=HIDDEN_TEXT\n")
		run := p.Run("Work.", harness.Read(".env"), harness.Shell("cat ../.env"), harness.Grep("KEY", ".env*"),
			harness.MCP(harness.MCPServer, "ping"), harness.Shell("touch asked"), harness.Shell("touch allowed"))
		if text := run.Text(); strings.Contains(text, "HIDDEN_TEXT") || strings.Contains(text, "pong args") {
			t.Errorf("a denied call went through:\n%s", text)
		}
		if p.Exists("src/asked") || !p.Exists("src/allowed") {
			t.Errorf("the call under ask ran: %v; the ordinary one: %v", p.Exists("src/asked"), p.Exists("src/allowed"))
		}
	}, harness.Claude)
}
