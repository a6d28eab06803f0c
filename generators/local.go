package generators

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/localhook"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// keepLocalEntries brings the personal copies of our enforcing entry in line with a plan that was applied.
func keepLocalEntries(root string, catalog *platforms.Catalog, enabled []*platforms.Platform, applied *Plan) error {
	// The policy names every enabled platform, so only a change to it can mean that one has left.
	if slices.ContainsFunc(applied.Changes, func(c Change) bool { return c.Path == trellisdir.Policy && c.Action != Create }) {
		enabled = nil
		for _, name := range catalog.Names() {
			if p, err := catalog.Get(name); err == nil { // a broken platform was never enabled
				enabled = append(enabled, p)
			}
		}
	}
	return localhook.Keep(root, enabled...)
}
