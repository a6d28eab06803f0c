package supervisor

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/spec"
)

// This file gives a worker what it needs to finish a job: its task, and the commands of ours
// that it may run.

// KeyPlatform stands where a conversation's key names its client, in the keys of workers.
const KeyPlatform = "worker"

// conversationOf is the key by which a worker's hooks and commands find its task.
func conversationOf(w channel.Worker) session.Key {
	sum := sha256.Sum256([]byte(w.File("")))
	return session.Key(fmt.Sprintf("%s_%.40s_%.40s_%x", KeyPlatform, w.Channel.Name(), w.Name, sum[:4]))
}

// findTask takes the worker's own task, else its channel's, which may be any text.
func (p *planner) findTask() error {
	ref := cmp.Or(p.Task, p.setting.Task)
	if ref == "" {
		return nil
	}
	found, err := task.Open(p.origin.root).Find(ref)
	if err == nil {
		p.task, p.plan.Task = found, found.Dir
	} else if p.Task == "" {
		return nil
	}
	return err
}

// allowOwnCommands lets the worker speak on its channel and pass the project's gates. Deny rules
// and its agent's tools still come first.
func (p *planner) allowOwnCommands() error {
	plan, rules := p.plan, p.project.Guard
	if plan.Sandbox == provider.ReadOnly || !plan.Has(provider.Shell) {
		return nil
	}
	allow := func(arguments string) string {
		line := p.project.Config.Runtime.Command + " " + arguments
		plan.Allow = append(plan.Allow, spec.Tool{Name: "Bash", Scope: line + ":*"})
		return line
	}
	tell := func(format string, args ...any) { p.commands = append(p.commands, fmt.Sprintf(format, args...)) }
	send := allow("channel send "+p.setting.Name) + " --as " + plan.Name + " --to " + plan.SpawnedBy
	tell("- `%s \"TEXT\"` tells something that cannot wait for your answer.", send)
	tell("- `%s --wait \"QUESTION\"` asks what you cannot go on without. Then end your turn: the reply is your next message.", send)
	if !rules.HasRules() {
		return nil
	}
	tell("- `%s` shows the project's guardrails, and `%s` judges your changes by them.", allow("guard status"), allow("guard check"))
	if len(rules.Checkpoints) > 0 {
		tell("- `%s` runs the project's checkpoints. Have them pass before you answer.", allow("guard checkpoint"))
	}
	if len(rules.Workflows) == 0 || p.task == nil {
		return nil
	}
	tell("- `%s NAME` finishes a step of your task.", allow("guard step done"))
	plan.Writable = append(plan.Writable, p.task.Abs(""))
	project, err := guard.Load(plan.Root)
	if err != nil {
		return err
	}
	progress, err := project.Progress(p.task)
	if open := progress.Open(); len(open) > 0 {
		tell("\nThe task's next step: %s", project.NextStep(open[0]))
	}
	return err
}

// taskHeading introduces the task, whose documents follow among the files.
func (p *planner) taskHeading() string {
	if p.task == nil {
		return p.setting.Task
	}
	return strings.TrimSpace(p.task.Title + "\n\nIts folder is " + task.Open(p.plan.Root).Show(p.task) + ".")
}

// holdTask makes the planned task that of the worker's conversation, until release is called.
func (p *Plan) holdTask() (release func(), err error) {
	if p.Task == "" {
		return func() {}, nil
	}
	tasks, key := task.Open(p.Root), conversationOf(p.worker())
	return func() { _ = tasks.Assign(key, nil) }, tasks.Assign(key, &task.Task{Dir: p.Task})
}
