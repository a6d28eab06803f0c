package provider

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A Power is a group of tools that a client without tool lists can withhold.
type Power string

// The powers.
const (
	Read  Power = "read"
	Edit  Power = "edit"
	Shell Power = "shell"
	Web   Power = "web"
	MCP   Power = "mcp"
)

// Powers lists every Power.
func Powers() []Power { return []Power{Read, Edit, Shell, Web, MCP} }

// PowerOf returns the group of a tool, if it is in one.
func PowerOf(tool spec.Tool) Power {
	switch tool.Name {
	case "Read", "Grep", "Glob":
		return Read
	case "Edit", "Write", "NotebookEdit":
		return Edit
	case "Bash":
		return Shell
	case "WebFetch", "WebSearch":
		return Web
	}
	if isMCP(tool) {
		return MCP
	}
	return ""
}

// Has reports whether the agent has a power without any scope.
func (l Limits) Has(power Power) bool {
	switch power {
	case Read:
		return l.Tools.Allows("Read") || l.Tools.Allows("Grep") || l.Tools.Allows("Bash")
	case Edit:
		return l.Tools.Allows("Edit") || l.Tools.Allows("Write")
	case Shell:
		return l.Tools.Allows("Bash")
	case Web:
		return l.Tools.Allows("WebFetch") || l.Tools.Allows("WebSearch")
	}
	return l.Tools.Allows(spec.AnyMCP) && !slices.ContainsFunc(l.Tools.Deny, isMCP)
}

func isMCP(tool spec.Tool) bool {
	_, _, ok := tool.MCP()
	return ok
}
