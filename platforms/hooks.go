package platforms

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Hooks describes a client's hooks: where they are registered, what the client
// sends them, and which answers it understands.
type Hooks struct {
	// Absent says that the client runs no hooks for a project, so that none are missing from the platform.
	Absent bool `toml:"absent"`
	// ByUser says that such a client runs a user's own hooks, which then serve each project that it trusts.
	ByUser  bool        `toml:"by_user"`
	Entries HookEntries `toml:"entries"`
	// Events maps the canonical events that the client has to its own names.
	Events map[spec.Event]string `toml:"events"`
	// SkipWhen names, by event, a payload field that is set when the client fires
	// the event at a moment that the canonical one does not cover.
	SkipWhen map[spec.Event]string `toml:"skip_when"`
	// SkipUnless is the same for a text field that is empty at such a moment.
	SkipUnless map[spec.Event]string `toml:"skip_unless"`
	// Verbatim says that users' hooks can read the client's payload, and the
	// client their answers, with no translation.
	Verbatim bool `toml:"verbatim"`
	// ProjectVariable names the folder that the conversation started in.
	ProjectVariable string `toml:"project_variable"`

	// Payload and Input map canonical keys to dotted paths in the client's payload
	// and tool input. The first path present wins, and the canonical key is tried last.
	Payload map[string][]string `toml:"payload"`
	Input   map[string][]string `toml:"input"`
	Replies []HookReply         `toml:"replies"`
	// Borrowers are the other clients that also run this client's entries.
	Borrowers []Borrower `toml:"borrowers"`

	HookCalls   `toml:"calls"`
	HookContext `toml:"context"`

	// Tools maps canonical tools, and DeleteTool, to the names that hooks see.
	Tools map[string][]string
	// powerShell lists the shell tools that take PowerShell on every system.
	powerShell []string
	// alsoCanonical has the tools that a matcher selects by their canonical name too.
	alsoCanonical map[string]bool
}

// HookCalls says how a client's tool calls look to a hook.
type HookCalls struct {
	// NamesAgent says that a tool call inside a sub-agent names the agent.
	NamesAgent bool `toml:"names_agent"`
	// HidesAgent says that such a call looks just like one of the main conversation's.
	HidesAgent bool `toml:"hides_agent"`
	// MainAgent is the agent_id that the client gives the main conversation, if it gives one.
	MainAgent string `toml:"main_agent"`
	// ReadsByShell says that the client has no tool but the shell to read with.
	ReadsByShell bool `toml:"reads_by_shell"`
	// PowerShellOnWindows lists the shell tools that take PowerShell only there, unless
	// the user has switched them to Git Bash.
	PowerShellOnWindows []string `toml:"powershell_on_windows"`
	// TakesLists says that tools take a list of commands, files, patterns or addresses, perhaps
	// as JSON text. Each command runs in a shell of its own.
	TakesLists bool `toml:"takes_lists"`
	// MCPNames are the forms of an MCP tool's name, such as "mcp_{server}_{tool}".
	MCPNames []string `toml:"mcp_names"`
	// Wrappers are tools that call another tool, which fires the event again.
	Wrappers []string `toml:"wrappers"`
	// SearchSkipsDenied says that the search tool leaves out the files that the client's own rules deny.
	SearchSkipsDenied bool `toml:"search_skips_denied"`
	// Unjudged lists the tools that name no file, command or address, or that no hook is told of.
	Unjudged []string `toml:"unjudged"`
	// OfferedAs has the tools that the model knows by another name than hooks do, each with the hooks' name.
	OfferedAs map[string]string `toml:"offered_as"`
	// FailureEvent is what the client fires in place of PostToolUse after a call that failed.
	FailureEvent string `toml:"failure_event"`
	// PathMark is a prefix that the client drops from a tool's path.
	PathMark string `toml:"path_mark"`
}

