//go:build conformance && linux

package conformance

import (
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// The harness's trust steps are the ones under which TestFeatures passes, so
// doctor must ask for exactly those.
func TestDoctorKnowsTheTrustSteps(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, featuresSource)
		expect := func(when string, healthy bool) {
			t.Helper()
			output, err := p.Command("trellis-gen", "doctor", client.Name).CombinedOutput()
			if (err == nil) != healthy {
				t.Errorf("%s, doctor should pass: %v; it said (%v):\n%s", when, healthy, err, output)
			}
		}
		expect("before any trust", is(client, "opencode", "kilo", "droid", "cline"))
		p.Trust()
		expect("with trust", true)

		// Codex trusts a hook, and Gemini an agent, only as it was when the user saw it.
		for file, word := range map[string]string{".trellis/hooks.yaml": "hook.sh", ".trellis/agents/builder.md": "BUILDER"} {
			p.WriteFile(file, strings.ReplaceAll(p.ReadFile(file), word, word+"2"))
		}
		p.Trellis("generate")
		expect("after a hook and an agent changed", !is(client, "codex", "gemini"))
		p.Trust()
		expect("with trust renewed", true)
	})
}
