//go:build conformance && linux

package conformance

import (
	"slices"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// checkConfirmed keeps the manual's table honest: a platform confirms exactly
// the features that its client was just seen to honour.
func checkConfirmed(t *testing.T, client *harness.Client, proved []string) {
	t.Helper()
	slices.Sort(proved)
	if claimed := confirmedBy(t, client.Name); !slices.Equal(claimed, proved) {
		t.Errorf("platforms/%s/platform.toml confirms %q, but the client showed %q", client.Name, claimed, proved)
	}
}

func confirmedBy(t *testing.T, name string) []string {
	t.Helper()
	platform, err := platforms.Open(nil).Get(name)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(slices.Values(platform.Confirmed))
}

func TestPlatformsWithoutAClientConfirmNothing(t *testing.T) {
	driven := append(harness.Clients(), harness.Qoder)
	for _, name := range platforms.Open(nil).Names() {
		if slices.ContainsFunc(driven, func(client *harness.Client) bool { return client.Name == name }) {
			continue
		}
		if claimed := confirmedBy(t, name); len(claimed) > 0 {
			t.Errorf("%s confirms %q, but no test runs its client", name, claimed)
		}
	}
}
