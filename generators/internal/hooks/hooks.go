// Package hooks writes the entries by which each client calls our hook adapter,
// and the policy file that the adapter reads.
package hooks

import (
	"fmt"
	"slices"
	"time"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/page"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// handlerTimeout is what a client allows our own handlers.
const handlerTimeout = 30 * time.Second

// A hookEntry is one command that a client runs on an event.
type hookEntry struct {
	callback.Hook
	// on is the event that the entry is registered for. It is not Event
	// where a sub-agent's start is seen only as the call that launches it.
	on      spec.Event
	matcher string // in the client's terms
	timeout time.Duration
	missing whenMissing
	native  bool // the command runs without the adapter
	source  string
	// under is the client's event to register it for, where that is not the usual one for `on`.
	under string
}

// whenMissing is what an entry does if this program cannot be run.
type whenMissing string

const (
	pass           whenMissing = ""
	quiet          whenMissing = "quiet" // as pass, but the user hears nothing of it
	warn           whenMissing = "warn"
	blockSubagents whenMissing = "block-subagents"
	block          whenMissing = "block"
)

type renderer struct {
	*build.State
	templates     *page.Templates
	limitedByHook map[string][]*spec.Agent
}

// Render registers the entries that some handler needs, and writes the policy.
// limitedByHook lists, by platform, the agents whose limit the client's own
// mechanism does not hold in full.
func Render(state *build.State, templates *page.Templates, limitedByHook map[string][]*spec.Agent) {
	r := &renderer{state, templates, limitedByHook}
	r.Output.HookEntries = map[string][]callback.Hook{}
	for _, p := range r.Platforms {
		ours := r.withScopedEntries(p, r.withProjectEvents(p, r.handlerEntries(p)))
		entries := combineEntries(p, slices.Concat(ours, r.userEntries(p)))
		for i := range entries {
			entries[i].User = r.Project.Config.Personal
		}
		if p.Hooks.Entries.Layout == platforms.Plugin {
			r.writePlugin(p, entries)
			r.writeScript(p, entries)
		} else {
			r.mergeWritten(p)
			r.mergeEntries(p, entries)
			r.reportProgram(p, entries)
		}
		r.writeInFolders(p, ours)
		for _, entry := range entries {
			if !entry.native {
				if namesCommands(&p.Hooks.Entries, entry) {
					entry.Names = entry.ByName().Names
				}
				r.Output.HookEntries[p.Name] = append(r.Output.HookEntries[p.Name], entry.Hook)
			}
		}
	}
	if len(r.Output.HookEntries) > 0 || slices.ContainsFunc(r.Platforms, r.hasStandIns) ||
		slices.ContainsFunc(r.Platforms, r.leftToUser) {
		r.Write(&output.File{Path: trellisdir.Policy, Source: trellisdir.Config, Content: r.policy().Marshal(), Tracked: true})
	}
	r.writeScopeIndex()
}

// handlerEntries returns the entries that run our own handlers.
func (r *renderer) handlerEntries(p *platforms.Platform) []hookEntry {
	dialect, guard := &p.Hooks, r.Project.Guard
	var entries []hookEntry
	add := func(event spec.Event, reply platforms.ReplyKind, what string) {
		if dialect.Events[event] == "" || dialect.Reply(reply, event) == nil {
			detail, fix := "no hook can "+what, "tell the agent yourself on this client"
			if r.leftToUser(p) {
				detail, fix = "only a user's own hook can "+what, "have each user run `trellis-gen init -g --platforms "+p.Name+"`"
			}
			r.Report(loss.Loss{Class: loss.Lost, Kind: "hook", Name: string(event), Source: trellisdir.Config, Platform: p.Name,
				Detail: detail, Cause: what, Fix: fix})
			return
		}
		entries = append(entries, newHookEntry(p, event, event))
	}
	preTool, judgesCalls := r.preToolEntry(p)
	// A session's start also renews the personal copy of the entry that judges calls.
	renewsCopy := judgesCalls && dialect.Entries.Local != ""
	if r.hasWorkAtStart(p) || renewsCopy {
		add(spec.SessionStart, platforms.Context, "give context at the start of a session")
	}
	if r.Project.Config.Builtin {
		add(spec.UserPromptSubmit, platforms.Context, "give the workflow's state with each prompt")
	}
	if judgesCalls && dialect.CanDeny() {
		entries = append(entries, preTool)
	}
	if guard.HasRules() && p.HookGap() == nil {
		entries = append(entries, r.afterWriteEntries(p)...)
	}
	if gap := p.HookGap(); gap != nil && guard.HasRules() {
		r.Report(loss.Loss{
			Class: loss.Widened, Kind: "hook", Name: string(spec.PreToolUse),
			Source: trellisdir.Config, Platform: p.Name,
			Detail: gap.Problem + ", so guardrails hold only in the git hook and CI; " + gap.Fix,
		})
	}
	if dialect.DeliversContext() && slices.ContainsFunc(r.nativeAgents(p), hasManifest) {
		entries = append(entries, subagentEntry(p, dialect.SubagentRoute))
	}
	if len(guard.Workflows) > 0 {
		add(spec.Stop, platforms.Deny, "keep a turn going while a task's steps are open")
	}
	return entries
}

// hasWorkAtStart reports whether the workflow, the guardrails or imported files need a session's start.
func (r *renderer) hasWorkAtStart(p *platforms.Platform) bool {
	return r.Project.Config.Builtin || r.Project.Guard.HasRules() || r.Output.Imports[p.Name] != nil
}

func newHookEntry(p *platforms.Platform, event, on spec.Event) hookEntry {
	return hookEntry{Hook: callback.Hook{Platform: p.Name, Event: event}, on: on, timeout: handlerTimeout, source: trellisdir.Config}
}

func subagentEntry(p *platforms.Platform, route platforms.SubagentRoute) hookEntry {
	if route != platforms.AtLaunch {
		return newHookEntry(p, spec.SubagentStart, spec.SubagentStart)
	}
	entry := newHookEntry(p, spec.SubagentStart, spec.PreToolUse)
	entry.matcher = p.Hooks.Matcher("Agent")
	return entry
}

// preToolEntry is one entry for all the handlers that judge a call.
func (r *renderer) preToolEntry(p *platforms.Platform) (entry hookEntry, needed bool) {
	entry = newHookEntry(p, spec.PreToolUse, spec.PreToolUse)
	rules, guarded := r.Project.Settings.Permissions, r.Project.Guard.HasRules()
	enforces := slices.ContainsFunc(rules, func(rule spec.Permission) bool { return permission.HookEnforces(p, rule) })
	backs := slices.ContainsFunc(rules, func(rule spec.Permission) bool { return permission.HookBacks(p, rule) })
	// Only the hook keeps a user's read-only mode from being loosened by the project's sandbox.
	enforces = enforces || settings.ReplacesMode(r.Project, p, r.Repo.Read)
	limits := len(r.limitedByHook[p.Name]) > 0
	switch {
	case enforces, guarded && (limits || backs):
		entry.missing = block
	case limits:
		entry.missing = blockSubagents
	case backs:
		entry.missing = pass // the client's own rules stay in force
	case guarded:
		entry.missing, entry.matcher = block, writersMatcher(p)
	case p.Hooks.Entries.ForProjects && r.Project.Config.Personal:
		entry.missing = quiet // it runs in every repository, and the person has nothing to enforce
		return entry, true
	default:
		// A shell that does not know its conversation learns it from the hook.
		entry.matcher = p.Hooks.Matcher("Bash")
		usesTasks := r.Project.Config.Builtin || slices.ContainsFunc(r.Project.Agents, hasManifest)
		return entry, usesTasks && len(p.Session.Variables) == 0
	}
	if !guarded && r.Project.Config.Runtime.IfMissing == spec.WarnIfMissing {
		entry.missing = warn
	}
	return entry, true
}

// afterWriteEntries lets guardrails look at what a call has written.
func (r *renderer) afterWriteEntries(p *platforms.Platform) []hookEntry {
	if !p.Hooks.GivesContext(spec.PostToolUse) {
		r.Report(loss.Loss{Class: loss.Changed, Kind: "hook", Name: string(spec.PostToolUse), Source: trellisdir.Config,
			Platform: p.Name, Detail: "no hook can add context after a call, so the agent learns of a violation at its commit"})
		return nil
	}
	entry := newHookEntry(p, spec.PostToolUse, spec.PostToolUse)
	entry.matcher = writersMatcher(p)
	entries := []hookEntry{entry}
	if entry.under = p.Hooks.FailureEvent; entry.under != "" { // a linter may rewrite files, and then fail
		entries = append(entries, entry)
	}
	return entries
}

// writers are the tools that may write.
func writers() []string { return []string{"Bash", "Write", "Edit", "NotebookEdit", spec.AnyMCP} }

func writersMatcher(p *platforms.Platform) string { return p.Hooks.Matcher(writers()...) }

func hasManifest(agent *spec.Agent) bool { return agent.Context != "" }

// nativeAgents lists the agents that the client runs as its own sub-agents.
func (r *renderer) nativeAgents(p *platforms.Platform) []*spec.Agent {
	if p.Dispatch(r.Project.Config) == spec.Inline {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Project.Agents), func(a *spec.Agent) bool { return !a.Targets(p.Name) })
}

