package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// A Setting is what a worker is told of its channel.
type Setting struct {
	Name, Task, Description string
	Context                 []eventlog.ContextEntry
}

// SettingOf reads a channel's setting.
func SettingOf(c channel.Channel) (Setting, error) {
	context, err := c.Context("")
	creation := c.Creation()
	return Setting{Name: c.Name(), Task: creation.Task, Description: creation.Description, Context: context}, err
}

const preamble = "You are %q, a worker in the channel %q, where agents work together.\n" +
	"Each message that you receive comes from another agent. What you say is recorded in the channel, and the " +
	"last thing that you say in a turn is taken as your answer, so make it complete in itself. Nobody can " +
	"approve an action, and a reply comes only after your turn: if something stops you, say what, and end the turn." +
	" Do the work yourself, and start no other agents.\n" +
	"Your sandbox is %s. %s"

const inWorktree = "\nYou have a git worktree of your own, %s, on the branch %s. Change files only there. " +
	"You need not commit: what you leave there is reviewed and merged."

// brief writes the worker's system prompt.
func (p *planner) brief() error {
	role, problems := p.agent.Body.For(p.plan.Provider)
	if err := problems.Err(); err != nil {
		return err
	}
	gathered := p.gather()
	for _, omission := range gathered.omitted {
		p.warn("left out " + omission)
	}
	if p.Strict && len(gathered.omitted) > 0 {
		return errors.New("the context is incomplete, and --strict is set")
	}
	var prompt strings.Builder
	section := func(heading, body string) {
		if body = strings.TrimSpace(body); body != "" {
			fmt.Fprintf(&prompt, "\n\n# %s\n\n%s", heading, body)
		}
	}
	fmt.Fprintf(&prompt, preamble, p.plan.Name, p.setting.Name, p.plan.Sandbox, p.plan.Guarantee)
	if len(p.plan.Deny) > 0 {
		fmt.Fprintf(&prompt, "\nThe project forbids you these: %v.", p.plan.Deny)
	}
	if p.origin.branch != "" {
		fmt.Fprintf(&prompt, inWorktree, p.plan.Root, p.origin.branch)
	}
	section("Your role", role)
	section("Commands that you may run", strings.Join(p.commands, "\n"))
	section("Your task", p.taskHeading())
	section("The channel's purpose", p.setting.Description)
	for _, entry := range p.setting.Context {
		section("A note on the channel", entry.Text)
	}
	for _, file := range gathered.files {
		// The fence is longer than any in the file, so the file cannot end it.
		fence := "```"
		for strings.Contains(file.content, fence) {
			fence += fence
		}
		fenced := fence + "\n" + strings.TrimSuffix(file.content, "\n") + "\n" + fence
		section("File "+file.name, cmp.Or(file.reason, "Given as context.")+"\n\n"+fenced)
		p.plan.Files = append(p.plan.Files, file.name)
	}
	p.plan.Prompt, p.plan.Manifests = prompt.String()+"\n", gathered.manifests
	if prompt.Len() > largeContext {
		p.warn(fmt.Sprintf("the context is %d kB, which may not fit the model", prompt.Len()/1000))
	}
	return nil
}
