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
	Hook          GrantKind = "hook"
	Server        GrantKind = "server"
	Allow         GrantKind = "allow"
)

// IsCommand reports whether the kind is a shell command of a guardrail or a prompt. Those go
// on and off together, with Pack.Accepted; a grant of another kind stands by itself.
func (k GrantKind) IsCommand() bool { return k == GuardCommand || k == PromptCommand }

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
	if !g.Kind.IsCommand() {
		return slices.Contains(p.Grants[g.Kind], g.Text)
	}
	// Guardrails' commands are not rendered, so they change only with an update, which checks them.
	return p.Accepted && (g.Kind == GuardCommand || slices.Contains(p.Grants[g.Kind], g.Text))
}

// Renew keeps the acceptance of those grants that an update left as they were, and forgets
// all others. The commands stay accepted only if keepCommands is set.
func (p *Pack) Renew(grants []Grant, keepCommands bool) {
	p.Accepted = p.Accepted && keepCommands
	kept := slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return !p.Accepts(g) })
	accepted := p.Accepted
	p.Accept(kept)
	p.Accepted = accepted
}

// Accept records that the user has accepted these grants, and no others.
func (p *Pack) Accept(grants []Grant) {
	p.Accepted, p.Grants = true, map[GrantKind][]string{}
	for _, g := range grants {
		p.Grants[g.Kind] = text.AppendNew(p.Grants[g.Kind], g.Text)
	}
}
