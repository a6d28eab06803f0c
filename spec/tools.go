package spec

import (
	"slices"
	"strings"
)

// A Tool is an entry of an agent's tools or disallowedTools.
type Tool struct {
	// Name is canonical where the tool is known: "Edit", "mcp__wiki__search",
	// "mcp__wiki" for a whole server, "mcp__*" for every server.
	Name string
	// Scope is the "git diff:*" of "Bash(git diff:*)".
	Scope string
}

// A ToolLimit is what an agent may use.
type ToolLimit struct {
	// Listed is false for an agent that inherits every tool. When it is true,
	// an empty Allow means no tools.
	Listed bool
	Allow  []Tool
	Deny   []Tool
}

// CoreTools are the tools that every client has some form of.
func CoreTools() []string { return slices.Clone(knownTools[:slices.Index(knownTools, "Skill")+1]) }

// KnownTools are Claude Code's built-in tools.
func KnownTools() []string { return slices.Clone(knownTools) }

var knownTools = []string{
	"Read", "Glob", "Grep", "Write", "Edit", "Bash", "WebFetch", "WebSearch", "Agent", "Skill",
	"NotebookEdit", "TodoWrite", "AskUserQuestion", "PowerShell", "LSP", "Monitor",
	"ToolSearch", "SendMessage", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop",
	"TeamCreate", "TeamDelete", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree",
	"CronCreate", "CronDelete", "CronList", "ListMcpResourcesTool", "ReadMcpResourceTool",
}

// AnyMCP is the Tool name that stands for every MCP server.
const AnyMCP = mcpPrefix + "*"

const mcpPrefix = "mcp__"

// ParseTool reads one entry, in any letter case and under its older names.
func ParseTool(entry string) Tool {
	name, scope, _ := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
	tool := Tool{Name: strings.TrimSpace(name), Scope: strings.TrimSpace(scope)}
	if tool.Scope == "*" {
		tool.Scope = ""
	}
	switch lower := strings.ToLower(tool.Name); {
	case strings.HasPrefix(lower, mcpPrefix):
		tool.Name = mcpPrefix + strings.TrimSuffix(tool.Name[len(mcpPrefix):], "__*")
	case lower == "task":
		tool.Name = "Agent"
	case lower == "multiedit":
		tool.Name = "Edit"
	case lower == "ls":
		tool.Name = "Glob"
	default:
		if i := slices.IndexFunc(knownTools, func(name string) bool { return strings.EqualFold(name, lower) }); i >= 0 {
			tool.Name = knownTools[i]
		}
	}
	return tool
}

func (t Tool) String() string {
	if t.Scope == "" {
		return t.Name
	}
	return t.Name + "(" + t.Scope + ")"
}

// MCP splits an MCP entry. Tool is empty for a whole server.
func (t Tool) MCP() (server, tool string, ok bool) {
	rest, ok := strings.CutPrefix(t.Name, mcpPrefix)
	server, tool, _ = strings.Cut(rest, "__")
	return server, tool, ok
}

// Known reports whether the entry names a built-in or an MCP tool.
func (t Tool) Known() bool {
	return strings.HasPrefix(t.Name, mcpPrefix) || slices.Contains(knownTools, t.Name)
}

// Covers reports whether the entry is about the named tool, whatever its scope.
func (t Tool) Covers(name string) bool {
	if prefix, wild := strings.CutSuffix(t.Name, "*"); wild {
		return strings.HasPrefix(name, prefix)
	}
	return t.Name == name || strings.HasPrefix(t.Name, mcpPrefix) && strings.HasPrefix(name, t.Name+"__")
}

// Limited reports whether the agent has less than every tool.
func (l ToolLimit) Limited() bool { return l.Listed || len(l.Deny) > 0 }

// Allows reports whether the agent may use the named tool freely, and not just
// within a scope.
func (l ToolLimit) Allows(name string) bool {
	if slices.ContainsFunc(l.Deny, func(t Tool) bool { return t.Covers(name) }) {
		return false
	}
	return !l.Listed || slices.ContainsFunc(l.Allow, func(t Tool) bool { return t.Scope == "" && t.Covers(name) })
}
