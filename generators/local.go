package generators

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/localhook"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// keepLocalEntries brings our entries in the personal settings files in line with a plan that was applied.
func keepLocalEntries(root string, catalog *platforms.Catalog, enabled []*platforms.Platform, applied *Plan) error {
	// A platform that has left shows in the policy, which names them all, or else by its files that go.
	if enabled == nil || slices.ContainsFunc(applied.Changes, func(c Change) bool {
		return c.Action == Remove || c.Path == trellisdir.Policy && c.Action != Create
	}) {
		enabled = nil
		for _, name := range catalog.Names() {
			if p, err := catalog.Get(name); err == nil { // a broken platform was never enabled
				enabled = append(enabled, p)
			}
		}
	}
	return localhook.Keep(root, enabled...)
}
