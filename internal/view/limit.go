package view

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Limit reads an agent's tool limit from whatever mechanism its client has.
// When in doubt it allows less: a name that we do not know grants nothing.
func (it *Item) Limit() spec.ToolLimit {
	if it.InSourceFormat() {
		return statedLimit(it.Page)
	}
	var limit spec.ToolLimit
	value := func(canonical string) (any, bool) {
		if field := it.Target.FieldFrom(canonical); field != nil {
			return it.Page.Get(field.Key), it.Page.Has(field.Key)
		}
		return nil, false
	}
	if names, listed := value("tools"); listed && !grantsAll(it.Platform, document.Words(names)) {
		limit.Listed, limit.Allow = true, canonicalTools(it.Platform, document.Words(names), false)
		if servers, limited := value("toolServers"); limited {
			for _, server := range document.Words(servers) {
				limit.Allow = append(limit.Allow, spec.ParseTool("mcp__"+server))
			}
		} else if it.Target.Takes("toolServers") || it.Platform.Limits.MCPUnlisted && !it.withholds(spec.AnyMCP) {
			limit.Allow = append(limit.Allow, spec.Tool{Name: spec.AnyMCP})
		}
	}
	if names, _ := value("disallowedTools"); names != nil {
		limit.Deny = canonicalTools(it.Platform, document.Words(names), true)
	}
	if permissions, _ := value("toolPermissions"); it.Target.Takes("toolPermissions") {
		limit = readDenyMap(it.Platform, it.Page.Fields("tools"), permissions)
	}
	for _, name := range append(spec.CoreTools(), spec.AnyMCP) {
		if it.withholds(name) && limit.Allows(name) {
			limit.Deny = append(limit.Deny, spec.Tool{Name: name})
		}
	}
	if !limit.Listed && !limit.Allows("Edit") && limit.Allows("NotebookEdit") && it.Platform.Tools["NotebookEdit"] == nil {
		limit.Deny = append(limit.Deny, spec.Tool{Name: "NotebookEdit"})
	}
	return limit
}

// withholds reports whether the file has a flag that we write for agents
// without the tool.
func (it *Item) withholds(tool string) bool {
	return slices.ContainsFunc(it.Target.Fields, func(field platforms.Field) bool {
		return slices.Contains(field.Without, tool) && it.holds(field)
	})
}

func grantsAll(p *platforms.Platform, names []string) bool {
	return slices.Contains(names, "*") || p.Limits.All != nil && slices.Equal(names, p.Limits.All)
}

// canonicalTools translates a list of a client's names. Where a tool has
// several, the first is needed to grant it and any is enough to deny it.
func canonicalTools(p *platforms.Platform, names []string, denying bool) (tools []spec.Tool) {
	if !denying && p.Limits.None != nil && slices.Equal(names, p.Limits.None) {
		return nil
	}
	for _, name := range names {
		builtIn := slices.ContainsFunc(p.Import.OtherTools, func(other string) bool { return matches(other, name) })
		for _, tool := range spec.KnownTools() {
			for i, native := range slices.Concat(p.Tools[tool], p.Import.Tools[tool]) {
				if matches(native, name) {
					builtIn = true
					secondary := i > 0 && i < len(p.Tools[tool])
					if (denying || !secondary) && !slices.Contains(tools, spec.Tool{Name: tool}) {
						tools = append(tools, spec.Tool{Name: tool})
					}
				}
			}
		}
		if builtIn {
			continue
		}
		if tool, ok := mcpTool(p.Limits, name); ok {
			tools = append(tools, tool)
		}
	}
	return tools
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // a bad pattern matches nothing
	return matched
}

// mcpTool reads a name in one of the client's forms for MCP tools.
func mcpTool(limits platforms.Limits, name string) (spec.Tool, bool) {
	if name == limits.MCPAny {
		return spec.Tool{Name: spec.AnyMCP}, true
	}
	for _, form := range []string{limits.MCPServer, limits.MCPTool} {
		prefix, rest, _ := strings.Cut(strings.ReplaceAll(form, "_}", "}"), "{server}")
		joint, _, oneTool := strings.Cut(rest, "{tool}")
		inner, fits := strings.CutPrefix(name, prefix)
		if oneTool {
			server, tool, joined := strings.Cut(inner, joint)
			inner, fits = server+"__"+tool, fits && joined && server != "" && tool != ""
		} else if fits {
			inner, fits = strings.CutSuffix(inner, joint)
		}
		if form != "" && fits && inner != "" && !strings.ContainsAny(inner, "*/() ") {
			return spec.ParseTool("mcp__" + inner), true
		}
	}
	return spec.Tool{}, false
}

// readDenyMap reads a map of permissions in which the last match wins, and the older
// map of tools to true or false. A tool that is denied in part counts as denied.
func readDenyMap(p *platforms.Platform, switches spec.Fields, permissions any) (limit spec.ToolLimit) {
	rules, isMap := permissions.(spec.Fields)
	if !isMap && permissions != nil {
		rules = spec.Fields{{Key: "*", Value: permissions}}
	}
	rules = slices.Concat(switches, rules)
	denied := func(name string) bool {
		for _, rule := range slices.Backward(rules) {
			if matches(rule.Key, name) {
				return denies(rule.Value)
			}
		}
		return false
	}
	limit.Listed = slices.ContainsFunc(p.Limits.Others, denied)
	record := func(tool spec.Tool, isDenied bool) {
		switch {
		case isDenied && (!limit.Listed || limit.Allows(tool.Name)):
			limit.Deny = append(limit.Deny, tool)
		case !isDenied && limit.Listed:
			limit.Allow = append(limit.Allow, tool)
		}
	}
	for _, tool := range spec.KnownTools() {
		if natives := p.Tools[tool]; len(natives) > 0 {
			switchedOff := func(name string) bool { return switches.Get(name) == false }
			record(spec.Tool{Name: tool}, denied(natives[0]) || slices.ContainsFunc(p.Import.Tools[tool], switchedOff))
		}
	}
	record(spec.Tool{Name: spec.AnyMCP}, denied(p.Limits.MCPAny))
	for _, rule := range rules {
		tool, ok := mcpTool(p.Limits, rule.Key)
		if ok && tool.Name != spec.AnyMCP && !slices.Contains(p.Import.OtherTools, rule.Key) {
			record(tool, denied(rule.Key))
		}
	}
	return limit
}

func denies(effect any) bool {
	if patterns, ok := effect.(spec.Fields); ok {
		return slices.ContainsFunc(patterns, func(pattern spec.Field) bool { return denies(pattern.Value) })
	}
	return effect == false || strings.EqualFold(fmt.Sprint(effect), "deny")
}

// statedLimit reads the limit in a header that has the source's format.
func statedLimit(d *document.Document) (limit spec.ToolLimit) {
	parse := func(key string) (tools []spec.Tool) {
		for _, entry := range document.Words(d.Get(key)) {
			if strings.Contains(entry, "(") {
				tools = append(tools, spec.ParseTool(entry))
				continue
			}
			for name := range strings.FieldsSeq(entry) {
				tools = append(tools, spec.ParseTool(name))
			}
		}
		return tools
	}
	limit.Allow, limit.Deny = parse("tools"), parse("disallowedTools")
	limit.Listed = d.Has("tools") && !slices.Contains(limit.Allow, spec.Tool{Name: "*"})
	return limit
}