// HookContext says what a client does with the text that hooks add for the model.
type HookContext struct {
	// SubagentRoute is how the text reaches a sub-agent, or empty if it cannot.
	SubagentRoute SubagentRoute `toml:"subagent_route"`
	// ContextLimit is how many bytes of one hook's text are kept; 0 is all.
	ContextLimit int `toml:"limit"`
	// ResultLimit takes its place for text that comes with a call's result.
	ResultLimit int `toml:"result_limit"`
	// ContextTag is the XML element in which the client puts the text from the
	// session's start before the first prompt.
	ContextTag string `toml:"tag"`
	// Loads lists the canonical tools with which the client loads scoped text by itself. See SendsScoped.
	Loads map[OwnLoading][]string `toml:"loads"`
	// LoadsOnce is set if it does not do so again after a compaction.
	LoadsOnce OnceFor `toml:"loads_once"`
	// PlainRead matches the command lines that the client takes for a Read when it does that.
	PlainRead *Pattern `toml:"plain_read"`
	// A client that fires no SessionStart after a compaction may have a CompactEvent for it, or
	// write a CompactedMark in the conversation's log.
	CompactEvent  string `toml:"compact_event"`
	CompactedMark string `toml:"compacted_mark"`
	// LostOnResume says that a resumed conversation lacks the text that hooks added to calls.
	LostOnResume bool `toml:"lost_on_resume"`
}

// DeleteTool is the key in [tools] for tools that delete a file. The source has
// no such tool, so a call of one counts as an Edit.
const DeleteTool = "Delete"

// A SubagentRoute is a way for context to reach a sub-agent.
type SubagentRoute string

// The values of SubagentRoute.
const (
	AtStart  SubagentRoute = "start"  // as the answer to the client's own start event
	AtLaunch SubagentRoute = "launch" // in the prompt of the tool call that launches it
)

// DeliversContext reports whether a hook can give a sub-agent its task context.
func (h *Hooks) DeliversContext() bool { return h.SubagentRoute != "" }

// GivesContext reports whether a hook on an event can add text for the model.
func (h *Hooks) GivesContext(event spec.Event) bool {
	return h.Events[event] != "" && h.Reply(Context, event) != nil
}

// RunsPowerShell reports whether a shell tool takes PowerShell on an operating system.
func (h *Hooks) RunsPowerShell(tool, goos string) bool {
	return slices.Contains(h.powerShell, tool) || h.RunsEitherShell(tool, goos)
}

// RunsEitherShell reports whether a shell tool may take bash in place of PowerShell.
func (h *Hooks) RunsEitherShell(tool, goos string) bool {
	return goos == "windows" && slices.Contains(h.PowerShellOnWindows, tool)
}

// Classifies reports whether the platform says what a tool that the client offers is.
func (h *Hooks) Classifies(tool string) bool {
	for _, names := range h.Tools {
		if slices.Contains(names, tool) {
			return true
		}
	}
	return slices.Contains(slices.Concat(h.Unjudged, h.Wrappers), tool) || h.OfferedAs[tool] != "" ||
		h.Entries.Matchers == SameNames && (slices.Contains(spec.CoreTools(), tool) || tool == "NotebookEdit")
}

// CanDeny reports whether a hook can stop a tool call.
func (h *Hooks) CanDeny() bool {
	deny := h.Reply(Deny, spec.PreToolUse)
	return h.Entries.File != "" && h.Events[spec.PreToolUse] != "" && deny != nil && deny.readable()
}

// A HookGap is why a client's hooks cannot hold an agent to a project's rules.
type HookGap struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
}

