package migrate

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// A foundHook is one element of a client's list of hooks, which is taken whole or not at all.
type foundHook struct {
	candidate
	hooks []spec.Hook
	// element is the team's entry, which the source must give back. Rulesync's hooks have none.
	element *view.Hook
}

func (im *importer) gatherHook(p *platforms.Platform, element view.Hook) {
	found := &foundHook{candidate: candidate{path: element.File, what: "a " + element.Event + " hook: "}, element: &element}
	for _, handler := range element.Handlers() {
		h, err := readHook(p, element.Event, handler)
		if err == nil && (p.Hooks.Entries.OneList() || !slices.Contains(p.Hooks.Entries.Files(), element.File)) {
			err = errors.New("the source would register it in " + p.Hooks.Entries.File)
		}
		if why := im.mayBeToken(h.Command, h.Options); err == nil && why != "" {
			err = errors.New(why)
		}
		if err != nil {
			im.leave(&found.candidate, err.Error())
			return
		}
		if matcher, typed := element.Value.Get("matcher").(string); typed {
			h.Matcher, h.TypedMatcher = spec.Matcher(matcher), &matcher
		}
		if element.Value.Get("hooks") != nil {
			h.Description, _ = element.Value.Get("description").(string)
		}
		if h.Origin = p.Name; !p.Hooks.Verbatim || !isPortable(h) || im.switchOf(p, p.Import.HooksOff) == true {
			h.Platforms = []string{p.Name}
		}
		found.hooks = append(found.hooks, h)
	}
	if found.hooks != nil {
		im.settings.hooks = append(im.settings.hooks, found)
		im.take(p, element.Origin)
	}
}

// readHook reads one command of a client's, without its matcher.
func readHook(p *platforms.Platform, nativeEvent string, handler spec.Fields) (h spec.Hook, err error) {
	for event, native := range p.Hooks.Events {
		if native == nativeEvent {
			h.Event = event
		}
	}
	h.Options = map[string]any{"type": nil}
	for _, field := range handler {
		h.Options[field.Key] = document.Value(field.Value)
	}
	h.Command, _ = h.Options["command"].(string)
	if delete(h.Options, "command"); h.Options["type"] == "command" {
		delete(h.Options, "type")
	}
	unit := 1
	if p.Hooks.Entries.Milliseconds {
		unit = 1000
	}
	const mostSeconds = 86400
	timeout, _ := strconv.Atoi(fmt.Sprint(h.Options["timeout"]))
	if timeout > 0 && timeout%unit == 0 && timeout/unit <= mostSeconds {
		h.Seconds = timeout / unit
		delete(h.Options, "timeout")
	}
	switch _, isOurs := callback.ParseHook(h.Command); {
	case h.Event == "":
		return h, errors.New("the source has no such event")
	case strings.TrimSpace(h.Command) == "" || h.Options["type"] != nil:
		return h, errors.New("the source has only hooks with a `command`")
	case isOurs:
		return h, errors.New("it calls trellis-gen, and is not as generate wrote it; to keep an edit, name the file")
	case CommandHoldsSecret(h.Command), secretIn(fmt.Sprint(h.Options)) != "", secretSetting("", handler, false) != "":
		return h, errors.New("it holds a secret")
	}
	return h, nil
}

// isPortable reports whether the adapter would run a hook when and as its own
// client does. It knows no option that sets a condition or a way to run.
func isPortable(h spec.Hook) bool {
	for key := range h.Options {
		if key != "statusMessage" && key != "timeout" && key != "description" {
			return false
		}
	}
	_, badMatcher := regexp.Compile(strings.TrimPrefix(string(h.Matcher), "*"))
	tool := spec.ParseTool(string(h.Matcher))
	return badMatcher == nil && (tool.Scope == "" || !tool.Known())
}

