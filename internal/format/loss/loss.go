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
	// Fix is what the user can do, if Detail does not say.
	Fix string `json:"fix,omitempty"`
	// Cause is equal for losses that differ only in their names and values.
	Cause string `json:"-"`
	// Accepted is true if the config's `accept` lists it.
	Accepted bool `json:"accepted,omitempty"`
}

// Repeats reports whether other is the same loss. Fix and Cause follow from Detail.
func (l Loss) Repeats(other Loss) bool {
	other.Fix, other.Cause = l.Fix, l.Cause
	return l == other
}

// Sentence says what is lost, and what to do about it.
func (l Loss) Sentence() string {
	subject := l.Kind + " " + l.Name
	switch l.Kind {
	case "mcp":
		subject = "MCP server " + l.Name
	case l.Name:
		subject = "the " + l.Kind
	}
	if l.Fix == "" {
		return "for " + subject + ", " + l.Detail
	}
	return "for " + subject + ", " + l.Detail + "; " + l.Fix
}

// Class says how much a Loss matters.
type Class string

// The classes. Widened and Lost are errors under --strict.
const (
	Widened Class = "widened" // more power or reach than the source gives
	Lost    Class = "lost"    // the client cannot express it
	Overlap Class = "overlap" // the client finds it more than once
	Changed Class = "changed" // the same meaning in another form
)
