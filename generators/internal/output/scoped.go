package output

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A ScopedText is an output that our hook sends when a call first touches a matching file.
type ScopedText struct {
	Item  *spec.Item
	File  string
	Globs []string // from the project root
	// Own is how the clients load it by themselves on some calls.
	Own platforms.OwnLoading
	// Folder is set if they also load it when they start in or below that folder.
	Folder    string
	Platforms []string
}

// SendsScoped reports whether our hook has any scoped text for a platform.
func (o *Output) SendsScoped(platform string) bool {
	return slices.ContainsFunc(o.Scoped, func(text ScopedText) bool { return slices.Contains(text.Platforms, platform) })
}
