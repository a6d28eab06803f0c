// Package limits puts an agent's tools and disallowedTools into a client's terms.
// Where a client cannot grant exactly what the source does, it grants less if it
// can. What is dropped, and what is granted beyond the source, is recorded.
package limits

import (
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Limit is an agent's tool limit in one client's terms.
type Limit struct {
	Source   spec.ToolLimit
	platform *platforms.Platform
	target   *platforms.Target

	Allow       []string // nil if the client is given no list
	deny        []string
	servers     []string // nil unless MCP servers are limited
	permissions spec.Fields

	Dropped []string // granted by the source, and not by the client
	Gained  []string // granted by the client, and not by the source
	// Where any is gained, GainedInWords lists them for the user, and Statement tells the model the source's limit.
	GainedInWords, Statement string
}

// Value returns the part of the limit that a header field comes from, or nil.
func (l *Limit) Value(key string) any {
	switch {
	case key == "tools" && l.Allow != nil:
		return l.Allow
	case key == "disallowedTools" && l.deny != nil:
		return l.deny
	case key == "toolServers" && l.servers != nil:
		return l.servers
	case key == "toolPermissions" && l.permissions != nil:
		return l.permissions
	}
	return nil
}

// LacksAll reports whether the source gives none of these tools, even in part.
func (l *Limit) LacksAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		if name == spec.AnyMCP {
			return len(l.grantedMCP()) > 0
		}
		return l.Source.Allows(name)
	})
}

// For translates an agent's limit for the file that target describes.
func For(project *spec.Project, agent *spec.Agent, p *platforms.Platform, target *platforms.Target) *Limit {
	l := &Limit{Source: agent.Tools, platform: p, target: target}
	switch {
	case !l.Source.Limited():
		l.Allow = p.Limits.All
	case target.As != "":
		l.gainAll(spec.CoreTools())
	case p.Limits.Style == platforms.VerbatimList:
		l.passThrough()
	case p.Limits.Style == platforms.Flags:
		l.gainAll(toolsOf(p))
	case p.Limits.Style == platforms.DenyMap:
		l.denyMap(toolsOf(p), restrictedMCP(project))
	case !target.Takes("tools") && target.Template == "":
		l.gainAll(spec.CoreTools())
	default:
		l.allowList(toolsOf(p), project.ServerNames())
	}
	for _, field := range target.Fields {
		if field.Stops != nil && l.LacksAll(field.Without) {
			l.Gained = slices.DeleteFunc(l.Gained, func(name string) bool { return slices.Contains(field.Stops, name) })
		}
	}
	if len(l.Gained) > 0 {
		l.GainedInWords = strings.ReplaceAll(strings.Join(l.Gained, ", "), spec.AnyMCP, "other MCP tools")
		l.Statement = prompt.StateLimit(l.Source)
	}
	return l
}

// toolsOf lists the canonical tools that a client has, in the customary order.
func toolsOf(p *platforms.Platform) []string {
	return slices.DeleteFunc(spec.KnownTools(), func(name string) bool { _, has := p.Tools[name]; return !has })
}

// gainAll records those of the client's tools that the source withholds.
func (l *Limit) gainAll(tools []string) {
	for _, name := range tools {
		if !l.Source.Allows(name) {
			l.Gained = append(l.Gained, name)
		}
	}
	l.gainMCP()
}

// gainMCP records that the client offers every MCP tool, if the source does not.
func (l *Limit) gainMCP() {
	if !hasAnyMCP(l.grantedMCP()) || len(onlyMCP(l.Source.Deny)) > 0 {
		l.Gained = append(l.Gained, spec.AnyMCP)
	}
}

// passThrough keeps the source's lists. A scope there grants the whole tool.
func (l *Limit) passThrough() {
	if l.Source.Listed {
		l.Allow = []string{}
	}
	for _, tool := range l.Source.Allow {
		l.Allow = append(l.Allow, tool.String())
		if l.grantsOnlyInPart(tool) {
			l.Gained = text.AppendNew(l.Gained, tool.Name)
		}
	}
	for _, tool := range l.Source.Deny {
		l.deny = append(l.deny, tool.String())
	}
}

// grantsOnlyInPart reports whether a grant has a scope, and no other gives the whole tool.
func (l *Limit) grantsOnlyInPart(grant spec.Tool) bool {
	return grant.Scope != "" && !l.Source.Allows(grant.Name)
}

// grantBuiltIns returns the native names of the built-in tools allowed, and
// records what that drops and gains.
func (l *Limit) grantBuiltIns(tools []string) []string {
	granted := []string{}
	for _, name := range tools {
		if l.Source.Allows(name) {
			granted = text.AppendNew(granted, l.platform.Tools[name]...)
		}
	}
	for _, name := range tools {
		natives := l.platform.Tools[name]
		comesWithAnother := slices.ContainsFunc(natives, func(native string) bool { return slices.Contains(granted, native) })
		if comesWithAnother && !l.Source.Allows(name) {
			l.Gained = append(l.Gained, name)
		}
	}
	for _, tool := range l.Source.Allow {
		_, _, isMCP := tool.MCP()
		if !isMCP && (l.platform.Tools[tool.Name] == nil || l.grantsOnlyInPart(tool)) {
			l.Dropped = append(l.Dropped, tool.String())
		}
	}
	for _, tool := range l.Source.Deny {
		if tool.Scope != "" {
			l.Dropped = text.AppendNew(l.Dropped, "the rest of "+tool.Name)
		}
	}
	return granted
}

