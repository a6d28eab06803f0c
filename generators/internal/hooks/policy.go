package hooks

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// policy compiles what hooks need to know of the source.
func (r *renderer) policy() policy.Policy {
	compiled := policy.Policy{
		Workflow:  r.Project.Config.Builtin,
		Guard:     r.Project.Guard.HasRules(),
		Servers:   r.mentionedServers(),
		PackRules: map[string]string{},
		Platforms: map[string]policy.PlatformPolicy{},
		Hooks:     slices.DeleteFunc(slices.Clone(r.Project.Hooks), func(h spec.Hook) bool { return h.Native }),
		Agents:    r.agentPolicies(),
	}
	for _, p := range r.Platforms {
		enforced := policy.PlatformPolicy{
			Limits: len(r.limitedByHook[p.Name]) > 0, Sandbox: settings.ReplacesMode(r.Project, p, r.Repo.Read),
		}
		for _, rule := range permission.RulesFor(r.Project, p) {
			if rule.Effect != spec.Allow && packpin.Holds(rule.At.File) {
				compiled.PackRules[rule.String()] = rule.At.File
			}
			if permission.HookEnforces(p, rule) || permission.HookBacks(p, rule) || r.leftToUser(p) && restricts(rule) {
				enforced.Add(rule)
			} else if r.standsIn(p, rule) {
				enforced.Below.Add(rule)
			}
		}
		enforced.Imports = policy.ImportsOf(r.Project, r.Output.Imports[p.Name])
		compiled.Platforms[p.Name] = enforced
		if compiled.Guard {
			compiled.HookFiles = slices.Concat(compiled.HookFiles, p.Hooks.Entries.Controls(), r.folderControls(p))
		}
	}
	return compiled
}

// standsIn reports whether a rule is left to our hook after a start in a sub-folder. A person's rules hold from any start.
func (r *renderer) standsIn(p *platforms.Platform, rule spec.Permission) bool {
	return !r.Project.Config.Personal && permission.HookStandsIn(p, rule)
}

// hasStandIns reports whether any rule is left to our hook in that way.
func (r *renderer) hasStandIns(p *platforms.Platform) bool {
	return slices.ContainsFunc(r.Project.Settings.Permissions, func(rule spec.Permission) bool { return r.standsIn(p, rule) })
}

// agentPolicies lists the agents whose limits a hook enforces, or that get a task
// manifest. Each is listed under every name by which a client may report it.
func (r *renderer) agentPolicies() []policy.AgentPolicy {
	limitedOn := map[*spec.Agent][]string{}
	for _, p := range r.Platforms {
		for _, agent := range r.limitedByHook[p.Name] {
			limitedOn[agent] = append(limitedOn[agent], p.Name)
		}
	}
	var policies []policy.AgentPolicy
	for _, agent := range r.Project.Agents {
		compiled := policy.AgentPolicy{Context: agent.Context}
		if limitedOn[agent] != nil {
			compiled = policy.ForAgent(agent)
			compiled.LimitedOn = limitedOn[agent]
		} else if agent.Context == "" {
			continue
		}
		names := []string{agent.Name}
		for _, p := range r.Platforms {
			if agent.Targets(p.Name) {
				names, compiled.Platforms = text.AppendNew(names, nativeAgentName(agent, p)), append(compiled.Platforms, p.Name)
			}
		}
		if len(compiled.Platforms) == len(r.Platforms) {
			compiled.Platforms = nil
		} else if compiled.Platforms == nil {
			continue
		}
		for _, compiled.Name = range names {
			policies = append(policies, compiled)
		}
	}
	return policies
}

// mentionedServers lists the project's MCP servers, and any other server that a
// rule, an agent or a hook's matcher names, such as one from a user's own settings.
func (r *renderer) mentionedServers() []string {
	servers := slices.Clone(r.Project.ServerNames())
	mention := func(tools ...spec.Tool) {
		for _, tool := range tools {
			if server, _, isMCP := tool.MCP(); isMCP && !strings.ContainsAny(server, `*+?\[(`) {
				servers = append(servers, server)
			}
		}
	}
	for _, rule := range r.Project.Settings.Permissions {
		mention(rule.Tool)
	}
	for _, agent := range r.Project.Agents {
		mention(agent.Tools.Allow...)
		mention(agent.Tools.Deny...)
	}
	for _, h := range r.Project.Hooks {
		for name := range strings.SplitSeq(string(h.Matcher), "|") {
			mention(spec.Tool{Name: strings.TrimLeft(name, "^(")})
		}
	}
	slices.Sort(servers)
	return slices.Compact(servers)
}

// nativeAgentName is the name under which a client reports an agent to hooks.
func nativeAgentName(agent *spec.Agent, p *platforms.Platform) string {
	overrides := agent.Overrides[p.Name]
	if i := overrides.Index("name"); i >= 0 {
		if name, ok := overrides[i].Value.(string); ok {
			return name
		}
	}
	return p.AgentName(agent.Name)
}
