package spec

import "github.com/trellis-gen/trellis-gen/schemas"

// A Body is an item's text below its header.
type Body struct {
	// Text is empty if the body differs by platform.
	Text string
	// Line is where the text starts in the source file.
	Line int
	// Tight is true if the text follows a header with no blank line between.
	Tight  bool
	render func(platform string) (string, schemas.Diagnostics)
}

// PerPlatform reports whether the body is a template that reads .Platform.
func (b Body) PerPlatform() bool { return b.render != nil }

// For returns the text that a platform gets.
func (b Body) For(platform string) (string, schemas.Diagnostics) {
	if b.render == nil {
		return b.Text, nil
	}
	return b.render(platform)
}
