package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A hookElement is one element of a client's list of hooks, which is taken
// over whole or not at all.
type hookElement struct {
	settings.Origin
	event string
	value spec.Fields
}

// findHooks reads a client's hook files.
func (m *migrator) findHooks(p *platforms.Platform) error {
	layout := &p.Hooks.Entries
	if layout.Layout == platforms.Plugin {
		m.readOrphanPlugin(p)
	}
	if layout.File == "" || layout.Layout == platforms.Plugin {
		return nil
	}
	places := []platforms.HookPlace{{File: layout.File, At: layout.At}}
	if layout.Hides.File != "" {
		places = append(places, layout.Hides)
	}
	others, _ := fs.Glob(m.tree, p.Import.HookFiles) // a bad pattern matches nothing
	for _, file := range others {
		if file != layout.File {
			places = append(places, platforms.HookPlace{File: file, At: layout.At})
		}
	}
	for _, place := range places {
		if !m.exists(place.File) || !m.inScope(place.File) || m.isRulesyncProgram(place.File) {
			continue
		}
		elements, err := m.hookElements(place)
		if err != nil {
			return err
		}
		m.claimRulesyncHooks(place.File)
		m.importHookEdits(p, place, elements)
		for _, element := range elements {
			if m.isNewEntry(element.Origin) {
				m.takeHooks(p, element)
			}
		}
		// A file of nothing but hooks is removed once they have all moved.
		file := m.resolved(place.File)
		onlyHooks := slices.Contains(others, place.File) && place.File != layout.File
		if onlyHooks && len(elements) > 0 && len(m.steps.Takeover.Claims[file]) == len(elements) {
			delete(m.steps.Takeover.Claims, file)
			m.adopt(file)
		}
	}
	return nil
}

func (m *migrator) hookElements(place platforms.HookPlace) ([]hookElement, error) {
	data, err := fsx.ReadFile(m.tree, place.File, merge.MaxBytes)
	if err != nil {
		return nil, err
	}
	values, err := merge.Decode(place.File, merge.JSONC, data)
	return elementsIn(place, values), err
}

func elementsIn(place platforms.HookPlace, values spec.Fields) (elements []hookElement) {
	add := func(path []string, event string, list any) {
		members, _ := list.([]any)
		for _, member := range members {
			value, _ := member.(spec.Fields)
			claim := claimOf(merge.Entry{Path: path, Value: member, Element: true})
			trigger, _ := value.Get("trigger").(string)
			origin := settings.Origin{File: place.File, Claims: []merge.Claim{claim}}
			elements = append(elements, hookElement{origin, cmp.Or(event, trigger), value})
		}
	}
	table := values.Get(place.At...)
	add(place.At, "", table)
	events, _ := table.(spec.Fields)
	for _, event := range events {
		add(append(slices.Clone(place.At), event.Key), event.Key, event.Value)
	}
	return elements
}

// handlers returns an element's commands, each with the keys that apply to it.
func (e hookElement) handlers() (handlers []spec.Fields) {
	common := slices.DeleteFunc(slices.Clone(e.value), func(member spec.Field) bool {
		return slices.Contains([]string{"hooks", "action", "trigger", "name"}, member.Key)
	})
	inner, _ := e.value.Get("hooks").([]any)
	if action := e.value.Get("action"); action != nil {
		inner = []any{action}
	}
	for _, handler := range inner {
		own, _ := handler.(spec.Fields)
		handlers = append(handlers, slices.Concat(own, common))
	}
	if inner == nil {
		return []spec.Fields{common}
	}
	return handlers
}

func (m *migrator) takeHooks(p *platforms.Platform, element hookElement) {
	var hooks []spec.Hook
	for _, handler := range element.handlers() {
		read, ours, err := readHandler(p, element.event, handler)
		if err != nil {
			m.skip(element.File, fmt.Sprintf("a %s hook: %v", element.event, err))
			return
		}
		if ours && m.locked[m.resolved(element.File)] != nil {
			why := " hook: the edit is to what trellis-gen adds itself, or the source has changed too"
			if m.options.Paths == nil {
				why = " hook is generated and was edited; `trellis-gen import " + element.File + "` keeps the edit"
			}
			m.skip(element.File, "a "+element.event+why)
			return
		}
		if !ours || m.policy == nil {
			hooks = append(hooks, read...)
		}
	}
	for _, h := range hooks {
		if m.switchOf(p, p.Import.HooksOff) == true {
			h.Platforms = []string{p.Name}
		}
		m.addHook(h, p.Name)
	}
	m.claim(p, element.Origin)
}

