package hook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// AgentLimits keeps a sub-agent to its tools, where the client cannot. A payload gives only the agent's
// name, so for a person's entry isProjects says whether the client runs the project's agent of that name.
func AgentLimits(isProjects func(*Event) bool) Handler {
	handle := func(e *Event) (Reply, error) {
		reply, err := checkLimits(e)
		if e.Personal && (reply.Deny != "" || err != nil) && isProjects(e) { // asked last, since it reads many files
			return Reply{}, nil
		}
		return reply, err
	}
	return Handler{Name: "the agent's limits", Enforcing: true, PersonalToo: true, Events: []Name{PreToolUse}, Handle: handle}
}

func checkLimits(e *Event) (Reply, error) {
	if !e.limitsApply() {
		return Reply{}, nil
	}
	agent, err := e.Policy.AgentOn(e.policyName(), e.Agent)
	limit := agent.Limit()
	if err != nil || !slices.Contains(agent.LimitedOn, e.policyName()) {
		return Reply{}, err
	}
	check := limitCheck{judgedCall: newJudgedCall(e), limit: limit}
	check.readsByShell = e.Platform.Hooks.ReadsByShell && slices.ContainsFunc([]string{"Read", "Grep", "Glob"}, limit.Allows)
	refused, err := check.refused()
	if refused == "" {
		return Reply{}, err
	}
	return Reply{Deny: fmt.Sprintf("The agent %s may not %s. %s Finish with what you have, and report what is left to do.",
		e.Agent, refused, check.describe(agent))}, nil
}

type limitCheck struct {
	*judgedCall
	limit spec.ToolLimit
	// readsByShell is true if the agent may read, in a client that reads files only through its shell.
	readsByShell bool
}

// refused says which part of the call is past the limit, or "".
func (c limitCheck) refused() (string, error) {
	// A client's bookkeeping tools, such as its plan, give an agent no power.
	if !c.tool.IsMCP() && c.tool.Name != "NotebookEdit" && !slices.Contains(spec.CoreTools(), c.tool.Name) {
		return "", nil
	}
	scoped := slices.DeleteFunc(slices.Clone(c.limit.Deny), func(t spec.Tool) bool { return t.Scope == "" })
	if denial := c.DeniedBy(scoped); denial != nil {
		return "use " + denial.Rule.String(), nil
	}
	whole := c.tool
	if c.tool.Name == "Bash" {
		if refused, err := c.refusedCommand(); refused != "" || err != nil || len(c.Changes) == 0 {
			return refused, err
		}
		whole = &ToolCall{Changes: c.tool.Changes, patch: true} // the patch that the command applies
	}
	for _, call := range whole.callsByFile() {
		granted := func(name string) bool { return c.grants(name, call) }
		if !granted(call.Name) && !slices.ContainsFunc(call.names, granted) {
			return "use " + call.Name, nil
		}
	}
	return "", nil
}

// entries returns the entries of the agent's tools that grant the named tool, in
// whole or within a scope.
func (c limitCheck) entries(name string) []spec.Tool {
	if slices.ContainsFunc(c.limit.Deny, func(t spec.Tool) bool { return t.Scope == "" && t.Covers(name) }) {
		return nil
	}
	if !c.limit.Listed {
		return []spec.Tool{{Name: name}}
	}
	return slices.DeleteFunc(slices.Clone(c.limit.Allow), func(t spec.Tool) bool { return !t.Covers(name) })
}

func (c limitCheck) grants(name string, call ToolCall) bool {
	targets := c.Targets
	if (spec.Tool{Name: name}).PathTool() != "" {
		path, _ := cmp.Or(call.Input["file_path"], call.Input["notebook_path"], call.Input["path"]).(string)
		targets = []string{shell.Join(c.tool.Dir, path)}
	}
	return slices.ContainsFunc(c.entries(name), func(entry spec.Tool) bool {
		return entry.Scope == "" || slices.ContainsFunc(targets, func(target string) bool { return c.Grants(entry, target) })
	})
}

func (c limitCheck) refusedCommand() (string, error) {
	entries := c.entries("Bash")
	if len(entries) == 0 && !c.readsByShell {
		return "use Bash", nil
	}
	scoped := func(t spec.Tool) bool { return t.Name == "Bash" && t.Scope != "" }
	if slices.Contains(entries, spec.Tool{Name: "Bash"}) {
		if slices.ContainsFunc(c.limit.Deny, scoped) {
			return "", c.syntaxErr
		}
		return "", nil
	}
	for _, command := range c.Commands {
		listed := len(command.Words) > 0 && policy.GrantsCommand(entries, command) &&
			(c.limit.Allows("Write") || !redirectsToFile(command))
		plainRead := command.ReadOnly() && (c.readsByShell || len(command.Paths) == 0 || c.limit.Allows("Read"))
		if !listed && !plainRead {
			return "run `" + text.Shorten(text.OneLine(cmp.Or(command.String(), c.Line)), 120) + "`", nil
		}
	}
	return "", c.syntaxErr
}

// redirectsToFile reports whether a command changes more than its words alone would.
func redirectsToFile(command shell.Command) bool {
	if len(command.Changes()) == 0 {
		return false
	}
	alone, err := shell.Parse(text.ShellWords(shell.Texts(command.Words)...), command.Dir)
	return err != nil || len(alone) == 0 || len(alone[0].Changes()) < len(command.Changes())
}

const readCommandsOnly = "The shell takes only plain read commands such as cat, ls, rg and git diff, with no redirect to a file."

func (c limitCheck) describe(agent policy.AgentPolicy) string {
	var sentences []string
	if agent.Tools != nil {
		sentences = append(sentences, "Its tools are: "+cmp.Or(strings.Join(agent.Tools, ", "), "none")+".")
	}
	if len(agent.DisallowedTools) > 0 {
		sentences = append(sentences, "It is denied: "+strings.Join(agent.DisallowedTools, ", ")+".")
	}
	if c.readsByShell && len(c.entries("Bash")) == 0 {
		sentences = append(sentences, readCommandsOnly)
	}
	return strings.Join(sentences, " ")
}
