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
		{Name: "the task's steps", Enforcing: true, Events: []hook.Name{hook.Stop}, Handle: beforeStop},
		{Name: "the turn's start", Events: []hook.Name{hook.UserPromptSubmit}, Handle: startTurn},
		{Name: "the guardrails' summary", Events: []hook.Name{hook.SessionStart}, Handle: summarize},
	}
}

func keyOf(e *hook.Event) session.Key { return session.ForHook(e.Platform.Name, e.Session) }

// judgeFor returns the judge of a conversation, with its task and waivers.
func (p *Project) judgeFor(e *hook.Event) (*judge, error) {
	t, _ := p.Current(keyOf(e))
	progress, err := p.Progress(t)
	waivers, waiversErr := p.waiversOf(t)
	j := &judge{Project: p, givenRoot: e.Root, hookFiles: e.ProtectedFiles(), progress: progress, waivers: waivers}
	return j, errors.Join(err, waiversErr)
}

func (j *judge) decision(e *hook.Event, gate, subject string) Decision {
	d := Decision{Gate: gate, Subject: subject, Platform: e.Platform.Name}
	if j.progress != nil {
		d.Task = j.progress.Task.Name
	}
	return d
}

func beforeTool(e *hook.Event) (hook.Reply, error) {
	if e.Tool.Command == "" && len(e.Tool.Changes) == 0 {
		return hook.Reply{}, nil
	}
	p, err := open(e.Root)
	if problems, broken := errors.AsType[schemas.Diagnostics](err); broken {
		return p.withBrokenRules(e, problems), nil
	}
	if !p.Rules.HasRules() {
		return hook.Reply{}, nil
	}
	j, err := p.judgeFor(e)
	if err == nil {
		err = j.call(e.Tool)
	}
	decision := j.decision(e, "hook", p.describe(e.Tool))
	if err != nil {
		decision.Verdict = Deny
		p.log(decision)
		return hook.Reply{}, err
	}
	standing, waived := applyWaivers(j.list, j.waivers)
	p.logVerdict(decision, standing, waived)
	if len(standing) == 0 && j.mayChange && (j.progress.unfinished() || len(j.progress.stepsToRecheck()) > 0) {
		j.noteTurn(keyOf(e))
	}
	return hook.Reply{Deny: refusal(standing)}, nil
}

// withBrokenRules denies all but reading, since we cannot tell what the rules
// were meant to forbid.
func (p *Project) withBrokenRules(e *hook.Event, problems schemas.Diagnostics) hook.Reply {
	commands, err := e.Tool.Commands()
	mayWrite := func(c shell.Command) bool { return !c.ReadOnly() }
	if err == nil && len(e.Tool.Changes) == 0 && !slices.ContainsFunc(commands, mayWrite) {
		return hook.Reply{}
	}
	subject := p.describe(e.Tool)
	p.log(Decision{Gate: "hook", Verdict: Deny, Subject: subject, Platform: e.Platform.Name, Rules: []string{"broken rules"}})
	return hook.Reply{Deny: brokenRules(problems)}
}

func brokenRules(problems schemas.Diagnostics) string {
	first := problems.Sorted()[0]
	return fmt.Sprintf("The project's guardrails are broken, so only reading is allowed: %s. Ask the user to repair the file.",
		strings.TrimSuffix(first.String()+"; "+first.Hint, "; "))
}

func (p *Project) describe(tool *hook.ToolCall) string {
	if len(tool.Changes) == 0 {
		return tool.Command
	}
	words := []string{tool.Name}
	for _, change := range tool.Changes {
		name, inside := below(change.Path, p.Root)
		if !inside {
			name = change.Path
		}
		words = append(words, name)
	}
	return strings.Join(slices.Compact(words), " ")
}

func refusal(standing []Violation) string {
	var lines []string
	for _, v := range standing[:min(len(standing), maxReasons)] {
		where := ""
		if v.Line > 0 {
			where = v.Path + ": "
		}
		lines = append(lines, "Blocked by a guardrail: "+where+v.toAgent())
	}
	if more := len(standing) - maxReasons; more > 0 {
		lines = append(lines, "And "+text.Count(more, "other violation")+".")
	}
	return strings.Join(lines, "\n")
}

func summarize(e *hook.Event) (hook.Reply, error) {
	p, err := open(e.Root)
	if problems, broken := errors.AsType[schemas.Diagnostics](err); broken {
		return hook.Reply{Context: brokenRules(problems)}, nil
	}
	if !p.Rules.HasRules() {
		return hook.Reply{}, nil
	}
	j, err := p.judgeFor(e)
	return hook.Reply{Context: p.summary(j.progress)}, err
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