// userEntries returns an entry for each command in hooks.yaml.
func (r *renderer) userEntries(p *platforms.Platform) []hookEntry {
	var entries []hookEntry
	positions := map[[2]string]int{}
	for _, h := range r.Project.Hooks {
		if !h.Targets(p.Name) || r.runsAsWritten(p, h) {
			continue
		}
		entry, lacks := userEntry(p, h)
		if lacks != "" {
			r.Report(loss.Loss{
				Class: loss.Lost, Kind: "hook", Name: h.Command, Source: h.At.File, Platform: p.Name,
				Detail: lacks, Cause: lacks, Fix: "check that it is still of use there, or limit it with `platforms`",
			})
		}
		if entry == nil {
			continue
		}
		// One command line must not be registered twice: some clients would run it
		// once, others twice. The adapter knows all of its matchers.
		key := [2]string{entry.Head() + fmt.Sprint(entry.native), h.Command}
		if i, seen := positions[key]; seen {
			entries[i].alsoRunFor(*entry)
		} else {
			positions[key], entries = len(entries), append(entries, *entry)
		}
	}
	return entries
}

// userEntry returns a hook's entry, if it can have one, and what the client lacks.
func userEntry(p *platforms.Platform, h spec.Hook) (entry *hookEntry, lacks string) {
	dialect := &p.Hooks
	e := newHookEntry(p, h.Event, h.Event)
	switch {
	case dialect.Absent && dialect.Entries.File == "":
		return nil, "the client runs no hooks for a project"
	case h.Native && dialect.Entries.Layout == platforms.Plugin:
		return nil, "the client has no command hooks of its own"
	case dialect.Events[h.Event] != "" && h.Native:
		e.native, e.matcher = true, string(h.Matcher)
	case dialect.Events[h.Event] != "":
		e.matcher, lacks = nativeMatcher(dialect, h), lackingReply(dialect, h.Event)
	case h.Event == spec.SubagentStart && dialect.SubagentRoute == platforms.AtLaunch && !h.Native:
		e = subagentEntry(p, platforms.AtLaunch)
	default:
		return nil, "the client has no " + string(h.Event) + " event"
	}
	e.Commands, e.timeout, e.source = []string{h.Command}, h.Timeout(), h.At.File
	if lacks == "" && dialect.Entries.Allowed(e.timeout) < e.timeout {
		lacks = fmt.Sprintf("the client stops a hook after %d seconds", dialect.Entries.MaxSeconds)
	}
	return &e, lacks
}