// runsAlready reports whether another client has registered the same command, or one with the same script.
func (im *importer) runsAlready(name string, h spec.Hook) bool {
	i := slices.IndexFunc(im.clients, func(client *view.View) bool { return client.Platform.Name == name })
	if i < 0 || h.Origin == "" || name == h.Origin {
		return false
	}
	return slices.ContainsFunc(im.clients[i].Hooks, func(element view.Hook) bool {
		return strings.EqualFold(element.Event, im.clients[i].Platform.Hooks.Events[h.Event]) &&
			slices.ContainsFunc(element.Handlers(), func(handler spec.Fields) bool {
				return strings.Contains(fmt.Sprint(handler), scriptOf(h.Command))
			})
	})
}

// scriptOf returns the name of the script that a command runs, or else the command.
func scriptOf(command string) string {
	for word := range strings.FieldsSeq(strings.NewReplacer(`"`, "", `'`, "").Replace(command)) {
		if strings.Contains(word, "/") && path.Ext(word) != "" {
			return "/" + path.Base(word)
		}
	}
	return command
}

// isNewHook is false for a hook that an earlier import put in the source. A client has it outside
// the lock after `clean -g`, and on a second machine.
func (im *importer) isNewHook(h spec.Hook) bool {
	return h.Origin == "" || !slices.ContainsFunc(im.source().Hooks, func(known spec.Hook) bool {
		return known.Origin == h.Origin && known.Targets(h.Origin) && known.Event == h.Event &&
			reflect.DeepEqual(known.TypedMatcher, h.TypedMatcher) && known.Command == h.Command
	})
}

func (im *importer) draftHooks() error {
	var nodes []*yaml.Node
	last := map[string]spec.Hook{} // by origin
	for _, h := range im.source().Hooks {
		last[h.Origin] = h
	}
	for _, found := range im.settings.hooks {
		if found.left || !slices.ContainsFunc(found.hooks, im.isNewHook) {
			continue
		}
		first := found.hooks[0]
		if first.Group = last[first.Origin].Group; first.Origin != "" && first.SharesGroup(last[first.Origin]) {
			first.Group++
		} else {
			first.Group = 0
		}
		for _, h := range found.hooks {
			h.Group = first.Group
			h.Platforms = im.audience(func(name string) bool {
				return h.Targets(name) && !slices.Contains(found.without, name) && !im.runsAlready(name, h)
			})
			nodes, last[h.Origin] = append(nodes, HookNode(h)), h
		}
	}
	if nodes == nil {
		return nil
	}
	im.Imported[kindHook] += len(nodes)
	return im.EditYAML("hooks", func(root *yaml.Node) error {
		all := yamledit.List(root, "hooks")
		all.Content = append(all.Content, nodes...)
		return nil
	})
}

// HookNode returns a hook as an element of hooks.yaml.
func HookNode(h spec.Hook) *yaml.Node {
	fields := spec.Fields{{Key: "event", Value: string(h.Event)}}
	add := func(present bool, key string, value any) {
		if present {
			fields = append(fields, spec.Field{Key: key, Value: value})
		}
	}
	if h.Origin != "" && h.TypedMatcher != nil {
		add(true, "matcher", *h.TypedMatcher)
	} else {
		add(h.Matcher != "" && (h.Native || h.Event != spec.Stop && h.Event != spec.UserPromptSubmit), "matcher", string(h.Matcher))
	}
	add(true, "command", h.Command)
	add(h.Seconds > 0, "timeout", h.Seconds)
	add(h.Description != "", "description", h.Description)
	add(h.Origin != "", "origin", h.Origin)
	add(len(h.Options) > 0, "options", document.Value(h.Options))
	add(h.Group != 0, "group", h.Group)
	add(h.Platforms != nil, "platforms", document.List(h.Platforms))
	add(h.Native, "native", true)
	node := yamledit.Node(fields)
	if strings.Contains(h.Command, "\n") {
		node.Content[2*fields.Index("command")+1].Style = yaml.LiteralStyle
	}
	return node
}
