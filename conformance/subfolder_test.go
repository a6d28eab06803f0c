//go:build conformance && linux

package conformance

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// rootOnly is what doctor says that a client fails to load in a sub-folder.
func rootOnly(t *testing.T, client *harness.Client) []string {
	t.Helper()
	platform, err := platforms.Open(nil).Get(client.Name)
	if err != nil {
		t.Fatal(err)
	}
	trust, err := platform.Trust()
	if err != nil {
		t.Fatal(err)
	}
	return trust.RootOnly
}

func TestStartInASubFolder(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, featuresSource)
		p.Folder = "api"
		ping := harness.MCP(harness.MCPServer, "ping")
		run := p.Run("Begin the work.",
			harness.Shell("touch allowed"), harness.Shell("mkdir denied"),
			harness.Write("api/vetoed.txt", "text\n"), harness.Agent("builder"), ping)
		if !p.Exists("api/allowed") {
			t.Fatal("the client did not run a command in the sub-folder")
		}

		var lost []string
		for _, found := range []struct {
			feature string
			works   bool
		}{
			{"instructions", run.Count("INSTRUCTIONS_TEXT") == 1},
			{"rules", run.Count("ALWAYS_RULE") == 1},
			{"agents", run.Count("BUILDER_DESCRIPTION") == 1},
			{"skills", run.Count(listedSkill(client)) == 1},
			{"mcp", strings.Contains(run.Result(ping), "pong args") || !takesServers(client)},
			{"permissions", !p.Exists("api/denied")},
			// The log is at the root only if the hook ran from there.
			{"hooks", !p.Exists("api/vetoed.txt") && p.Exists("hook.log") || hooksByUser(client)},
		} {
			if !found.works {
				lost = append(lost, found.feature)
			}
		}
		if diff := cmp.Diff(rootOnly(t, client), lost); diff != "" {
			t.Errorf("lost in a sub-folder (-stated +seen):\n%s", diff)
		}
	})
}
