package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Permissions enforces the rules of permissions.yaml that a client cannot.
func Permissions() Handler {
	return Handler{Name: "the permission rules", Enforcing: true, Events: []Name{PreToolUse}, Handle: checkPermissions}
}

func checkPermissions(e *Event) (Reply, error) {
	if e.policyErr != nil {
		return Reply{}, fmt.Errorf("%w; ask the user to run `trellis-gen generate`", e.policyErr)
	}
	if !e.enforcesRules() {
		return Reply{}, nil
	}
	call := newJudgedCall(e)
	denied, err := call.matching(spec.Deny, e.enforced().Deny)
	if err != nil {
		return Reply{}, err
	}
	if denied != nil {
		return Reply{Deny: "The project denies this: " + cite(denied[0]) + ". Do not look for another way to do it."}, nil
	}
	asked, err := call.matching(spec.Ask, e.enforced().Ask)
	own := &e.Platform.Permissions
	if asked = slices.DeleteFunc(asked, func(rule spec.Permission) bool { return call.clientAsks(rule, own) }); len(asked) == 0 {
		return Reply{}, err
	}
	reason := "This needs the user's approval: " + cite(asked[0]) + "."
	if permission.Spell(own, asked[0]).Texts != nil && !e.Platform.Hooks.CanAsk() {
		return Reply{Deny: fmt.Sprintf("%s %s, so that %s asks for it.", reason, plainForm(asked[0]), e.Platform.Title)}, nil
	}
	return Reply{Ask: reason}, nil
}

func cite(rule spec.Permission) string {
	return rule.String() + " in " + trellisdir.Name + "/permissions.yaml"
}

// A judgedCall is a client's tool call, together with what rules see of it.
type judgedCall struct {
	policy.Call
	tool      *ToolCall
	syntaxErr error // why the command line could not be read
}

func newJudgedCall(e *Event) *judgedCall {
	tool := e.Tool
	c := &judgedCall{tool: tool, Call: policy.Call{
		Folders: policy.FoldersOf(e.Root),
		Tools:   append([]string{tool.Name}, tool.names...),
		Reads:   tool.Reads,
	}}
	for _, change := range tool.Changes {
		c.Changes = append(c.Changes, change.Path)
	}
	input := func(key string) string { value, _ := tool.Input[key].(string); return value }
	if c.Line = tool.Command; c.Line != "" {
		c.Commands, c.syntaxErr = tool.Commands()
	}
	switch tool.Name {
	case "WebFetch":
		c.Targets = strings.Fields(input("url")) // some clients take addresses inside a prompt
	case "Agent":
		c.Targets = append([]string{input("subagent_type")}, tool.moreAgents...)
	case "Skill":
		c.Targets = []string{input("skill")}
	}
	return c
}

// matching returns the rules that the call falls under.
func (c *judgedCall) matching(effect spec.Effect, rules []string) (matched []spec.Permission, _ error) {
	for _, text := range rules {
		rule, err := spec.ParsePermission(effect, text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		if c.syntaxErr != nil && slices.Contains([]string{"Bash", "Read", "Edit"}, rule.Name) {
			return nil, c.syntaxErr
		}
		if c.FallsUnder(rule.Tool) || c.mayBeMCPTool(rule.Tool) {
			matched = append(matched, rule)
		}
	}
	return matched, nil
}

// mayBeMCPTool compares only the tool's name, for a client that does not say which
// server the tool belongs to.
func (c *judgedCall) mayBeMCPTool(rule spec.Tool) bool {
	_, tool, isMCP := rule.MCP()
	return isMCP && match.Wildcard(joinMCP(unknownServer, tool), c.tool.Name)
}
