package platforms

import "github.com/trellis-gen/trellis-gen/spec"

// OwnLoading is how a client loads a text that is meant for some paths, without our hook.
type OwnLoading string

// The values of OwnLoading.
const (
	NotLoaded OwnLoading = "none"   // no call makes the client load it
	AsRule    OwnLoading = "rule"   // it is one of the client's scoped rules
	AsNested  OwnLoading = "nested" // it is an instruction file in a sub-folder
)

// SendsScoped reports whether our hook sends such a text with the calls on which the client does
// not. It does so only where it is known which calls those are.
func (h *Hooks) SendsScoped(own OwnLoading) bool {
	return h.Entries.File != "" && h.GivesContext(spec.PostToolUse) && (own == NotLoaded || len(h.Loads[own]) > 0)
}

// OnceFor says for whom a client loads a text only once while it runs.
type OnceFor string

// The values of OnceFor.
const (
	EachAgent OnceFor = "agent"        // the main conversation, and each sub-agent
	AllAgents OnceFor = "conversation" // whichever of them touches a file first
)
