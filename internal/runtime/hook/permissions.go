package hook

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Permissions enforces the rules of permissions.yaml that a client cannot, or may miss.
func Permissions() Handler {
	return Handler{
		Name: "the permission rules", Enforcing: true, PersonalToo: true, Events: []Name{PreToolUse}, Handle: checkPermissions,
	}
}

func checkPermissions(e *Event) (Reply, error) {
	if e.policyErr != nil {
		return Reply{}, fmt.Errorf("%w; ask the user to run %s", e.policyErr, e.generateCommand())
	}
	if !e.enforcesRules() {
		return Reply{}, nil
	}
	call, rules := newJudgedCall(e), e.rules()
	denies, err := call.parseRules(spec.Deny, rules.Deny)
	if err != nil {
		return Reply{}, err
	}
	if denial := call.denial(denies, e.Platform.Hooks.SearchSkipsDenied && e.clientHasRules()); denial != nil {
		return Reply{Deny: fmt.Sprintf("The %s denies this: %s. %s", e.owner(), e.cite(denial.Rule), denial.Advice)}, nil
	}
	asks, err := call.parseRules(spec.Ask, rules.Ask)
	return call.question(e, asks), err
}

// denial applies the denies. A search tool that leaves out denied files by itself may go anywhere.
func (c *judgedCall) denial(rules []spec.Tool, searchSkipsDenied bool) *policy.Denial {
	if i := slices.IndexFunc(rules, c.mayBeMCPTool); i >= 0 {
		return &policy.Denial{Rule: rules[i], Advice: policy.GiveUp}
	}
	call := c.Call
	if searchSkipsDenied {
		call.Searches = nil
	}
	return call.DeniedBy(rules)
}

// question applies the asks, apart from those that the client is sure to put itself.
func (c *judgedCall) question(e *Event, rules []spec.Tool) Reply {
	const opening = "This needs the user's approval: "
	own := &e.Platform.Permissions
	for _, tool := range rules {
		rule := spec.Permission{Effect: spec.Ask, Tool: tool}
		switch {
		case !c.FallsUnder(tool) && !c.mayBeMCPTool(tool), c.clientAsks(rule, own) && e.clientHasRules():
		case permission.Spell(own, rule).Texts != nil && !e.Platform.Hooks.CanAsk() && e.clientHasRules():
			return Reply{Deny: fmt.Sprintf("%s%s. %s, so that %s asks for it.", opening, e.cite(tool), plainForm(rule), e.Platform.Title)}
		default:
			return Reply{Ask: opening + e.cite(tool) + "."}
		}
	}
	if found := c.Exposure(rules); found != nil {
		return Reply{Ask: opening + e.cite(found.Rule) + ". " + found.Advice()}
	}
	return Reply{}
}

// clientHasRules reports whether the client loaded the project's own rules. Some do not
// when they start below the root.
func (e *Event) clientHasRules() bool {
	start := os.Getenv(e.Platform.Hooks.ProjectVariable)
	rootOnly := e.Platform.Hooks.Entries.Local != "" || e.Platform.Folders.OwnSettings
	return e.Personal || !rootOnly || start == "" || shell.Real(start) == shell.Real(e.Root)
}

// StartDir returns the folder in which the client started, as far as it tells.
func (e *Event) StartDir() string { return cmp.Or(os.Getenv(e.Platform.Hooks.ProjectVariable), e.Dir) }

func (e *Event) cite(rule spec.Tool) string {
	file := e.Policy.FileOf(rule)
	if e.Personal {
		file = "their personal " + strings.TrimPrefix(file, trellisdir.Name+"/")
	}
	return rule.String() + " in " + file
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
	case "Grep":
		c.Searches = tool.searches()
	case "WebFetch":
		c.Targets = listIn(tool.Input["url"]) // some clients take several addresses, or a prompt that has them
	case "Agent":
		c.Targets = append([]string{input("subagent_type")}, tool.moreAgents...)
	case "Skill":
		c.Targets = []string{input("skill")}
	}
	return c
}

// parseRules reads the policy's rules. It fails for a command line that cannot
// be read, if any of them might apply to it.
func (c *judgedCall) parseRules(effect spec.Effect, texts []string) (rules []spec.Tool, _ error) {
	for _, text := range texts {
		rule, err := spec.ParsePermission(effect, text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		if c.syntaxErr != nil && slices.Contains([]string{"Bash", "Read", "Edit"}, rule.Name) {
			return nil, c.syntaxErr
		}
		rules = append(rules, rule.Tool)
	}
	return rules, nil
}

// mayBeMCPTool compares only the tool's name, for a client that does not say which
// server the tool belongs to.
func (c *judgedCall) mayBeMCPTool(rule spec.Tool) bool {
	_, tool, isMCP := rule.MCP()
	return isMCP && match.Wildcard(joinMCP(unknownServer, tool), c.tool.Name)
}
