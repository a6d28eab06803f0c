// Package hook is the one adapter between clients and handlers: a client's
// payload becomes an Event, and the handlers' Reply takes the client's shape.
package hook

import (
	"cmp"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Name is a canonical event name.
type Name = spec.Event

// The canonical events.
const (
	SessionStart     = spec.SessionStart
	UserPromptSubmit = spec.UserPromptSubmit
	PreToolUse       = spec.PreToolUse
	PostToolUse      = spec.PostToolUse
	SubagentStart    = spec.SubagentStart
	Stop             = spec.Stop
)

// An Event is a client's payload in canonical form.
type Event struct {
	Name     Name
	Platform *platforms.Platform
	Root     string // the project's root folder, absolute
	Home     string // the root of the project whose hook entry runs; in a worktree it may not be Root
	Dir      string // the conversation's working folder, absolute
	Session  string // the main conversation's id, if the payload gives one
	// Agent is the sub-agent that is starting or acting, if the payload says.
	Agent      string
	InSubagent bool
	AgentID    string // tells that sub-agent from others of its kind
	Prompt     string
	Tool       *ToolCall // for the tool events
	// Failed is true for a PostToolUse that the client fired as its event for a call that failed.
	Failed bool
	// Repeated is true for a Stop that follows one that a hook blocked.
	Repeated bool
	// ContextLimit is how many bytes of context the client keeps; 0 is all.
	ContextLimit int

	Transcript string // the conversation's log file, if the payload gives one
	Source     string // why a session starts: startup, resume, compact, clear or fork
	// SinceResponse is the age of the last response in a resumed or forked session, if the payload says.
	SinceResponse time.Duration
	// Manifest is the task manifest of the agent in a SubagentStart, if it has one.
	Manifest string
	Policy   *policy.Policy // never nil in an event that the adapter made
	// Personal says that the entry and Policy are the person's. Root is then only the folder that
	// the work is in, which need not be a project, nor trusted.
	Personal bool

	entryPlatform string // whose entry this is; not Platform's if it is borrowed
	payload       fields
	launch        *ToolCall // the call that stands for a SubagentStart
	policyErr     error
}

// Result returns all the text in what a call gave back, in no particular order.
func (e *Event) Result() string { return strings.Join(textsIn(e.payload.value("tool_response")), "\n") }

// A ToolCall is what a tool is about to do, or has done.
type ToolCall struct {
	Name    string // canonical: Bash, Edit, Write, Read, Agent, mcp__server__tool, ...
	Command string // the command line of Bash, or of an MCP tool that is a shell
	Dir     string // where Command runs, absolute
	// PowerShell says that Command is not for a POSIX shell.
	PowerShell bool
	// Reads and Changes also have the path arguments of an MCP tool.
	Reads   []string
	Changes []Change
	Input   map[string]any // in Claude's form

	native  string
	origins map[string]string // where the client has each renamed key of Input
	names   []string          // every canonical tool that the client's tool stands for
	patch   bool
	lines   []string // the parts of Command that each run in a shell of their own
	// mayBeBash says that a PowerShell tool can be switched to Git Bash.
	mayBeBash bool
	// moreAgents are those after the first, where one call launches several.
	moreAgents []string
	unclear    error // why the call's target is unknown
}

// IsMCP reports whether the tool is an MCP server's.
func (t *ToolCall) IsMCP() bool { return spec.Tool{Name: spec.AnyMCP}.Covers(t.Name) }

// Commands parses the command line, as the shell that runs it would.
func (t *ToolCall) Commands() (commands []shell.Command, err error) {
	parse := shell.Parse
	if t.mayBeBash {
		parse = shell.ParseEither
	} else if t.PowerShell {
		parse = shell.ParsePowerShell
	}
	if len(t.lines) < 2 {
		return parse(t.Command, t.Dir)
	}
	for _, line := range t.lines {
		some, unread := parse(line, t.Dir)
		commands, err = append(commands, some...), cmp.Or(err, unread)
	}
	return commands, err
}

// A Change is one file that an edit or a patch writes or deletes.
type Change struct {
	Path    string // absolute; links are not resolved
	Deleted bool
	// Content is the whole new file if Whole, else the text put in place of Old.
	Content, Old string
	Whole        bool
}

// A Reply is a handler's answer. The zero Reply has no opinion.
type Reply struct {
	Context string // text for the model; on SubagentStart, for the sub-agent
	Deny    string // why the call may not run, or the turn may not stop
	Ask     string // why the user must confirm the call; it denies where they cannot
	// Input replaces the tool's input. It is in Claude's form.
	Input map[string]any
}

// A Handler answers events. If it fails, an enforcing handler denies with the
// error as its reason, and any other lets the conversation go on.
type Handler struct {
	Name      string
	Enforcing bool
	Events    []Name // those that it answers; nil is all
	// SubagentsToo adds the SessionStart that some clients fire in a sub-agent, as after its compaction.
	SubagentsToo bool
	// PersonalToo runs it for a person's entry as well as for a project's.
	PersonalToo bool
	Handle      func(*Event) (Reply, error)
}
