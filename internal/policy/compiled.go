// Package policy says whether a rule applies to a tool call, for permission rules,
// agents' limits and workers' approvals alike. It also holds the compiled policy,
// which the generator writes to .trellis/policy.json and hooks read.
//
// A rule that restricts is matched widely (Call.FallsUnder), and a rule that grants
// only as it is written (GrantsCommand, Folders.Grants).
package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/buger/jsonparser"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

const maxPolicyBytes = 64 << 20

// A Policy is the content of policy.json.
type Policy struct {
	Workflow bool `json:"workflow"` // whether sessions and prompts get workflow context
	Guard    bool `json:"guard"`    // whether there are guardrails
	// Servers are the MCP servers that the source names. Most clients join a
	// server and a tool in a way that cannot be split without them.
	Servers []string `json:"servers,omitempty"`
	// HookFiles are the files through which hooks could be switched off.
	HookFiles []string `json:"hookFiles,omitempty"`
	// PackRules gives the file of each deny and ask that comes from a pack.
	PackRules map[string]string `json:"packRules,omitempty"`
	// Platforms has every enabled platform.
	Platforms map[string]PlatformPolicy `json:"platforms"`
	Hooks     spec.Hooks                `json:"hooks,omitempty"`
	// Agents is for writing a policy. In one that was read, use Agent or AllAgents.
	Agents []AgentPolicy `json:"agents,omitempty"`

	// rawAgents are the agents of a policy that was read, each still as JSON. A
	// project may have thousands, and a hook needs one at most.
	rawAgents [][]byte
}

// FileOf returns the source file that has a deny or an ask.
func (p *Policy) FileOf(rule spec.Tool) string {
	return cmp.Or(p.PackRules[rule.String()], trellisdir.Permissions)
}

// A PlatformPolicy is what the hook enforces because one client cannot, or may miss it.
type PlatformPolicy struct {
	Rules
	// Below are the rules that the client holds by itself, unless it starts below the project's root.
	Below  Rules `json:"below,omitzero"`
	Limits bool  `json:"limits,omitempty"` // whether any agent's LimitedOn has this platform
	// Sandbox says that the project's settings take the place of the user's own sandbox mode.
	Sandbox bool    `json:"sandbox,omitempty"`
	Imports Imports `json:"imports,omitzero"`
}

// Rules are permission rules, as the source spells them.
type Rules struct {
	Deny []string `json:"deny,omitempty"`
	Ask  []string `json:"ask,omitempty"`
}

// Add appends a deny or an ask.
func (r *Rules) Add(rule spec.Permission) {
	if rule.Effect == spec.Deny {
		r.Deny = append(r.Deny, rule.String())
	} else {
		r.Ask = append(r.Ask, rule.String())
	}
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

// Marshal returns the content of the policy file.
func (p Policy) Marshal() []byte {
	out, _ := encode.PrettyJSON(p) // a policy holds only text, numbers and lists
	return append(out, '\n')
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
	data, policy.rawAgents = cutAgents(data)
	if err := json.Unmarshal(data, policy); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", trellisdir.Policy, err)
	}
	return policy, nil
}

// cutAgents returns the JSON with an empty list of agents, and the agents that it
// took out. It returns damaged JSON whole, for encoding/json to report.
func cutAgents(data []byte) (rest []byte, agents [][]byte) {
	start := 0
	end, err := jsonparser.ArrayEach(data, func(agent []byte, _ jsonparser.ValueType, offset int, _ error) {
		if agents == nil {
			start = offset
		}
		agents = append(agents, agent)
	}, "agents")
	// jsonparser does not check the inside of an agent, where a merge may have left a conflict.
	if err != nil || agents == nil || bytes.Contains(data, []byte("<<<<<<<")) {
		return data, nil
	}
	return slices.Concat(data[:start], data[end:]), agents
}

// AllAgents returns every agent that has limits or a task manifest.
func (p *Policy) AllAgents() ([]AgentPolicy, error) {
	return p.agentsWhere(func([]byte) bool { return true })
}

// agentsWhere returns Agents, followed by those of rawAgents that are wanted.
func (p *Policy) agentsWhere(wanted func(raw []byte) bool) ([]AgentPolicy, error) {
	agents := append([]AgentPolicy(nil), p.Agents...)
	for _, raw := range p.rawAgents {
		if !wanted(raw) {
			continue
		}
		var agent AgentPolicy
		if err := json.Unmarshal(raw, &agent); err != nil {
			return nil, fmt.Errorf("%s is damaged at an agent: %w", trellisdir.Policy, err)
		}
		agents = append(agents, agent)
	}
	return agents, nil
}

// Agent returns the policy of the named agent. An agent that has none has no
// limits and no manifest.
func (p *Policy) Agent(name string) (AgentPolicy, error) { return p.AgentOn("", name) }

// AgentOn is Agent for one platform, since agents of different platforms may
// share a name. An empty platform takes the first.
func (p *Policy) AgentOn(platform, name string) (AgentPolicy, error) {
	agents, err := p.agentsWhere(func(raw []byte) bool {
		written, err := jsonparser.GetUnsafeString(raw, "name")
		// Only decoding can tell a name that has escapes, or report a damaged one.
		return err != nil || written == name || strings.Contains(written, `\`)
	})
	for _, a := range agents {
		if a.Name == name && (platform == "" || a.Platforms == nil || slices.Contains(a.Platforms, platform)) {
			return a, nil
		}
	}
	return AgentPolicy{Name: name}, err
}
