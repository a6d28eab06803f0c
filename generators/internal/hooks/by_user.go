package hooks

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Some clients run only a user's own hooks. A project then gets no entries, but its policy has all
// the rules. The entries that `generate -g` writes run our handlers for each project that the client trusts.

// withProjectEvents adds to a person's entries those events that only projects have handlers for.
func (r *renderer) withProjectEvents(p *platforms.Platform, entries []hookEntry) []hookEntry {
	dialect := &p.Hooks
	if !dialect.ByUser || !r.Project.Config.Personal {
		return entries
	}
	add := func(entry hookEntry, reply platforms.ReplyKind) {
		isThere := slices.ContainsFunc(entries, func(e hookEntry) bool { return e.Event == entry.Event })
		if entry.missing = quiet; !isThere && dialect.Events[entry.on] != "" && dialect.Reply(reply, entry.on) != nil {
			entries = append(entries, entry)
		}
	}
	for _, event := range []spec.Event{spec.SessionStart, spec.UserPromptSubmit, spec.PostToolUse} {
		add(newHookEntry(p, event, event), platforms.Context)
	}
	add(newHookEntry(p, spec.Stop, spec.Stop), platforms.Deny)
	switch dialect.SubagentRoute {
	case platforms.AtLaunch:
		add(subagentEntry(p, platforms.AtLaunch), platforms.Rewrite)
	case platforms.AtStart:
		add(subagentEntry(p, platforms.AtStart), platforms.Context)
	}
	return entries
}

// leftToUser reports whether only a person's entries can run our handlers for this project.
func (r *renderer) leftToUser(p *platforms.Platform) bool {
	return p.Hooks.ByUser && !r.Project.Config.Personal
}
