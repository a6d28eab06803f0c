package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// maxReasons is how many violations one refusal lists, to keep it short for the model.
const maxReasons = 5

// Handlers returns the guardrails' part in a client's hooks.
func Handlers() []hook.Handler {
	return []hook.Handler{
		{Name: "the guardrails", Enforcing: true, Events: []hook.Name{hook.PreToolUse}, Handle: beforeTool},
		{Name: "the check after a call", Events: []hook.Name{hook.PostToolUse}, Handle: afterTool},
		{Name: "the task's steps", Enforcing: true, Events: []hook.Name{hook.Stop}, Handle: beforeStop},
		{Name: "the turn's start", Events: []hook.Name{hook.UserPromptSubmit}, Handle: startTurn},
		{Name: "the guardrails' summary", Events: []hook.Name{hook.SessionStart}, Handle: summarize},
	}
}

func keyOf(e *hook.Event) session.Key { return session.ForHook(e.Platform.Name, e.Session) }

// reviewFor starts on a hook's event. The review is usable even if the rules are broken.
func reviewFor(e *hook.Event) *review {
	origin, err := open(originOf(e))
	r := newReview(origin)
	r.key, r.givenRoot, r.hookFiles, r.fault = keyOf(e), e.Root, e.ProtectedFiles(), err
	return r
}

func (j *judge) decision(e *hook.Event, gate, subject string) Decision {
	d := Decision{Gate: gate, Subject: subject, Platform: e.Platform.Name, Session: j.key}
	if j.progress != nil {
		d.Task = j.progress.Task.Name
	}
	return d
}

// mayWrite reports whether a call is more than a read.
func mayWrite(tool *hook.ToolCall) bool {
	if len(tool.Changes) > 0 || tool.IsMCP() {
		return true
	}
	commands, err := tool.Commands()
	return err != nil || slices.ContainsFunc(commands, func(c shell.Command) bool { return !c.ReadOnly() })
}

func beforeTool(e *hook.Event) (hook.Reply, error) {
	if e.Tool.Command == "" && len(e.Tool.Changes) == 0 && !e.Tool.IsMCP() || judgedAlready(e) {
		return hook.Reply{}, nil
	}
	r := reviewFor(e)
	err := r.call(e.Tool)
	j := r.in(e.Tool.Dir)
	decision := j.decision(e, "hook", j.describe(e.Tool))
	problems, broken := errors.AsType[schemas.Diagnostics](err)
	switch {
	case broken && !mayWrite(e.Tool), err == nil && !r.hasRules():
		return hook.Reply{}, nil
	case broken: // we cannot tell what the rules were meant to forbid
		decision.Verdict, decision.Rules = Deny, []string{"broken rules"}
		j.log(decision)
		return hook.Reply{Deny: brokenRules(problems)}, nil
	case err != nil:
		decision.Verdict = Deny
		j.log(decision)
		return hook.Reply{}, err
	}
	standing, waived := applyWaivers(r.list, j.waivers)
	j.logVerdict(decision, standing, waived)
	if len(standing) == 0 && mayWrite(e.Tool) {
		if j.progress.unfinished() || len(j.progress.stepsToRecheck()) > 0 {
			j.noteTurn()
		}
		for _, place := range r.places(e.Tool) {
			place.markStart(e.Tool)
		}
	}
	return hook.Reply{Deny: listViolations("Blocked by a guardrail: ", standing)}, nil
}

func brokenRules(problems schemas.Diagnostics) string {
	first := problems.Sorted()[0]
	return fmt.Sprintf("The project's guardrails are broken, so only reading is allowed: %s. Ask the user to repair the file.",
		strings.TrimSuffix(first.String()+"; "+first.Hint, "; "))
}

func listViolations(opening string, standing []Violation) string {
	var lines []string
	for _, v := range standing[:min(len(standing), maxReasons)] {
		where := ""
		if v.Line > 0 {
			where = v.Path + ": "
		}
		lines = append(lines, opening+where+v.toAgent())
	}
	if more := len(standing) - maxReasons; more > 0 {
		lines = append(lines, "And "+text.Count(more, "other violation")+".")
	}
	return strings.Join(lines, "\n")
}

func summarize(e *hook.Event) (hook.Reply, error) {
	j := reviewFor(e).in(e.Dir)
	if problems, broken := errors.AsType[schemas.Diagnostics](j.fault); broken {
		return hook.Reply{Context: brokenRules(problems)}, nil
	}
	if !j.Rules.HasRules() {
		return hook.Reply{}, nil
	}
	return hook.Reply{Context: j.summary(j.progress)}, j.fault
}

// Summary is what a new conversation is told of the guardrails of the project at root.
func Summary(root string) string {
	p, err := open(root)
	if err != nil || !p.Rules.HasRules() {
		return ""
	}
	return p.summary(nil)
}

// summary tells an agent the rules in a few lines, however many there are.
func (p *Project) summary(progress *Progress) string {
	const maxLine = 240
	command := p.command()
	lines := []string{
		"<guardrails>",
		"Hooks enforce these rules, and only a person can change or waive them. `" + command + " guard status` lists them all.",
	}
	var kinds []guardrules.Kind
	details := map[guardrules.Kind][]string{}
	for _, rule := range p.describeRules() {
		if details[rule.Kind] == nil {
			kinds = append(kinds, rule.Kind)
		}
		details[rule.Kind] = append(details[rule.Kind], rule.Detail)
	}
	for _, kind := range kinds {
		lines = append(lines, text.Shorten(fmt.Sprintf("- %s: %s", kind, strings.Join(details[kind], "; ")), maxLine))
	}
	if len(p.Rules.Checkpoints) > 0 {
		lines = append(lines, "Pass a checkpoint with `"+command+" guard checkpoint NAME`, after your last edit.")
	}
	if progress.unfinished() {
		lines = append(lines, "Current task: "+p.NextStep(progress.Open()[0]))
	} else if len(p.Rules.Workflows) > 0 {
		lines = append(lines, "Finish each step of a task with `"+command+" guard step done NAME --output KEY=VALUE`.")
	}
	lines = append(lines, "`"+command+" guard check` judges your changes before you commit.", "</guardrails>")
	return strings.Join(lines, "\n")
}