// HookGap returns nil if a hook can recognise and stop the client's shell
// commands and changes to files.
func (p *Platform) HookGap() *HookGap {
	h := &p.Hooks
	gap := func(problem, fix string) *HookGap {
		fix += " in " + projectFile(p.Name) + ", or take " + p.Name + " out of `platforms` in " + trellisdir.Config
		return &HookGap{problem, fix}
	}
	switch {
	case h.ByUser && h.Entries.File == "":
		return &HookGap{"it runs only a user's own hooks", "once each user has run `trellis-gen init -g --platforms " + p.Name +
			"`, those hold the project's rules, and `accept` can say so"}
	case h.Absent && h.Entries.File == "":
		fix := "live with that by `accept: [" + p.Name + "]`, or take " + p.Name + " out of `platforms` in " + trellisdir.Config
		return &HookGap{"it runs no hooks for a project", fix}
	case h.Entries.File == "":
		return gap("the platform describes no hooks", "add [hooks]")
	case h.Events[spec.PreToolUse] == "":
		return gap("the platform has no hook before a tool call", "add PreToolUse to [hooks.events]")
	case h.Reply(Deny, spec.PreToolUse) == nil:
		return gap("the platform's hooks have no reply that stops a tool call", "add a deny on PreToolUse to hooks.replies")
	case !h.CanDeny():
		return gap("the reply that should stop a tool call is empty or is not valid JSON",
			"give it `exit = 2`, or a `stdout` with $text outside quotes,")
	}
	if key, meant := h.misspeltTool(); key != "" {
		return gap("the platform has "+key+" in [tools], which is no canonical tool", "write "+meant)
	}
	if h.Entries.Matchers == SameNames {
		return nil
	}
	// One of Write and Edit is enough for a client that does not have the other.
	writes := h.Tools["Write"] != nil || h.Tools["Edit"] != nil
	unnamed := slices.DeleteFunc([]string{"Bash", "Write", "Edit"}, func(tool string) bool {
		return h.Tools[tool] != nil || tool != "Bash" && writes && p.Tools[tool] == nil
	})
	if len(unnamed) == 0 {
		return nil
	}
	return gap("the platform does not say what its hooks call "+strings.Join(unnamed, " or "), "add the names to [tools]")
}

// misspeltTool finds a key of [tools] that looks meant for a shell or editing
// tool which has no names. Any key is valid there, so the schema lets it pass.
func (h *Hooks) misspeltTool() (key, meant string) {
	known := spec.KnownTools()
	for _, key := range slices.Sorted(maps.Keys(h.Tools)) {
		if key == DeleteTool || slices.Contains(known, key) {
			continue
		}
		if meant := schemas.Nearest(key, []string{"Bash", "Write", "Edit"}); meant != "" && h.Tools[meant] == nil {
			return key, meant
		}
	}
	return "", ""
}

// CanAsk reports whether a hook can have the user confirm a tool call.
func (h *Hooks) CanAsk() bool { return h.Reply(Ask, spec.PreToolUse) != nil }

// support is one word for how fully the client runs users' hooks.
func (h *Hooks) support() string {
	switch {
	case len(h.Events) == 0:
		return "none"
	case h.Entries.Layout == Plugin:
		return "plugin"
	case h.Events[spec.SubagentStart] == "" && !h.DeliversContext():
		return "partial"
	}
	return "native"
}

// Matcher returns the client's matcher for some canonical tools. It is empty,
// which matches every tool, where the client's names cannot be listed.
func (h *Hooks) Matcher(tools ...string) string {
	var natives []string
	for _, tool := range tools {
		if tool == spec.AnyMCP && h.Entries.MCPMatcher != "" {
			natives = append(natives, h.Entries.MCPMatcher)
			continue
		}
		if _, _, isMCP := (spec.Tool{Name: tool}).MCP(); isMCP || h.Entries.Matchers == "" {
			return ""
		}
		names := h.Tools[tool]
		if tool == "Edit" {
			names = slices.Concat(names, h.Tools[DeleteTool])
		}
		if names == nil || h.Entries.Matchers == SameNames || h.alsoCanonical[tool] {
			names = append(slices.Clone(names), tool)
		}
		for _, name := range names {
			if !slices.Contains(natives, name) {
				natives = append(natives, name)
			}
		}
	}
	if h.Entries.Matchers == Anchored {
		return "^(" + strings.Join(natives, "|") + ")$"
	}
	return strings.Join(natives, "|")
}

