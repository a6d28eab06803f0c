package limits

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Translator is For with a memory, since most of a project's agents have one of a few limits.
type Translator struct {
	project *spec.Project
	recent  map[*platforms.Target][]*Limit
}

// NewTranslator returns a translator for the agents of a project.
func NewTranslator(project *spec.Project) *Translator {
	return &Translator{project, map[*platforms.Target][]*Limit{}}
}

// For translates an agent's limit for one of p's targets. Agents may share the result.
func (t *Translator) For(agent *spec.Agent, p *platforms.Platform, target *platforms.Target) *Limit {
	const remembered = 16
	recent, wanted := t.recent[target], agent.Tools
	for _, l := range recent {
		if l.platform == p && l.Source.Listed == wanted.Listed &&
			slices.Equal(l.Source.Allow, wanted.Allow) && slices.Equal(l.Source.Deny, wanted.Deny) {
			return l
		}
	}
	l := For(t.project, agent, p, target)
	t.recent[target] = append(recent[max(0, len(recent)+1-remembered):], l)
	return l
}
