package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An attempt is a tool call in the words of permission rules.
type attempt struct {
	tool  string // empty if the client does not say
	line  string // of a shell command
	paths []string
}

const (
	byHook         = "a hook or the client's own settings refused it; `trellis-gen guard log` shows what guardrails refused"
	byReadOnly     = "the worker is read-only; spawn it with --sandbox " + string(WorkspaceWrite)
	outsideSandbox = "it reaches outside the worker's folder; do it yourself, or spawn the worker with another --cwd"
	bySandbox      = "the sandbox keeps it from the network, .git and other folders; run it yourself, or add an allow rule for it " +
		"to " + trellisdir.Permissions + " and generate"
	maxAdviceLength = 400
)

// refusal is the step of a refused call, with how the caller can allow it.
func (o *Options) refusal(tool, input string, a attempt) eventlog.Call {
	return refused(o.describe(tool, input, a), o.howToAllow(a))
}

func refused(call eventlog.Call, advice string) eventlog.Call {
	call.Status, call.Advice = eventlog.Refused, text.Shorten(text.OneLine(advice), maxAdviceLength)
	return call
}

func (o *Options) howToAllow(a attempt) string {
	if a.tool == "" {
		return "the client does not say which tool this is, so no rule can allow it; do it yourself"
	}
	call, power := policy.Call{Tools: []string{a.tool}, Line: a.line}, PowerOf(spec.Tool{Name: a.tool})
	switch power {
	case Shell:
		call.Commands, _ = shell.Parse(a.line, o.Dir) // a line that cannot be read is named whole
		for _, command := range call.Commands {
			call.Reads = append(call.Reads, pathsOf(command.Paths)...)
			call.Changes = append(call.Changes, pathsOf(command.Changes())...)
		}
	case Read:
		call.Reads = o.absolute(a.paths)
	case Edit:
		call.Tools, call.Changes = []string{"Edit", "Write"}, o.absolute(a.paths)
	}
	call.Folders = policy.FoldersOf(o.Root)
	if i := slices.IndexFunc(o.Deny, call.FallsUnder); i >= 0 {
		file := cmp.Or(o.PackRules[o.Deny[i].String()], trellisdir.Permissions)
		return fmt.Sprintf("the deny or ask rule %s in %s forbids it", o.Deny[i], file)
	}
	switch {
	case o.Sandbox == ReadOnly && power != Read && power != Web:
		return byReadOnly
	case !slices.ContainsFunc(call.Tools, o.grants) || o.denies(call) || power == Shell && !o.agentMayRun(a.line):
		return "it is beyond the agent's tools; add it to them, or spawn another --agent"
	case o.Sandbox == FullAccess:
		return byHook
	case power == Shell:
		return allowAdvice(o.missingAllows(call))
	case power != Read && power != Edit:
		return allowAdvice([]string{a.tool})
	case !o.allInside(o.Dir, a.paths):
		return outsideSandbox
	}
	return byHook
}

// agentMayRun reports whether the agent's own tools, whatever the sandbox, cover a command line.
func (o *Options) agentMayRun(line string) bool {
	agentAlone := Options{Dir: o.Dir, Root: o.Root, Limits: Limits{Sandbox: FullAccess, Tools: o.Tools}}
	return agentAlone.mayRun(line)
}

// missingAllows returns a rule for each command of a line that lacks one.
func (o *Options) missingAllows(call policy.Call) (rules []string) {
	if len(call.Commands) == 0 {
		return []string{spec.Tool{Name: "Bash", Scope: call.Line}.String()}
	}
	for _, command := range call.Commands {
		if len(command.Words) > 0 && !o.reads(command) && !policy.GrantsCommand(o.Allow, command) {
			rules = text.AppendNew(rules, spec.Tool{Name: "Bash", Scope: command.String()}.String())
		}
	}
	return rules
}

func allowAdvice(rules []string) string {
	if len(rules) == 0 {
		return byHook
	}
	for i, rule := range rules {
		rules[i] = text.JSON(rule)
	}
	return fmt.Sprintf("to allow it, add %s to `allow` in %s and spawn the worker again",
		strings.Join(rules, ", "), trellisdir.Permissions)
}
