package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A nativeLimit is an agent's tool limit in one client's terms. It is rounded
// down: what cannot be granted exactly is dropped where possible.
type nativeLimit struct {
	source   spec.ToolLimit
	platform *platforms.Platform
	target   *platforms.Target

	allow       []string // nil if the client is given no list
	deny        []string
	servers     []string // nil unless MCP servers are limited
	permissions spec.Fields

	dropped []string // granted by the source, and not by the client
	gained  []string // granted by the client, and not by the source
}

// value returns the part of the limit that a header field comes from, or nil.
func (l *nativeLimit) value(key string) any {
	switch {
	case key == "tools" && l.allow != nil:
		return l.allow
	case key == "disallowedTools" && l.deny != nil:
		return l.deny
	case key == "toolServers" && l.servers != nil:
		return l.servers
	case key == "toolPermissions" && l.permissions != nil:
		return l.permissions
	}
	return nil
}

// lacksAll reports whether the source gives none of these tools, even in part.
func (l *nativeLimit) lacksAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		if name == spec.AnyMCP {
			return len(l.grantedMCP()) > 0
		}
		return l.source.Allows(name)
	})
}

func (r *renderer) limitFor(agent *spec.Agent, p *platforms.Platform, target *platforms.Target) *nativeLimit {
	l := &nativeLimit{source: agent.Tools, platform: p, target: target}
	switch {
	case !l.source.Limited():
		l.allow = p.Limits.All
	case target.As != "":
		l.gainAll(spec.CoreTools())
	case p.Limits.Style == platforms.VerbatimList:
		l.passThrough()
	case p.Limits.Style == platforms.Flags:
		l.gainAll(r.toolsOf(p))
	case p.Limits.Style == platforms.DenyMap:
		l.denyMap(r.toolsOf(p), r.restrictedMCP())
	case !target.Takes("tools") && target.Template == "":
		l.gainAll(spec.CoreTools())
	default:
		l.allowList(r.toolsOf(p), r.serverNames())
	}
	for _, field := range target.Fields {
		if field.Stops != nil && l.lacksAll(field.Without) {
			l.gained = slices.DeleteFunc(l.gained, func(name string) bool { return slices.Contains(field.Stops, name) })
		}
	}
	return l
}

// toolsOf lists the canonical tools that a client has, in the customary order.
func (r *renderer) toolsOf(p *platforms.Platform) []string {
	if r.tools[p] == nil {
		r.tools[p] = slices.DeleteFunc(spec.KnownTools(), func(name string) bool { _, has := p.Tools[name]; return !has })
	}
	return r.tools[p]
}

// gainAll records those of the client's tools that the source withholds.
func (l *nativeLimit) gainAll(tools []string) {
	for _, name := range tools {
		if !l.source.Allows(name) {
			l.gained = append(l.gained, name)
		}
	}
	l.gainMCP()
}

// gainMCP records that the client offers every MCP tool, if the source does not.
func (l *nativeLimit) gainMCP() {
	if !hasAnyMCP(l.grantedMCP()) || len(onlyMCP(l.source.Deny)) > 0 {
		l.gained = append(l.gained, spec.AnyMCP)
	}
}

// passThrough keeps the source's lists. A scope there grants the whole tool.
func (l *nativeLimit) passThrough() {
	if l.source.Listed {
		l.allow = []string{}
	}
	for _, tool := range l.source.Allow {
		l.allow = append(l.allow, tool.String())
		if l.grantsOnlyInPart(tool) {
			l.gained = appendNew(l.gained, tool.Name)
		}
	}
	for _, tool := range l.source.Deny {
		l.deny = append(l.deny, tool.String())
	}
}

// grantsOnlyInPart reports whether a grant has a scope, and no other gives the whole tool.
func (l *nativeLimit) grantsOnlyInPart(grant spec.Tool) bool {
	return grant.Scope != "" && !l.source.Allows(grant.Name)
}

// grantBuiltIns returns the native names of the built-in tools allowed, and
// records what that drops and gains.
func (l *nativeLimit) grantBuiltIns(tools []string) []string {
	granted := []string{}
	for _, name := range tools {
		if l.source.Allows(name) {
			granted = appendNew(granted, l.platform.Tools[name]...)
		}
	}
	for _, name := range tools {
		natives := l.platform.Tools[name]
		if !l.source.Allows(name) && slices.ContainsFunc(natives, func(native string) bool { return slices.Contains(granted, native) }) {
			l.gained = append(l.gained, name)
		}
	}
	for _, tool := range l.source.Allow {
		_, _, isMCP := tool.MCP()
		if !isMCP && (l.platform.Tools[tool.Name] == nil || l.grantsOnlyInPart(tool)) {
			l.dropped = append(l.dropped, tool.String())
		}
	}
	for _, tool := range l.source.Deny {
		if tool.Scope != "" {
			l.dropped = appendNew(l.dropped, "the rest of "+tool.Name)
		}
	}
	return granted
}

func (l *nativeLimit) allowList(tools, projectServers []string) {
	limits, deniesNatively := l.platform.Limits, l.target.Takes("disallowedTools")
	granted := l.grantBuiltIns(tools)
	if deniesNatively {
		for _, tool := range l.source.Deny {
			l.deny = appendNew(l.deny, l.platform.Tools[tool.Name]...)
		}
		deniedMCP, _ := l.spellMCP(onlyMCP(l.source.Deny), projectServers)
		l.deny = append(l.deny, deniedMCP...)
		// Only a list can keep out servers that the project does not name.
		if !l.source.Listed && !hasAnyMCP(l.source.Deny) {
			return
		}
	}
	if !l.source.Listed {
		l.dropped = append(l.dropped, "any tool that has no name in Claude Code")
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
			l.dropped = append(l.dropped, tool.Name)
		case l.servers != nil:
			l.servers = append(l.servers, server)
		}
	}
	l.allow = append(granted, spelled...)
	if len(l.allow) == 0 && limits.None != nil {
		l.allow = limits.None
	}
	if limits.MCPUnlisted {
		l.gainMCP()
	}
}

// denyMap denies what is unwanted. The only grants are MCP tools, after which
// the project's own rules on them are repeated, since the last match wins.
func (l *nativeLimit) denyMap(tools []string, projectRules map[spec.Tool]string) {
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
	if l.source.Listed {
		put("deny", l.platform.Limits.Others...)
	}
	if !hasAnyMCP(wanted) {
		put("deny", l.platform.Limits.MCPAny)
		spelled, _ := l.spellMCP(wanted, nil)
		put("allow", spelled...)
		l.repeatProjectRules(wanted, projectRules, put)
	}
	denied, _ := l.spellMCP(onlyMCP(l.source.Deny), nil)
	put("deny", denied...)
}

func (l *nativeLimit) repeatProjectRules(wanted []spec.Tool, rules map[spec.Tool]string, put func(string, ...string)) {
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

func appendNew(list []string, more ...string) []string {
	for _, word := range more {
		if !slices.Contains(list, word) {
			list = append(list, word)
		}
	}
	return list
}
