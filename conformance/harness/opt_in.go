//go:build conformance && linux

package harness

import (
	"regexp"
	"slices"

	"github.com/trellis-gen/trellis-gen/platforms"
)

var allPlatforms = regexp.MustCompile(`(?m)^platforms: \[?all\]?$`)

// withOptIn makes a test's `all` take in its client, where that is an opt-in
// platform: in the project's config, and in the arguments that it returns.
func (p *Project) withOptIn(args []string) []string {
	const config, all = ".trellis/config.yaml", "all"
	name := p.client.Name
	if slices.Contains(platforms.Open(nil).Enabled([]string{all}), name) {
		return args
	}
	if p.Exists(config) {
		p.WriteFile(config, allPlatforms.ReplaceAllString(p.ReadFile(config), "platforms: [all, "+name+"]"))
	}
	if i := slices.Index(args, "--platforms"); i >= 0 && args[i+1] == all {
		return slices.Concat(args[:i+1], []string{all + "," + name}, args[i+2:])
	}
	return args
}
