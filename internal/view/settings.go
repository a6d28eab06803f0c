package view

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Hook is one element of a client's list of hooks. It may hold several commands.
type Hook struct {
	settings.Origin
	// Event is the client's name for it.
	Event string
	Value spec.Fields
}

// Handlers returns each command of the element, with the keys that apply to it alone.
func (h Hook) Handlers() (handlers []spec.Fields) {
	inner, isGroup := h.Value.Get("hooks").([]any)
	if action := h.Value.Get("action"); action != nil {
		inner = []any{action}
	} else if !isGroup {
		inner = []any{slices.DeleteFunc(slices.Clone(h.Value), func(f spec.Field) bool { return f.Key == "matcher" })}
	}
	for _, handler := range inner {
		own, _ := handler.(spec.Fields)
		handlers = append(handlers, own)
	}
	return handlers
}

// Hooks lists the elements that a settings file with these values has at a place.
func Hooks(place platforms.HookPlace, values spec.Fields) (hooks []Hook) {
	add := func(path []string, event string, list any) {
		members, _ := list.([]any)
		for _, member := range members {
			value, _ := member.(spec.Fields)
			claim := merge.Entry{Path: path, Value: member, Element: true}.Claim()
			trigger, _ := value.Get("trigger").(string)
			named, _ := value.Get("event").(string)
			origin := settings.Origin{File: place.File, Claims: []merge.Claim{claim}}
			hooks = append(hooks, Hook{origin, cmp.Or(event, trigger, named), value})
		}
	}
	table := values.Get(place.At...)
	add(place.At, "", table)
	events, _ := table.(spec.Fields)
	for _, event := range events {
		add(append(slices.Clone(place.At), event.Key), event.Key, event.Value)
	}
	return hooks
}

func (r *Reader) addSettings(v *View) {
	p := v.Platform
	parts := []*platforms.Platform{p}
	if p.Import.MCP != nil {
		parts = append(parts, p.WithOtherMCP())
	}
	for _, part := range parts {
		found, err := settings.Read(r.files, part)
		if err != nil {
			v.Unreadable = append(v.Unreadable, Unreadable{fileOf(err), err})
		}
		v.Servers, v.Rules = append(v.Servers, found.Servers...), append(v.Rules, found.Rules...)
		v.Left = append(v.Left, found.Left...)
	}
	r.setDormantAside(v)
	layout := &p.Hooks.Entries
	if layout.Layout == platforms.Plugin {
		return
	}
	others, _ := fs.Glob(r.files, p.Import.HookFiles) // a bad pattern matches nothing
	for _, file := range slices.Compact(slices.Sorted(slices.Values(append(others, layout.File)))) {
		v.Hooks = append(v.Hooks, Hooks(platforms.HookPlace{File: file, At: layout.At}, r.Settings(file))...)
	}
	v.Hooks = append(v.Hooks, Hooks(layout.Hides, r.Settings(layout.Hides.File))...)
}

// setDormantAside takes the rules out of a view if the client lacks the setting that makes it read them.
func (r *Reader) setDormantAside(v *View) {
	data, isOff := &v.Platform.Permissions, false
	for _, need := range data.Needs {
		folder, _ := need.Value.(string)
		listed, _ := r.Settings(need.File).Get(need.Path...).([]any)
		isOff = isOff || !need.Default && !slices.ContainsFunc(listed, func(given any) bool {
			return strings.HasPrefix(path.Clean(fmt.Sprint(given))+"/", folder+"/")
		})
	}
	if !isOff || data.Style != platforms.RuleTables && data.Style != platforms.RuleLines {
		return
	}
	isDormant := func(file string) bool {
		if path.Dir(file) != path.Dir(data.Files[0]) {
			return false
		}
		v.Dormant = text.AppendNew(v.Dormant, file)
		return true
	}
	v.Rules = slices.DeleteFunc(v.Rules, func(rule settings.FoundRule) bool { return isDormant(rule.File) })
	v.Left = slices.DeleteFunc(v.Left, func(left settings.Left) bool { return isDormant(left.File) })
}

func fileOf(err error) string {
	if problems, ok := errors.AsType[schemas.Diagnostics](err); ok {
		return problems[0].File
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Path
	}
	return ""
}