// HookEntries says how hooks are registered with the client.
type HookEntries struct {
	File   string     `toml:"file"`
	Layout HookLayout `toml:"layout"`
	// Comments says that the client accepts comments in the file.
	Comments bool `toml:"comments"`
	// Template writes the file of a Plugin.
	Template string `toml:"template"`
	// Script stands in for the Plugin in builds of the client that load none.
	Script HookScript `toml:"script"`
	// RunsAgents says that the Plugin also supplies the client's sub-agents.
	RunsAgents bool `toml:"runs_agents"`
	// At is the path of keys to the table of events, or to a List.
	At []string `toml:"at"`
	// Header holds the other top-level keys that the file needs.
	Header map[string]any `toml:"header"`
	// Hides is a second place for hooks. The client ignores an event there if File has it too.
	Hides HookPlace `toml:"hides"`
	// Local is a personal settings file that the client loads from git's root even when it
	// starts in a sub-folder. It gets a copy of the entry that judges calls.
	Local string `toml:"local"`
	// ForProjects is for a user.toml. The person's entry then also enforces the rules of a trusted
	// project, since the client loads none of that project's entries when it starts in a sub-folder.
	ForProjects bool `toml:"for_projects"`
	// Switches are the other files that can turn hooks off; "~/" is the home folder.
	Switches []string `toml:"switches"`

	Matchers MatcherStyle `toml:"matchers"`
	// MCPMatcher selects every MCP tool. Without it, an entry for them matches all tools.
	MCPMatcher string `toml:"mcp_matcher"`
	// Milliseconds says that timeouts are not in seconds.
	Milliseconds bool `toml:"milliseconds"`
	// MaxSeconds is the longest timeout that the client understands; 0 is any.
	MaxSeconds int `toml:"max_seconds"`
	// Combine lists the events on which only one entry's answer counts.
	Combine []spec.Event `toml:"combine"`
	// Expands says that the client replaces $NAME in a command, even in quotes.
	Expands bool `toml:"expands"`
	// Shells are those that may be given an entry's line. Without any, it is POSIX.
	Shells []Shell `toml:"shells"`
	// WindowsKey is the entry's key for a second line, which only PowerShell is given.
	WindowsKey string `toml:"windows_key"`
	// ContextFields are added to entries that may answer with context.
	ContextFields map[string]any `toml:"context_fields"`
	Missing       WhenMissing    `toml:"missing"`
}

// Allowed returns as much of a timeout as the client understands.
func (e *HookEntries) Allowed(timeout time.Duration) time.Duration {
	if e.MaxSeconds == 0 {
		return timeout
	}
	return min(timeout, time.Duration(e.MaxSeconds)*time.Second)
}

// OnlyPOSIX reports whether an entry's line is read by no other kind of shell.
func (e *HookEntries) OnlyPOSIX() bool {
	return !slices.ContainsFunc(e.Shells, func(shell Shell) bool { return shell != POSIX })
}

// Files lists the project's files that may hold our entries.
func (e *HookEntries) Files() []string {
	return slices.DeleteFunc([]string{e.File, e.Hides.File}, func(file string) bool { return file == "" })
}

// Groups reports whether an event's elements are groups, each with a list of commands.
func (e *HookEntries) Groups(event spec.Event) bool {
	return e.Layout == Groups || e.Layout == ToolGroups && event.AboutTool()
}

// OneList reports whether the entries of all events are in one list, where each names its event.
func (e *HookEntries) OneList() bool { return e.Layout == List || e.Layout == Tables }

// Controls lists every file that decides whether our entries run.
func (e *HookEntries) Controls() []string {
	if e.Script.File != "" {
		return slices.Concat(e.Files(), []string{e.Script.File}, e.Switches)
	}
	return append(e.Files(), e.Switches...)
}

// A HookScript is a program that a client finds by its name, and runs before each tool call.
type HookScript struct {
	File     string `toml:"file"`
	Template string `toml:"template"`
	// For names the builds of the client that need it.
	For string `toml:"for"`
}

// A HookPlace is a table of events in a file.
type HookPlace struct {
	File string   `toml:"file"`
	At   []string `toml:"at"`
}

