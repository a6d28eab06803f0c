package packpin

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A GrantKind is a way in which a pack can run or grant something.
type GrantKind string

// The kinds of grant.
const (
	GuardCommand  GrantKind = "guardrail"
	PromptCommand GrantKind = "prompt"
)

// A Grant is one thing that a pack runs or grants. It is off until the user accepts it.
type Grant struct {
	Kind GrantKind `json:"kind"`
	// Text is all that the user agrees to, so a grant whose text changes is off again.
	Text string `json:"text"`
	// At is where the pack has it, as FILE:LINE.
	At string `json:"at"`
}

// Accepts reports whether the user has accepted a grant.
func (p Pack) Accepts(g Grant) bool {
	// Guardrails' commands are not rendered, so they change only with an update, which checks them.
	return p.Accepted && (g.Kind == GuardCommand || slices.Contains(p.Grants[g.Kind], g.Text))
}

// Accept records that the user has accepted these grants, and no others.
func (p *Pack) Accept(grants []Grant) {
	p.Accepted, p.Grants = true, map[GrantKind][]string{}
	for _, g := range grants {
		p.Grants[g.Kind] = text.AppendNew(p.Grants[g.Kind], g.Text)
	}
}
