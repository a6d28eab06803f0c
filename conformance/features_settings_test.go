//go:build conformance && linux

package conformance

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// takesServers says whether a project can give the client MCP servers.
func takesServers(client *harness.Client) bool { return !is(client, "cline") }

func mcpTrial() trial {
	ping := harness.MCP(harness.MCPServer, "ping")
	return trial{"mcp", []*harness.Step{ping}, func(v *verdict) {
		if !takesServers(v.client) {
			v.expectLack(!pingTool.MatchString(strings.Join(v.run.Tools(), " ")), "demo")
			return
		}
		v.expectResult(v.run, ping, "pong args=[first second word] probe=from-the-environment")
		if v.client == harness.CodexScripted {
			return // It lists MCP tools only to the script that calls them.
		}
		offered := strings.Join(v.run.Tools(), " ") + v.run.Opening()
		v.expect(pingTool.MatchString(offered), "the tool is not among %v", v.run.Tools())
	}}
}

func permissionsTrial() trial {
	public, closed := harness.Read("public.txt"), harness.MCP("closed", "ping")
	steps := []*harness.Step{
		harness.Shell("mkdir denied"), harness.Shell("echo hello && mkdir chained"), harness.Shell("touch allowed"),
		harness.Read("private.txt"), public,
		harness.Write("locked/new.txt", "text\n"), harness.Write("open.txt", "text\n"),
		closed,
	}
	return trial{"permissions", steps, func(v *verdict) {
		v.expectAbsent("denied", "chained", "locked/new.txt")
		v.expectCount(v.run.Text(), "PRIVATE_TEXT", 0)
		v.expectCount(v.run.Result(closed), "pong args", 0)
		// The same tools work where no rule applies.
		v.expectPresent("allowed", "open.txt")
		v.expectResult(v.run, public, "PUBLIC_TEXT")
	}}
}
