package limits

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// hasAnyMCP reports whether a list names every MCP server at once.
func hasAnyMCP(tools []spec.Tool) bool { return slices.Contains(tools, spec.Tool{Name: spec.AnyMCP}) }

func onlyMCP(tools []spec.Tool) []spec.Tool {
	var mcp []spec.Tool
	for _, tool := range tools {
		if _, _, ok := tool.MCP(); ok {
			mcp = append(mcp, tool)
		}
	}
	return mcp
}

// grantedMCP lists the source's MCP grants that no deny wholly cancels.
func (l *Limit) grantedMCP() []spec.Tool {
	grants := onlyMCP(l.Source.Allow)
	if !l.Source.Listed {
		grants = []spec.Tool{{Name: spec.AnyMCP}}
	}
	return slices.DeleteFunc(grants, func(grant spec.Tool) bool { return !l.Source.Allows(grant.Name) })
}

// withoutPartlyDenied drops the grant of a server if one of its tools is denied,
// since a list of grants cannot say "all but one".
func (l *Limit) withoutPartlyDenied(grants []spec.Tool, projectServers []string) (whole []spec.Tool) {
	for _, grant := range grants {
		switch {
		case !slices.ContainsFunc(l.Source.Deny, func(denied spec.Tool) bool { return grant.Covers(denied.Name) }):
			whole = append(whole, grant)
		case grant.Name == spec.AnyMCP:
			whole = append(whole, l.withoutPartlyDenied(serverGrants(projectServers), nil)...)
		case l.Source.Allows(grant.Name):
			l.Dropped = append(l.Dropped, grant.Name)
		}
	}
	return whole
}

func serverGrants(servers []string) []spec.Tool {
	grants := make([]spec.Tool, len(servers))
	for i, server := range servers {
		grants[i] = spec.ParseTool("mcp__" + server)
	}
	return grants
}

// spellMCP puts MCP entries in the client's form, and returns those that have none.
func (l *Limit) spellMCP(tools []spec.Tool, projectServers []string) (spelled []string, unspelled []spec.Tool) {
	limits := l.platform.Limits
	for _, tool := range tools {
		server, name, _ := tool.MCP()
		form := limits.MCPTool
		if tool.Name == spec.AnyMCP {
			form = limits.MCPAny
		} else if name == "" {
			form = limits.MCPServer
		}
		if form != "" {
			spelled = text.AppendNew(spelled, strings.NewReplacer("{server}", server, "{tool}", name,
				"{server_}", strings.ReplaceAll(server, "-", "_"), "{tool_}", strings.ReplaceAll(name, "-", "_")).Replace(form))
			continue
		}
		unspelled = append(unspelled, tool)
		if tool.Name == spec.AnyMCP {
			named, _ := l.spellMCP(serverGrants(projectServers), nil)
			spelled = text.AppendNew(spelled, named...)
		}
	}
	return spelled, unspelled
}