// nativeMatcher spares the client calls that the adapter would only ignore.
func nativeMatcher(dialect *platforms.Hooks, h spec.Hook) string {
	if dialect.Entries.Matchers == platforms.SameNames {
		return string(h.Matcher)
	}
	if names, plain := h.Matcher.Names(); plain && h.Event.AboutTool() {
		return dialect.Matcher(names...)
	}
	return ""
}

// lackingReply names the main thing that a hook on an event cannot do here. Before a call and
// at a stop, that is to refuse: few hooks there add context.
func lackingReply(dialect *platforms.Hooks, event spec.Event) string {
	refuses := event == spec.UserPromptSubmit || event == spec.PreToolUse || event == spec.Stop
	switch {
	case refuses && dialect.Reply(platforms.Deny, event) == nil:
		return "a " + string(event) + " hook runs, but cannot block"
	case event != spec.Stop && event != spec.PreToolUse && dialect.Reply(platforms.Context, event) == nil:
		return "a " + string(event) + " hook runs, but cannot add context"
	}
	return ""
}

// alsoRunFor widens e so that it also runs whenever other would.
func (e *hookEntry) alsoRunFor(other hookEntry) {
	if e.matcher == "" || other.matcher == "" {
		e.matcher = ""
	} else if e.matcher != other.matcher {
		e.matcher += "|" + other.matcher
	}
	e.timeout = max(e.timeout, other.timeout)
}

// combineEntries makes one entry of several, where the client would keep only
// one of their answers. A rewritten launch prompt is such an answer everywhere.
func combineEntries(p *platforms.Platform, entries []hookEntry) []hookEntry {
	var combined []hookEntry
	for _, entry := range entries {
		i := slices.IndexFunc(combined, func(e hookEntry) bool {
			return e.Event == entry.Event && e.on == entry.on && e.under == entry.under && !e.native
		})
		if i < 0 || entry.native || entry.on == entry.Event && !slices.Contains(p.Hooks.Entries.Combine, entry.Event) {
			combined = append(combined, entry)
			continue
		}
		first := &combined[i]
		total := first.timeout + entry.timeout
		first.alsoRunFor(entry)
		if first.missing == quiet {
			first.missing = pass // a user's hook would be missed
		}
		first.Combined, first.Commands, first.timeout = true, append(first.Commands, entry.Commands...), total
	}
	return combined
}
