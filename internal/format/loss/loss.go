// Package loss describes the ways in which a client gets something other than
// the source says.
package loss

// A Loss is a way in which a platform gets something other than the source.
type Loss struct {
	Class Class `json:"class"`
	// Kind is an item's kind, or "mcp", "permission" or "hook".
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Source   string `json:"source"`
	Platform string `json:"platform"`
	Detail   string `json:"detail"`
}

// Class says how much a Loss matters.
type Class string

// The classes. All but Changed are errors under --strict.
const (
	Widened Class = "widened" // more power or reach than the source gives
	Lost    Class = "lost"    // the client cannot express it
	Overlap Class = "overlap" // the client finds it more than once
	Changed Class = "changed" // the same meaning in another form
)
