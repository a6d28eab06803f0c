package supervisor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// narrowTools leaves the agent those of its tools that the sandbox has.
func (p *planner) narrowTools(ceiling []string) {
	if ceiling == nil {
		return
	}
	own := p.agent.Tools
	narrowed := spec.ToolLimit{Listed: true, Deny: own.Deny}
	for _, name := range ceiling {
		if !own.Listed {
			narrowed.Allow = append(narrowed.Allow, spec.Tool{Name: name})
		}
		for _, tool := range own.Allow {
			if tool.Covers(name) {
				narrowed.Allow = append(narrowed.Allow, spec.Tool{Name: name, Scope: tool.Scope})
			}
		}
	}
	p.plan.Tools = narrowed
}

// withhold returns the launch options that take from the client each power (reading, editing,
// shell, web, MCP) that the agent lacks. It fails if one cannot be taken away.
func (p *planner) withhold() ([]platforms.Launch, error) {
	var launches []platforms.Launch
	var kept []string
	for _, power := range provider.Powers() {
		launch, can := p.platform.Worker.Without[string(power)]
		switch {
		case p.agentHas(power):
		case p.plan.Sandbox == provider.ReadOnly && power != provider.Read && power != provider.Web:
			// A read-only sandbox already limits this power to reading.
		case can:
			launches = append(launches, launch)
		default:
			kept = append(kept, string(power))
		}
	}
	for _, denied := range p.agent.Tools.Deny {
		power := provider.PowerOf(denied)
		limitsPaths := denied.Scope != "" && (power == provider.Read || power == provider.Edit)
		if limitsPaths && p.agentHas(power) && !p.sandboxLacks(power) {
			kept = append(kept, denied.String())
		}
	}
	if len(kept) > 0 {
		return nil, fmt.Errorf(
			"%s cannot be made to withhold these from agent %s: %s; choose another provider, agent or --sandbox",
			p.platform.Title, p.agent.Name, strings.Join(kept, ", "))
	}
	return launches, nil
}

// agentHas reports whether the client may keep a power for the agent. The web power covers
// both fetching and searching, so the agent must have each of those that the client has.
func (p *planner) agentHas(power provider.Power) bool {
	if power != provider.Web {
		return p.plan.Has(power)
	}
	allowed := p.agent.Tools.Allows
	excess := func(tool string) bool { return p.clientHas(tool) && !allowed(tool) }
	return p.plan.Has(power) && !slices.ContainsFunc([]string{"WebFetch", "WebSearch"}, excess)
}

// clientHas reports whether the client has a tool. A client that lists no tools is taken to
// have all.
func (p *planner) clientHas(tool string) bool {
	_, listed := p.platform.Tools[tool]
	return listed || len(p.platform.Tools) == 0
}

// sandboxLacks reports whether the sandbox by itself leaves nothing of a power.
func (p *planner) sandboxLacks(power provider.Power) bool {
	readsWithoutShell := len(p.platform.Tools["Read"]) > 0
	ruledOut := power == provider.Edit || power == provider.MCP || power == provider.Shell && readsWithoutShell
	return p.plan.Sandbox == provider.ReadOnly && ruledOut
}

func (p *planner) canWithhold(power provider.Power) bool {
	_, can := p.platform.Worker.Without[string(power)]
	return can
}
