package hooks

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/scopeindex"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// withScopedEntries adds to our handlers' entries what they need to send scoped text.
// Those that are there already keep their lines.
func (r *renderer) withScopedEntries(p *platforms.Platform, entries []hookEntry) []hookEntry {
	if !r.Output.SendsScoped(p.Name) {
		return entries
	}
	dialect := &p.Hooks
	need := func(entry hookEntry) {
		i := slices.IndexFunc(entries, func(e hookEntry) bool { return e.Event == entry.Event && e.under == entry.under })
		if i >= 0 {
			entries[i].matcher = entry.matcher
		} else {
			entry.missing = quiet
			entries = append(entries, entry)
		}
	}
	// A session's start tells of a compaction, and of the folder that the client started in.
	if start := newHookEntry(p, spec.SessionStart, spec.SessionStart); dialect.Events[spec.SessionStart] != "" {
		need(start)
		if start.under = dialect.CompactEvent; start.under != "" {
			need(start)
		}
	}
	tools := writers()
	if !dialect.ReadsByShell {
		tools = append(tools, "Read")
	}
	if dialect.HidesAgent && dialect.SubagentRoute == platforms.AtLaunch {
		need(subagentEntry(p, platforms.AtLaunch))
		tools = append(tools, "Agent")
	}
	after := newHookEntry(p, spec.PostToolUse, spec.PostToolUse)
	after.matcher = dialect.Matcher(tools...)
	need(after)
	if after.under = dialect.FailureEvent; after.under != "" { // a command may read or write a file, and then fail
		after.matcher = writersMatcher(p)
		need(after)
	}
	r.reportRepeats(p)
	return entries
}

// reportRepeats says that a client which loads a text on some calls does not know that we sent it on another.
func (r *renderer) reportRepeats(p *platforms.Platform) {
	if slices.ContainsFunc(r.Output.Scoped, func(text output.ScopedText) bool {
		return text.Own != platforms.NotLoaded && slices.Contains(text.Platforms, p.Name)
	}) {
		r.Report(loss.Loss{
			Class: loss.Changed, Kind: "hook", Name: string(spec.PostToolUse), Source: trellisdir.Config, Platform: p.Name,
			Detail: "it sends scoped text on the calls that do not make the client load it, such as a read in the shell; " +
				"if the client's own read tool follows, the text arrives twice",
		})
	}
}

// writeScopeIndex lists the texts for the hook.
func (r *renderer) writeScopeIndex() {
	if r.Output.Scoped == nil {
		return
	}
	texts := make([]scopeindex.Text, len(r.Output.Scoped))
	for i, text := range r.Output.Scoped {
		texts[i] = scopeindex.Text{
			File: r.Repo.OnDisk(text.File), Globs: text.Globs, Platforms: text.Platforms, Own: text.Own, Folder: text.Folder,
		}
	}
	r.Write(&output.File{Path: trellisdir.ScopeIndex, Source: trellisdir.Config, Content: scopeindex.Marshal(texts), Tracked: true})
}