func (l *Limit) allowList(tools, projectServers []string) {
	limits, deniesNatively := l.platform.Limits, l.target.Takes("disallowedTools")
	granted := l.grantBuiltIns(tools)
	if deniesNatively {
		for _, tool := range l.Source.Deny {
			l.deny = text.AppendNew(l.deny, l.platform.Tools[tool.Name]...)
		}
		deniedMCP, _ := l.spellMCP(onlyMCP(l.Source.Deny), projectServers)
		l.deny = append(l.deny, deniedMCP...)
		// Only a list can keep out servers that the project does not name.
		if !l.Source.Listed && !hasAnyMCP(l.Source.Deny) {
			return
		}
	}
	if !l.Source.Listed {
		l.Dropped = append(l.Dropped, "any tool that has no name in Claude Code")
	}
	wanted := l.grantedMCP()
	if !deniesNatively {
		wanted = l.withoutPartlyDenied(wanted, projectServers)
	}
	spelled, unspelled := l.spellMCP(wanted, projectServers)
	if !hasAnyMCP(wanted) {
		l.servers = []string{}
	}
	for _, tool := range unspelled {
		switch server, name, _ := tool.MCP(); {
		case name != "" || !l.target.Takes("toolServers") && !limits.MCPUnlisted:
			l.Dropped = append(l.Dropped, tool.Name)
		case l.servers != nil:
			l.servers = append(l.servers, server)
		}
	}
	l.Allow = append(granted, spelled...)
	if len(l.Allow) == 0 && limits.None != nil {
		l.Allow = limits.None
	}
	for _, name := range limits.Unlisted {
		if !l.Source.Allows(name) {
			l.Gained = text.AppendNew(l.Gained, name)
		}
	}
	if limits.MCPUnlisted {
		l.gainMCP()
	}
}

// denyMap denies what is unwanted. The only grants are MCP tools, after which
// the project's own rules on them are repeated, since the last match wins.
func (l *Limit) denyMap(tools []string, projectRules map[spec.Tool]string) {
	granted := l.grantBuiltIns(tools)
	put := func(effect string, natives ...string) {
		for _, native := range natives {
			l.permissions = slices.DeleteFunc(l.permissions, func(f spec.Field) bool { return f.Key == native })
			l.permissions = append(l.permissions, spec.Field{Key: native, Value: effect})
		}
	}
	wanted := l.grantedMCP()
	if len(granted)+len(wanted) == 0 {
		put("deny", "*")
		return
	}
	for _, name := range tools {
		for _, native := range l.platform.Tools[name] {
			if !slices.Contains(granted, native) {
				put("deny", native)
			}
		}
	}
	if l.Source.Listed {
		put("deny", l.platform.Limits.Others...)
	}
	if !hasAnyMCP(wanted) {
		put("deny", l.platform.Limits.MCPAny)
		spelled, _ := l.spellMCP(wanted, nil)
		put("allow", spelled...)
		l.repeatProjectRules(wanted, projectRules, put)
	}
	denied, _ := l.spellMCP(onlyMCP(l.Source.Deny), nil)
	put("deny", denied...)
}

// repeatProjectRules restates the project's denies and asks on the MCP tools that
// the agent was just granted. The client reads the agent's rules last, so the
// grant would otherwise cancel them.
func (l *Limit) repeatProjectRules(wanted []spec.Tool, rules map[spec.Tool]string, put func(string, ...string)) {
	ruled := slices.SortedFunc(maps.Keys(rules), func(a, b spec.Tool) int {
		return strings.Compare(rules[a]+a.Name, rules[b]+b.Name) // "ask" before "deny"
	})
	for _, rule := range ruled {
		for _, grant := range wanted {
			narrower := rule
			if rule.Covers(grant.Name) {
				narrower = grant
			} else if !grant.Covers(rule.Name) {
				continue
			}
			spelled, _ := l.spellMCP([]spec.Tool{narrower}, nil)
			put(rules[rule], spelled...)
		}
	}
}

// restrictedMCP maps each MCP tool or server that the project's permissions
// restrict to "ask" or "deny".
func restrictedMCP(project *spec.Project) map[spec.Tool]string {
	restricted := map[spec.Tool]string{}
	for _, rule := range project.Settings.Permissions {
		if _, _, isMCP := rule.MCP(); isMCP && rule.Effect != spec.Allow {
			restricted[rule.Tool] = string(rule.Effect)
		}
	}
	return restricted
}