// addHook adds a hook, unless the platform gets one like it already.
func (m *migrator) addHook(h spec.Hook, platform string) {
	if !slices.ContainsFunc(slices.Concat(m.source().Hooks, m.settings.hooks), func(known spec.Hook) bool {
		if known.Event != h.Event || !known.Targets(platform) {
			return false
		}
		// rulesync respells both the matcher and the path of a script.
		script := strings.TrimPrefix(known.Command, "./")
		isRulesyncCopy := m.options.Rulesync && platform != "" && strings.HasSuffix(h.Command, script)
		return isRulesyncCopy || known.Command == h.Command && (known.Matcher == h.Matcher || h.Native && !known.Native)
	}) {
		m.settings.hooks = append(m.settings.hooks, h)
	}
}

// readHandler reads one command of a client's. Ours is true for an entry that
// calls `trellis-gen hook`. Any other command expects its client's own input, so it
// is kept for that client alone, unless the source's hooks get the same input.
func readHandler(p *platforms.Platform, nativeEvent string, handler spec.Fields) (hooks []spec.Hook, ours bool, err error) {
	values := map[string]any{}
	for _, member := range handler {
		values[cmp.Or(p.Import.HookKeys[member.Key], member.Key)] = member.Value
	}
	var h spec.Hook
	h.Command, _ = values["command"].(string)
	matcher, _ := values["matcher"].(string)
	for event, native := range p.Hooks.Events {
		if native == nativeEvent {
			h.Event = event
		}
	}
	timeout, _ := strconv.ParseFloat(fmt.Sprint(values["timeout"]), 64)
	if p.Hooks.Entries.Milliseconds {
		timeout /= 1000
	}
	h.Seconds = int(timeout + 0.999)
	if entry, isOurs := callback.ParseHook(h.Command); isOurs {
		h.Event, h.Matcher = entry.Event, canonicalMatcher(p, matcher)
		for _, h.Command = range entry.Commands {
			hooks = append(hooks, h)
		}
		return hooks, true, nil
	}
	for _, native := range p.Hooks.Events {
		if h.Event == "" && strings.EqualFold(native, nativeEvent) {
			return nil, false, fmt.Errorf(
				"the source would register it as %s, and its script may not read that event's payload", native)
		}
	}
	if h.Matcher = spec.Matcher(matcher); !p.Hooks.Verbatim {
		h.Native, h.Platforms = true, []string{p.Name}
	}
	return []spec.Hook{h}, false, checkHook(h, values)
}

// checkHook says why a hook cannot go into the source.
func checkHook(h spec.Hook, values map[string]any) error {
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(key string) bool {
		return slices.Contains([]string{"type", "command", "matcher", "timeout"}, key)
	})
	_, badMatcher := regexp.Compile(strings.TrimPrefix(string(h.Matcher), "*"))
	tool := spec.ParseTool(string(h.Matcher))
	switch {
	case h.Event == "":
		return errors.New("the source has no such event")
	case strings.TrimSpace(h.Command) == "" || values["type"] != nil && values["type"] != "command":
		return errors.New("it does not run a command")
	case len(unknown) > 0:
		return fmt.Errorf("the source has no %s", strings.Join(unknown, " or "))
	case !h.Native && (badMatcher != nil || tool.Scope != "" && tool.Known()):
		return errors.New("its matcher is neither tool names nor an RE2 expression")
	case commandHoldsSecret(h.Command):
		return errors.New("it holds a secret")
	}
	return nil
}

func commandHoldsSecret(command string) bool {
	return secret.InSetting("", command) != "" || slices.ContainsFunc(strings.Fields(command), func(word string) bool {
		return strings.ContainsAny(word, "=@") && !strings.Contains(word, "$") && secret.InSetting("", word) != ""
	})
}

// canonicalMatcher undoes the translation of a list of tools.
func canonicalMatcher(p *platforms.Platform, matcher string) spec.Matcher {
	names, plain := spec.Matcher(strings.TrimSuffix(strings.TrimPrefix(matcher, "^("), ")$")).Names()
	if !plain || p.Hooks.Entries.Matchers == platforms.SameNames {
		return spec.Matcher(matcher)
	}
	var tools []string
	for _, name := range names {
		known := false
		for _, tool := range spec.KnownTools() {
			natives := p.Hooks.Tools[tool]
			known = known || slices.Contains(natives, name)
			whole := !slices.ContainsFunc(natives, func(native string) bool { return !slices.Contains(names, native) })
			if slices.Contains(natives, name) && whole && !slices.Contains(tools, tool) {
				tools = append(tools, tool)
			}
		}
		if !known && name != platforms.DeleteTool {
			tools = append(tools, name)
		}
	}
	return spec.Matcher(strings.Join(tools, "|"))
}
