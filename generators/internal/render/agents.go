package render

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

func (r *renderer) agents() {
	placer := r.newPlacer(r.targetSites(
		func(p *platforms.Platform) *platforms.Target {
			if p.Dispatch(r.project.Config) == spec.Inline {
				return &p.Inline
			}
			return &p.Agent
		},
		func(p *platforms.Platform) []string { return p.Agent.AlsoReads },
		false))
	for _, agent := range r.project.Agents {
		placing := placer.place(r.audience(&agent.Item))
		r.remark(&agent.Item, placing)
		for i, s := range placing.sites {
			r.agent(agent, s, placing.served[i])
		}
	}
}

func (r *renderer) agent(agent *spec.Agent, s *site, served []string) {
	p := s.owner
	inline := s.target == &p.Inline
	name := p.AgentName(agent.Name)
	if inline {
		name = agent.Name + prompt.StandInSuffix
	}
	d := r.newDraft(&agent.Item, s, served, name)
	d.model = d.nativeModel(agent.Model)
	d.timeout = agent.Timeout
	d.limit = r.limitFor(agent, p, s.target)
	if d.body == "" {
		d.body = agent.Description + "\n" // some clients drop an agent with no prompt
	}
	var preface []string
	if inline {
		d.note(loss.Changed, "the main conversation follows it, as the %s %s", s.target.As, d.name)
		preface = append(preface, "There is no sub-agent here: take the role below yourself, for this one job.")
	} else if name != agent.Name {
		d.note(loss.Lost, "it is called %s, since the client forbids the name", name)
	}
	if statement := r.settleLimit(agent, d, inline); statement != "" {
		preface = append(preface, statement)
	}
	if agent.Context != "" { // a hook may deliver it too, but only once it is trusted
		preface = append(preface, prompt.ContextPrelude(agent, r.project.Config.Runtime.Command))
	}
	if preface != nil {
		d.body = prompt.WithPreface(preface, d.body)
	}
	d.body = r.escape(&agent.Item, fileKind(spec.KindAgent, s.target), s.readers, d.body)
	r.output.AlwaysOn[p.Name].Descriptions += len(agent.Description)
	d.write()
}

// fileKind is what the client takes a target's files for.
func fileKind(kind spec.Kind, target *platforms.Target) spec.Kind {
	if target.As != "" {
		return target.As
	}
	return kind
}

// settleLimit reports what the client's mechanism drops, and hands what it
// lets through to our hook. If nothing can enforce the limit, it returns the
// sentence that states it in the prompt.
func (r *renderer) settleLimit(agent *spec.Agent, d *draft, inline bool) string {
	p := d.site.owner
	if d.limit.dropped != nil {
		d.note(loss.Lost, "the client cannot grant %s", strings.Join(d.limit.dropped, ", "))
	}
	if len(d.limit.gained) == 0 {
		return ""
	}
	gained := strings.ReplaceAll(strings.Join(d.limit.gained, ", "), spec.AnyMCP, "other MCP tools")
	if p.Hooks.NamesAgent && !inline && p.HookGap() == nil {
		r.limitedByHook[p.Name] = append(r.limitedByHook[p.Name], agent)
		d.note(loss.Changed, "our hook denies it %s, which the client would allow", gained)
		return ""
	}
	d.note(loss.Widened, "can also use %s; only its prompt says not to", gained)
	return prompt.StateLimit(agent.Tools)
}
