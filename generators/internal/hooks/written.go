package hooks

import (
	"maps"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A hook with an `origin` is registered in that client as it was written, with
// no adapter, so it runs there whether or not this program is installed.

// runsAsWritten reports whether a client runs the entry that a hook has in its origin.
func (r *renderer) runsAsWritten(p *platforms.Platform, h spec.Hook) bool {
	for _, origin := range r.Platforms {
		if origin.Name != h.Origin || !h.Targets(origin.Name) || !registersAsWritten(origin, h) {
			continue
		}
		if slices.ContainsFunc(origin.Hooks.Borrowers, func(b platforms.Borrower) bool { return b.Platform == p.Name }) {
			r.Report(loss.Loss{
				Class: loss.Changed, Kind: "hook", Name: h.Command, Source: h.At.File, Platform: p.Name,
				Detail: "the client runs the entry in " + origin.Hooks.Entries.File + ", so it gets none of its own",
			})
			return true
		}
		return origin == p
	}
	return false
}

func registersAsWritten(p *platforms.Platform, h spec.Hook) bool {
	entries := &p.Hooks.Entries
	return h.Origin == p.Name && p.Hooks.Events[h.Event] != "" && entries.Layout != platforms.Plugin && !entries.OneList()
}

// mergeWritten adds the entries of the hooks whose origin is p.
func (r *renderer) mergeWritten(p *platforms.Platform) {
	hooks := slices.DeleteFunc(slices.Clone(r.Project.Hooks), func(h spec.Hook) bool {
		return !registersAsWritten(p, h) || !h.Targets(p.Name)
	})
	uses := map[[2]string]int{}
	for _, h := range hooks {
		uses[[2]string{string(h.Event), h.Command}]++
	}
	layout := &p.Hooks.Entries
	for len(hooks) > 0 {
		first, event := hooks[0], p.Hooks.Events[hooks[0].Event]
		value, taken := writtenElement(layout, hooks)
		hooks = hooks[taken:]
		place := r.placeFor(p, event)
		entry := merge.Entry{Path: append(slices.Clone(place.At), event), Value: value, Element: true, Source: first.At.File}
		if uses[[2]string{string(first.Event), first.Command}] == 1 {
			entry.Identity = first.Command
		}
		r.mergeHeader(p, first.At.File)
		r.Merge(p, place.File, formatOf(layout), entry)
	}
}

// writtenElement returns the element for the first hook and for those that share it, and their number.
func writtenElement(layout *platforms.HookEntries, hooks []spec.Hook) (element spec.Fields, taken int) {
	first := hooks[0]
	if first.TypedMatcher != nil {
		element = spec.Fields{{Key: "matcher", Value: *first.TypedMatcher}}
	}
	if !layout.Groups(first.Event) {
		return append(writtenHandler(layout, first), element...), 1
	}
	if first.Description != "" {
		element = element.With("description", first.Description)
	}
	var handlers []any
	for _, h := range hooks {
		if !h.SharesGroup(first) {
			break
		}
		handlers = append(handlers, writtenHandler(layout, h))
	}
	return append(element, spec.Field{Key: "hooks", Value: handlers}), len(handlers)
}

func writtenHandler(layout *platforms.HookEntries, h spec.Hook) spec.Fields {
	handler := spec.Fields{{Key: "type", Value: "command"}, {Key: "command", Value: h.Command}}
	if timeout := h.Seconds; timeout > 0 {
		if layout.Milliseconds {
			timeout *= 1000
		}
		handler = handler.With("timeout", timeout)
	}
	for _, key := range slices.Sorted(maps.Keys(h.Options)) {
		handler = handler.With(key, h.Options[key])
	}
	return slices.DeleteFunc(handler, func(field spec.Field) bool { return field.Value == nil })
}
