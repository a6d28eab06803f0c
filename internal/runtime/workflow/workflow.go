// Package workflow writes the text that tells an agent where the work stands: an outline at
// the start of a conversation, a reminder with each prompt, and a task's files for a
// sub-agent. Hooks send it to the client, and the context command prints the same text on
// request.
package workflow

import (
	"errors"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

var errNoWorkflow = errors.New("there is no " + trellisdir.Workflow)

// Handler adds the workflow's context to a client's events.
var Handler = hook.Handler{Name: "workflow", Handle: handle}

func handle(event *hook.Event) (reply hook.Reply, err error) {
	conversation := func() *Conversation {
		return open(event.Root, session.ForHook(event.Platform.Name, event.Session), event.Platform)
	}
	switch {
	case event.Name == hook.SubagentStart && event.Manifest != "":
		reply.Context = conversation().launchContext(event.Manifest, event.Prompt, event.ContextLimit)
	case !event.Policy.Workflow:
	case event.Name == hook.UserPromptSubmit:
		reply.Context, err = conversation().reminder(event.Prompt, event.ContextLimit)
	case event.Name == hook.SessionStart && os.Getenv(strings.ToUpper(event.Platform.Name)+"_NON_INTERACTIVE") != "1":
		reply.Context, err = conversation().Opening(event.ContextLimit)
	}
	if errors.Is(err, errNoWorkflow) {
		err = nil // a team may want the built-in pack and no workflow
	}
	return reply, err
}

// FirstWords returns what a new conversation of a client would be told at its start, and
// with its first prompt. Both are empty without a workflow.
func FirstWords(root string, platform *platforms.Platform) (opening, reminder string) {
	c := open(root, session.ForHook(platform.Name, "new"), platform)
	opening, _ = c.Opening(platform.Hooks.ContextLimit)
	reminder, _ = c.reminder("", platform.Hooks.ContextLimit)
	return opening, reminder
}

// A Conversation is a project as one conversation sees it.
type Conversation struct {
	store    *task.Store
	config   spec.Config
	key      session.Key
	audience workflowmd.Audience
}

// Join returns the view of the conversation that runs a command. Its key
// tells the platform, unless it is a plain terminal.
func Join(root string, key session.Key) *Conversation {
	platform, _ := platforms.Open(os.DirFS(root)).Get(key.Platform())
	return open(root, key, platform)
}

func open(root string, key session.Key, platform *platforms.Platform) *Conversation {
	// A mistake in the config must not leave an agent without context; validate reports it.
	config, _ := spec.ReadConfig(os.DirFS(root))
	c := &Conversation{store: task.Open(root), config: config, key: key}
	if platform != nil {
		c.audience = c.audienceOf(platform)
	}
	return c
}

func (c *Conversation) audienceOf(platform *platforms.Platform) workflowmd.Audience {
	return workflowmd.Audience{Platform: platform.Name, Title: platform.Title, Inline: platform.Dispatch(c.config) == spec.Inline}
}

// readWorkflow returns the parts of workflow.md that can be read, and the errors in the rest.
func (c *Conversation) readWorkflow() (*workflowmd.Workflow, schemas.Diagnostics, error) {
	tree, err := fsx.OpenTree(c.store.Root)
	if err != nil {
		return nil, nil, err
	}
	w, damage := workflowmd.Read(tree)
	if w == nil {
		return nil, nil, exit.Errorf(exit.Usage, "%w; %s writes the default one", errNoWorkflow, c.command("eject workflow"))
	}
	return w, damage, nil
}

// damageNotice asks the model to tell the user about an error in workflow.md, since few
// clients show what a hook prints.
func damageNotice(damage schemas.Diagnostics) string {
	if len(damage) == 0 {
		return ""
	}
	return "Tell the user that the workflow is damaged: " + inline(damage[0].String())
}

// read returns a passage as this conversation's platform sees it, calling this
// program by its configured name.
func (c *Conversation) read(passage workflowmd.Passage) string {
	return renameProgram(passage.For(c.audience), c.config.Runtime.Command)
}

// renameProgram replaces this program's name wherever it starts a command: a
// line, inline code, or a part of a shell line.
func renameProgram(prose, command string) string {
	const name = "trellis-gen "
	var out strings.Builder
	for {
		before, after, found := strings.Cut(prose, name)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		lead := strings.TrimRight(out.String(), " \t")
		if lead == "" || strings.IndexByte("\n`(&;$", lead[len(lead)-1]) >= 0 {
			out.WriteString(command + " ")
		} else {
			out.WriteString(name)
		}
		prose = after
	}
}

// command returns a call of this program, as inline code.
func (c *Conversation) command(args string) string {
	return "`" + c.config.Runtime.Command + " " + args + "`"
}

// tagged wraps the lines that are not empty in a tag.
func tagged(tag string, lines ...string) string {
	name, _, _ := strings.Cut(tag, " ")
	return "<" + tag + ">\n" + joinNonEmpty("\n", lines...) + "\n</" + name + ">"
}

func joinNonEmpty(separator string, parts ...string) string {
	kept := make([]string, 0, len(parts))
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// inline makes a value from a task's files safe to put in one line of our text: it is short,
// has no line end, and cannot close our tag.
func inline(value string) string {
	return strings.ReplaceAll(text.Shorten(text.OneLine(value), 300), "</", `<\/`)
}

// clip cuts s to at most limit bytes, between characters.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit, 0)
	for end > 0 && end > limit-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// clipLines cuts s to the whole lines that fit in limit bytes, if any does.
func clipLines(s string, limit int) string {
	cut := clip(s, limit)
	if end := strings.LastIndexByte(cut, '\n'); len(cut) < len(s) && end > 0 {
		return cut[:end]
	}
	return cut
}
