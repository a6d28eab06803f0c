// Package policy decides whether a tool call is allowed, and holds the compiled
// policy that the generator writes and hooks read.
package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

const maxPolicyBytes = 64 << 20

// A Policy is the content of PolicyFile.
type Policy struct {
	Workflow bool `json:"workflow"` // whether sessions and prompts get workflow context
	Guard    bool `json:"guard"`    // whether there are guardrails
	// Servers are the MCP servers that the source names. Most clients join a
	// server and a tool in a way that cannot be split without them.
	Servers []string `json:"servers,omitempty"`
	// HookFiles are the files through which hooks could be switched off.
	HookFiles []string `json:"hookFiles,omitempty"`
	// Platforms has every enabled platform.
	Platforms map[string]PlatformPolicy `json:"platforms"`
	Hooks     spec.Hooks                `json:"hooks,omitempty"`
	// Agents is not filled by Read: use Agent.
	Agents []AgentPolicy `json:"agents,omitempty"`

	agentLines []byte
}

// A PlatformPolicy is what the hook enforces because one client cannot.
type PlatformPolicy struct {
	Deny   []string `json:"deny,omitempty"` // permission rules
	Ask    []string `json:"ask,omitempty"`
	Limits bool     `json:"limits,omitempty"` // whether any agent is LimitedOn it
}

// An AgentPolicy is an agent that has limits or a task manifest.
type AgentPolicy struct {
	Name string `json:"name"`
	// Platforms is set where the name means this agent on some platforms only.
	Platforms       []string `json:"platforms,omitempty"`
	Tools           []string `json:"tools,omitzero"` // nil is every tool, empty is none
	DisallowedTools []string `json:"disallowedTools,omitempty"`
	// LimitedOn lists the platforms on which the hook enforces the limits.
	LimitedOn []string `json:"limitedOn,omitempty"`
	Context   string   `json:"context,omitempty"`
}

// ForAgent returns what hooks need to know of an agent.
func ForAgent(a *spec.Agent) AgentPolicy {
	policy := AgentPolicy{Name: a.Name, DisallowedTools: toolEntries(a.Tools.Deny), Context: a.Context}
	if a.Tools.Listed {
		policy.Tools = toolEntries(a.Tools.Allow)
	}
	return policy
}

func toolEntries(tools []spec.Tool) []string {
	entries := make([]string, len(tools))
	for i, tool := range tools {
		entries[i] = tool.String()
	}
	return entries
}

// Limit returns the agent's tool limit.
func (a AgentPolicy) Limit() spec.ToolLimit {
	limit := spec.ToolLimit{Listed: a.Tools != nil}
	for _, entry := range a.Tools {
		limit.Allow = append(limit.Allow, spec.ParseTool(entry))
	}
	for _, entry := range a.DisallowedTools {
		limit.Deny = append(limit.Deny, spec.ParseTool(entry))
	}
	return limit
}

// Agents come last, one to a line, so that a hook decodes only the one it needs.
const (
	agentsOpening = "\n  \"agents\": ["
	agentOpening  = "\n    {\"name\":"
)

// Marshal returns the content of PolicyFile.
func (p Policy) Marshal() []byte {
	agents := p.Agents
	p.Agents = nil
	out, _ := text.MarshalJSON(p, "  ") // a policy holds only text, numbers and lists
	out = bytes.TrimSuffix(out, []byte("\n}"))
	out = append(out, ","+agentsOpening...)
	for i, agent := range agents {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(out, "\n    "...), text.JSON(agent)...)
	}
	return append(out, "\n  ]\n}\n"...)
}

// Read reads the policy of the project at root.
func Read(root fs.FS) (*Policy, error) {
	data, err := fsx.ReadFile(root, trellisdir.Policy, maxPolicyBytes)
	if err != nil {
		return nil, err
	}
	return parsePolicy(data)
}

func parsePolicy(data []byte) (*Policy, error) {
	policy := new(Policy)
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// A file that a formatter or a merge has touched is decoded whole.
	if head, agents, found := bytes.Cut(data, []byte(agentsOpening)); found && oneAgentPerLine(agents) {
		head = bytes.TrimRight(head, ",\r")
		data, policy.agentLines = append(head[:len(head):len(head)], '}'), agents
	}
	if err := json.Unmarshal(data, policy); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", trellisdir.Policy, err)
	}
	return policy, nil
}

func oneAgentPerLine(agents []byte) bool {
	const closingLines = 3
	return bytes.Count(agents, []byte(agentOpening))+closingLines == bytes.Count(agents, []byte("\n")) &&
		bytes.HasSuffix(bytes.TrimSpace(agents), []byte("\n}"))
}

// Agent returns the policy of the named agent. An agent that has none has no
// limits and no manifest.
func (p *Policy) Agent(name string) (AgentPolicy, error) { return p.AgentOn("", name) }

// AgentOn is Agent for one platform, since agents of different platforms may
// share a name. An empty platform takes the first.
func (p *Policy) AgentOn(platform, name string) (AgentPolicy, error) {
	wanted := func(a AgentPolicy) bool {
		return a.Name == name && (platform == "" || a.Platforms == nil || slices.Contains(a.Platforms, platform))
	}
	if i := slices.IndexFunc(p.Agents, wanted); i >= 0 {
		return p.Agents[i], nil
	}
	opening := []byte(agentOpening + text.JSON(name))
	for rest := p.agentLines; ; rest = rest[len(opening):] {
		start := bytes.Index(rest, opening)
		if start < 0 {
			return AgentPolicy{Name: name}, nil
		}
		rest = rest[start:]
		var agent AgentPolicy
		if err := json.NewDecoder(bytes.NewReader(rest)).Decode(&agent); err != nil {
			return AgentPolicy{Name: name}, fmt.Errorf("%s is damaged at agent %s: %w", trellisdir.Policy, name, err)
		}
		if wanted(agent) {
			return agent, nil
		}
	}
}
