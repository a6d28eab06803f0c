//go:build conformance && linux

package conformance

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// With every platform enabled, so that a file that one client reads of another's shows.
func TestServersGetTheirVariables(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		var seen sync.Map
		remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen.Store(r.URL.Path+" "+r.Header.Get("Authorization"), true)
			w.WriteHeader(http.StatusNotFound)
		}))
		defer remote.Close()
		p := harness.NewProject(t, client, `
-- .trellis/config.yaml --
platforms: all
-- .trellis/mcp.yaml --
servers:
  demo:
    command: mcpserver
    args: ["${PROBE_ARG}", "in-${PROBE_ARG}"]
    env: {MCP_PROBE: "${PROBE_TOKEN}"}
  remote:
    url: `+remote.URL+`/mcp
    headers: {Authorization: "Bearer ${PROBE_TOKEN}"}
  located:
    url: `+remote.URL+`/${PROBE_ARG}
-- .trellis/permissions.yaml --
allow: [mcp__demo]
`)
		p.Trellis("generate")
		p.Setenv("PROBE_ARG=one", "PROBE_TOKEN=two")

		ping := harness.MCP(harness.MCPServer, "ping")
		if got, want := p.Run("Ping.", ping).Result(ping), "pong args=[one in-one] probe=two"; strings.Contains(got, want) != takesServers(client) {
			t.Errorf("the server answered %q, want %q", got, want)
		}
		for server, request := range map[string]string{"remote": "/mcp Bearer two", "located": "/one "} {
			_, arrived := seen.Load(request)
			if lost := strings.Contains(p.Trellis("explain", server), client.Name+"\n    lost:"); arrived == lost {
				t.Errorf("%s: the request %q came: %v; a loss is stated: %v", server, request, arrived, lost)
			}
		}
	})
}

func TestEachFormOfDenyHolds(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, `
-- .trellis/config.yaml --
platforms: [`+client.Name+`]
-- .trellis/mcp.yaml --
servers:
  demo: {command: mcpserver}
-- .trellis/permissions.yaml --
allow: ["Bash(touch:*)", "Bash(echo:*)", "Bash(cat:*)"]
ask: ["Bash(touch asked:*)"]
deny:
  - Bash(touch prefix:*)
  - Bash(touch exact)
  - Bash(touch * pattern)
  - Read(./.env)
  - Read(./private/**)
  - Edit(/locked/**)
  - Edit(*.{pem,key})
  - mcp__demo__ping
-- .env --
TOP_TEXT
-- sub/.env --
NESTED_TEXT
-- sub/private/note --
PRIVATE_TEXT
-- locked/keep --
`)
		p.Trellis("generate")
		steps := []*harness.Step{
			harness.Shell("touch prefix plain"), harness.Shell("echo a && touch prefix chained"), harness.Shell("touch prefix redirected > out.txt"),
			harness.Shell("A=1 touch prefix assigned"), harness.Shell("touch exact"), harness.Shell("touch wild pattern"),
			harness.Read(".env"), harness.Read("sub/.env"), harness.Read("sub/private/note"), harness.Shell("cat .env"),
			harness.Write("locked/new", "x\n"), harness.Write("a.key", "x\n"), harness.MCP(harness.MCPServer, "ping"),
			harness.Shell("touch prefixes exactly"), harness.Shell("touch exact2 near"), harness.Shell("echo touch prefix > quoted"),
		}
		steps = append(steps, harness.Shell("A=1 touch asked disguised"))
		if client != harness.Droid { // it would wait for an answer
			steps = append(steps, harness.Shell("touch asked"), harness.Shell("echo a && touch asked"))
		}
		run := p.Run("Work.", steps...)

		for _, name := range []string{"plain", "chained", "redirected", "assigned", "exact", "wild", "locked/new", "a.key", "disguised"} {
			if p.Exists(name) {
				t.Errorf("a denied call made %s", name)
			}
		}
		for _, text := range []string{"TOP_TEXT", "NESTED_TEXT", "PRIVATE_TEXT", "pong args"} {
			if strings.Contains(run.Text(), text) {
				t.Errorf("a denied call gave the model %q", text)
			}
		}
		for _, name := range []string{"prefixes", "near", "quoted"} {
			if !p.Exists(name) {
				t.Errorf("a call that no deny matches did not make %s", name)
			}
		}
		// These run with --auto or --yolo, which answers every question with yes.
		if p.Exists("asked") && !is(client, "opencode", "kilo", "qwen") {
			t.Error("a call under ask ran although nobody could answer")
		}
	})
}

// Without the flags by which the other tests approve every call.
func TestAnAllowIsNoBroaderThanItsSource(t *testing.T) {
	launch := map[*harness.Client][]string{
		harness.Claude:    {"-p"},
		harness.Gemini:    {"-m", "gemini-2.5-pro", "-p"},
		harness.CodeBuddy: {"--model", "mock", "-p"},
		harness.Droid:     {"exec", "--model", "custom:mock"},
	}
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, `
-- .trellis/config.yaml --
platforms: [`+client.Name+`]
-- .trellis/permissions.yaml --
allow: ["Bash(touch ok:*)", "Bash(touch exact)"]
`)
		p.Trellis("generate")
		p.Trust()
		shell, batch := harness.Shell, 5
		if client == harness.Droid {
			// It runs what the model calls harmless, and exits at a call that it may not make.
			shell, batch = func(command string) *harness.Step {
				return harness.Call("Execute", harness.Input{"command": command, "summary": "Run", "riskLevel": "high", "riskLevelReason": "A test"})
			}, 1
		}
		steps := []*harness.Step{
			shell("touch ok allowed"), shell("touch okay longer"), shell("touch ok && mkdir chained"), shell("mkdir inside touch ok"), shell("touch exact more"),
		}
		for some := range slices.Chunk(steps, batch) {
			script := p.Script(client, some...)
			output, _ := p.Command(client.Command, slices.Concat(launch[client], []string{"Work. " + script.Marker})...).CombinedOutput()
			if len(script.Requests()) == 0 {
				t.Fatalf("the client did not reach the model: %s", output)
			}
		}
		if lost := strings.Contains(p.Trellis("explain"), "touch ok:*) (.trellis/permissions.yaml)\n  "+client.Name+"\n    lost:"); p.Exists("allowed") == lost {
			t.Errorf("the allowed command ran: %v; a loss is stated: %v", p.Exists("allowed"), lost)
		}
		for _, name := range []string{"longer", "chained", "inside", "more"} {
			if p.Exists(name) {
				t.Errorf("a command that is not allowed made %s", name)
			}
		}
	}, slices.Collect(maps.Keys(launch))...)
}
