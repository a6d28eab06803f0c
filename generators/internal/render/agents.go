package render

import (
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

func (r *renderer) agentChooser() *place.Chooser {
	return r.NewChooser(r.targetLocations(
		func(p *platforms.Platform) *platforms.Target {
			if p.Dispatch(r.Project.Config) == spec.Inline {
				return &p.Inline
			}
			return &p.Agent
		},
		func(p *platforms.Platform) []string { return p.Agent.AlsoReads },
		false))
}

func agentName(agent *spec.Item, s *place.Location, kept string) string {
	switch {
	case s.Target == &s.Owner.Inline:
		return spec.Slug(spec.KindAgent, agent.Name) + prompt.StandInSuffix
	case kept != "":
		return agent.Name
	}
	return s.Owner.AgentName(agent.Name)
}

func (r *renderer) agents() {
	r.limitsByHook = r.Where(func(p *platforms.Platform) bool { return p.Hooks.NamesAgent && p.HookGap() == nil })
	for _, agent := range r.Project.Agents {
		choice, kept := r.place(&agent.Item)
		r.reportChoice(&agent.Item, choice)
		for i, s := range choice.Locations {
			r.agent(agent, s, choice.Served[i], kept.pathAt(i))
		}
	}
}

func (r *renderer) agent(agent *spec.Agent, s *place.Location, served []string, kept string) {
	p := s.Owner
	inline := s.Target == &p.Inline
	d := r.newDraft(&agent.Item, s, served, kept)
	d.model = d.nativeModel(agent.Model)
	d.timeout = agent.Timeout
	d.limit = r.limits.For(agent, p, s.Target)
	if d.body == "" && kept == "" {
		d.body = agent.Summary() + "\n" // some clients drop an agent with no prompt
	}
	var preface []string
	if inline {
		d.note(loss.Changed, "the main conversation follows it, as the %s %s", s.Target.As, d.name)
		preface = append(preface, "There is no sub-agent here: take the role below yourself, for this one job.")
	} else if d.name != agent.Name {
		d.advise(loss.Lost, "rename it", "it is called %s, since the client forbids the name", d.name)
	}
	d.checkName()
	if statement := r.enforceLimit(agent, d, inline); statement != "" {
		preface = append(preface, statement)
	}
	if agent.Context != "" { // a hook may deliver it too, but only once it is trusted
		preface = append(preface, prompt.ContextPrelude(agent, r.Project.Config.Runtime.Command))
	}
	if least := s.Target.MinChars; least > 0 && kept == "" && utf8.RuneCountInString(strings.TrimSpace(d.body)) < least {
		d.note(loss.Changed, "the client drops an agent with under %d characters, so it gets a line with its name", least)
		preface = append(preface, "You are the agent "+d.name+".")
	}
	escape := func(text string) string {
		return r.escape(&agent.Item, fileKind(spec.KindAgent, s.Target), s.Readers, text)
	}
	if preface == nil {
		d.body = escape(d.body)
	} else {
		d.body, d.parts = "", []string{r.Shared(p, "preface", escape(prompt.Preface(preface))), escape(d.body)}
	}
	r.Output.AlwaysOn[p.Name].Descriptions += len(agent.Description)
	d.write()
}

// fileKind is what the client takes a target's files for.
func fileKind(kind spec.Kind, target *platforms.Target) spec.Kind {
	if target.As != "" {
		return target.As
	}
	return kind
}

// enforceLimit reports what the client's mechanism drops, and hands what it
// lets through to our hook. If nothing can enforce the limit, it returns the
// sentence that states it in the prompt.
func (r *renderer) enforceLimit(agent *spec.Agent, d *draft, inline bool) string {
	p := d.at.Owner
	if d.keepsOwnLimit() {
		return ""
	}
	if d.limit.Dropped != nil {
		d.advise(loss.Lost, "check that it can work without", "the client cannot grant %s", strings.Join(d.limit.Dropped, ", "))
	}
	if len(d.limit.Gained) == 0 {
		return ""
	}
	gained := d.limit.GainedInWords
	if !inline && r.limitsByHook&r.Only(p) != 0 {
		r.limitedByHook[p.Name] = append(r.limitedByHook[p.Name], agent)
		d.note(loss.Changed, "our hook denies it %s, which the client would allow", gained)
		return ""
	}
	const keepAway = "`platforms` can keep it from this client"
	if d.kept != "" { // the team's own prompt stays as it is
		d.advise(loss.Widened, keepAway, "it can also use %s", gained)
		return ""
	}
	d.advise(loss.Widened, keepAway, "it can also use %s, and only its prompt says not to", gained)
	return d.limit.Statement
}

// checkName reports an agent or a command that the client does not load under its name.
func (d *draft) checkName() {
	if refused := d.at.Target.RefusedNames; refused != nil && refused.Regexp().MatchString(flatName(d.name)) {
		d.advise(loss.Lost, "rename it", "the client refuses the name %s, or has a use of its own for it", d.name)
	}
}