// WhenMissing holds what follows the command, so that an entry does the right
// thing when this program is not installed. $advice says how to install it,
// and $refusal is the client's deny reply with that advice, as a shell word.
type WhenMissing struct {
	Pass           string `toml:"pass"`
	PassCall       string `toml:"pass_call"` // in place of Pass, before a tool call
	PassExit       string `toml:"pass_exit"` // in place of Pass, after a user's hook that refuses by exit code
	Quiet          string `toml:"quiet"`     // in place of Pass, where the client would report the failure after every call
	Warn           string `toml:"warn"`      // in place of Block where the config says so; $warning says what is not enforced
	Block          string `toml:"block"`
	BlockSubagents string `toml:"block_subagents"`
	// WindowsBlock and WindowsBlockSubagents follow the line under WindowsKey.
	WindowsBlock          string `toml:"windows_block"`
	WindowsBlockSubagents string `toml:"windows_block_subagents"`
	// Group puts such a line in parentheses, for a client that appends its payload
	// as a here-document, which would reach only the last command.
	Group bool `toml:"group"`
	// BlockFields are added to entries that must block.
	BlockFields map[string]any `toml:"block_fields"`
}

// A Shell is a kind of shell that a client runs hooks in.
type Shell string

// The values of Shell.
const (
	POSIX       Shell = "sh" // also bash and zsh
	Fish        Shell = "fish"
	Cmd         Shell = "cmd"
	PowerShell5 Shell = "powershell"
	PowerShell7 Shell = "pwsh"
)

// A HookLayout is the shape of a client's hook file.
type HookLayout string

// The values of HookLayout.
const (
	Groups     HookLayout = "groups"      // EVENT: [{matcher, hooks: [{type, command, timeout}]}]
	Flat       HookLayout = "flat"        // EVENT: [{type, command, timeout, matcher}]
	ToolGroups HookLayout = "tool-groups" // Groups for the tool events, Flat for the rest
	List       HookLayout = "list"        // [{name, trigger, matcher, action: {type, command}, timeout}]
	Tables     HookLayout = "tables"      // in TOML: [{event, matcher, command, timeout}]
	Plugin     HookLayout = "plugin"      // a script that calls the adapter
)

// A MatcherStyle is how an entry selects tools. Without one, entries match every
// tool. The adapter applies a hook's own matcher in either case.
type MatcherStyle string

// The values of MatcherStyle.
const (
	SameNames MatcherStyle = "same"     // the source's matchers, as they are
	OwnNames  MatcherStyle = "names"    // a|b
	Anchored  MatcherStyle = "anchored" // ^(a|b)$
)

// A HookReply is the shape of one kind of answer. In Stdout, $text, $event and
// $input stand for JSON values, and $plain for the text as it is.
type HookReply struct {
	Kind   ReplyKind    `toml:"kind"`
	On     []spec.Event `toml:"on"`
	Stdout string       `toml:"stdout"`
	// Exit is the exit code. When it is not 0, the text goes to stderr.
	Exit int `toml:"exit"`
}

// readable reports whether a client could understand the reply: it has an exit
// code or some output, and output that starts as a JSON object is one.
func (r *HookReply) readable() bool {
	stdout := strings.TrimSpace(r.Stdout)
	if r.Exit != 0 || !strings.HasPrefix(stdout, "{") {
		return r.Exit != 0 || stdout != ""
	}
	for _, placeholder := range []string{"$text", "$event", "$input"} {
		stdout = strings.ReplaceAll(stdout, placeholder, `"a"`)
	}
	return json.Valid([]byte(stdout))
}

// A ReplyKind is what an answer does.
type ReplyKind string

// The values of ReplyKind.
const (
	NoOpinion ReplyKind = "none" // for a client that treats an empty answer as an error
	Context   ReplyKind = "context"
	Deny      ReplyKind = "deny" // refuse the call or the prompt, or keep the turn going
	Ask       ReplyKind = "ask"
	Rewrite   ReplyKind = "rewrite" // replace the tool's input
)

// Reply returns the shape of an answer, or nil if the client has none.
func (h *Hooks) Reply(kind ReplyKind, event spec.Event) *HookReply {
	for i, reply := range h.Replies {
		if reply.Kind == kind && slices.Contains(reply.On, event) {
			return &h.Replies[i]
		}
	}
	return nil
}

// A Borrower is another client that runs this client's hook entries. We tell it
// by its payload, which has all the keys in Has and none in Lacks. Variable, if
// given, must be set too. It is not enough alone, because a client started from
// another's shell inherits it.
type Borrower struct {
	Platform string   `toml:"platform"`
	Has      []string `toml:"has"`
	Lacks    []string `toml:"lacks"`
	Variable string   `toml:"variable"`
}
