package edits

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// A hookCommand is one command in an element of a client's list of hooks.
type hookCommand struct {
	element view.Hook
	// command is the user's own. It is empty in an entry that runs only our handlers.
	command string
	// fields are the keys that apply to it, with the whole command line.
	fields spec.Fields
	// adapted is true if it runs through our adapter, and shared if its entry runs more than this.
	adapted, shared bool
}

func (e *settingsEdit) commandsIn(element view.Hook) (commands []hookCommand) {
	for _, fields := range element.Handlers() {
		for _, key := range []string{"matcher", "timeout"} {
			if value := element.Value.Get(key); value != nil {
				fields = fields.With(key, value)
			}
		}
		line, _ := fields.Get("command").(string)
		call, adapted := callback.ParseHook(line)
		for _, name := range call.Names {
			command, _ := callback.Resolve(name, call.Event, e.Project.Source.Hooks) // editHook refuses an unknown one
			call.Commands = append(call.Commands, command)
		}
		if !adapted {
			call.Commands = []string{line}
		} else if len(call.Commands) == 0 {
			call.Commands = []string{""}
		}
		for _, command := range call.Commands {
			commands = append(commands, hookCommand{element, command, fields, adapted, call.Combined})
		}
	}
	return commands
}

// carryHooks compares the entries of ours that are gone from a file with those that are
// new in it, and changes hooks.yaml likewise.
func (e *settingsEdit) carryHooks(p *platforms.Platform) error {
	layout := &p.Hooks.Entries
	written, _ := merge.Decode(e.file, merge.JSONC, e.before) // hooks are in JSON; another format gives none
	var before, after []hookCommand
	for _, place := range []platforms.HookPlace{{File: layout.File, At: layout.At}, layout.Hides} {
		if place.File != e.file {
			continue
		}
		for _, element := range view.Hooks(place, written) {
			if e.isMissing(element.Origin) {
				before = append(before, e.commandsIn(element)...)
			}
		}
		for _, element := range view.Hooks(place, e.values) {
			if !e.isOurs(element.Claims[0]) {
				after = append(after, e.commandsIn(element)...)
			}
		}
	}
	var failures []error
	edited := map[merge.Claim]hookCommand{} // for each edited element, a command that it had before
	// Pair each old command with its edited form: by command, then by matcher, then any that calls us.
	for _, isEdit := range []func(old, now hookCommand) bool{
		func(old, now hookCommand) bool { return old.command == now.command },
		func(old, now hookCommand) bool { return old.fields.Get("matcher") == now.fields.Get("matcher") },
		func(old, _ hookCommand) bool { return old.adapted },
	} {
		before = slices.DeleteFunc(before, func(old hookCommand) bool {
			i := slices.IndexFunc(after, func(now hookCommand) bool {
				return now.element.Event == old.element.Event && now.adapted == old.adapted && isEdit(old, now)
			})
			if i >= 0 {
				failures, edited[after[i].element.Claims[0]] = append(failures, e.editHook(p, old, after[i])), old
				e.Claim(e.file, after[i].element.Claims...)
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	for _, added := range after {
		if neighbour, ok := edited[added.element.Claims[0]]; ok {
			failures = append(failures, e.addHook(p, neighbour, added))
		}
	}
	for _, old := range before {
		if e.named && old.command != "" {
			e.Note("the %s hook `%s` is gone from %s, and so from every client", old.element.Event, old.command, e.file)
			failures = append(failures, e.changeHook(p, old, func(spec.Fields) ([]spec.Fields, error) { return nil, nil }))
		}
	}
	return errors.Join(failures...)
}

func (e *settingsEdit) editHook(p *platforms.Platform, old, now hookCommand) error {
	if old.command == now.command && reflect.DeepEqual(old.fields, now.fields) {
		return nil
	}
	if now.adapted && now.command == "" && old.command != "" {
		return fmt.Errorf("%w; change the command `%s` in hooks.yaml", errOurText, old.command)
	}
	return e.changeHook(p, old, func(hook spec.Fields) ([]spec.Fields, error) {
		hook, err := withHookEdit(p, hook, old, now)
		return []spec.Fields{hook}, err
	})
}

// addHook takes a command that was added to one of our elements, as a hook like its neighbour there.
func (e *settingsEdit) addHook(p *platforms.Platform, neighbour, added hookCommand) error {
	if added.adapted != neighbour.adapted {
		return fmt.Errorf("give the hook `%s` an entry of its own, and import again", added.command)
	}
	return e.changeHook(p, neighbour, func(hook spec.Fields) ([]spec.Fields, error) {
		next, err := withHookEdit(p, hook, neighbour, added)
		return []spec.Fields{hook, next}, err
	})
}

// withHookEdit returns an entry of hooks.yaml with the difference between two of a client's commands.
func withHookEdit(p *platforms.Platform, hook spec.Fields, old, now hookCommand) (spec.Fields, error) {
	if migrate.CommandHoldsSecret(now.command) && !migrate.CommandHoldsSecret(old.command) {
		return nil, fmt.Errorf("a %s hook holds a secret", now.element.Event)
	}
	hook = hook.With("command", now.command)
	for _, field := range slices.Concat(old.fields, now.fields) {
		key, value := field.Key, document.Value(now.fields.Get(field.Key))
		switch {
		case reflect.DeepEqual(old.fields.Get(key), now.fields.Get(key)):
		case (key == "command" || key == p.Hooks.Entries.WindowsKey) && (old.command != now.command || old.shared):
		case key == "command" || old.shared:
			return nil, errOurText
		case key == "matcher" && now.adapted && value != nil:
			hook = hook.With(key, canonicalMatcher(p, fmt.Sprint(value)))
		case key == "timeout" && value != nil:
			hook = hook.With(key, seconds(p, value))
		case key == "matcher" || key == "timeout":
			hook = hook.With(key, value)
		case hook.Get("origin") == p.Name:
			options, _ := hook.Get("options").(spec.Fields)
			hook = hook.With("options", options.With(key, value))
		default:
			return nil, fmt.Errorf("a hook in the source has no %s", key)
		}
	}
	return slices.DeleteFunc(hook, func(field spec.Field) bool { return field.Value == nil }), nil
}

func seconds(p *platforms.Platform, timeout any) int {
	number, _ := strconv.ParseFloat(fmt.Sprint(timeout), 64) // loading refuses a zero
	if p.Hooks.Entries.Milliseconds {
		number /= 1000
	}
	return int(math.Ceil(number))
}

// changeHook replaces the entry of hooks.yaml that a client's command came from by those that change returns.
func (e *settingsEdit) changeHook(p *platforms.Platform, old hookCommand, change func(spec.Fields) ([]spec.Fields, error)) error {
	hooks := e.Project.Source.Hooks
	cameFrom := func(h spec.Hook) bool {
		atLaunch := h.Event == spec.SubagentStart && p.Hooks.Events[spec.PreToolUse] == old.element.Event && old.adapted
		return h.Command == old.command && h.Targets(p.Name) && (p.Hooks.Events[h.Event] == old.element.Event || atLaunch) &&
			(h.Origin != p.Name || h.TypedMatcher == nil || *h.TypedMatcher == old.fields.Get("matcher"))
	}
	if !slices.ContainsFunc(hooks, cameFrom) {
		return errOurText
	}
	e.count()
	var err error
	for i, h := range hooks {
		if cameFrom(h) {
			err = cmp.Or(err, e.replaceHook(i, change))
		}
	}
	return err
}

// replaceHook changes the project's i-th hook. Earlier edits may have removed or added entries before it.
func (c *carrier) replaceHook(i int, change func(spec.Fields) ([]spec.Fields, error)) error {
	hooks, at := c.Project.Source.Hooks, 0
	for before := range i {
		if hooks[before].At.File == hooks[i].At.File {
			at += 1 + c.hooksAdded[before]
		}
	}
	if c.hooksAdded[i] < 0 {
		return nil // it was removed from another client's file
	}
	return c.editYAML(hooks[i].At.File, func(root *yaml.Node) error {
		all := yamledit.List(root, "hooks")
		saved, _ := spec.ValueOf(all.Content[at]).(spec.Fields)
		changed, err := change(saved)
		if err != nil {
			return err
		}
		if changed == nil {
			all.Content = slices.Delete(all.Content, at, at+1)
			c.hooksAdded[i]--
			return nil
		}
		yamledit.Update(all.Content[at], yamledit.Node(changed[0]))
		for _, added := range changed[1:] {
			c.hooksAdded[i]++
			all.Content = slices.Insert(all.Content, at+c.hooksAdded[i], yamledit.Node(added))
		}
		return nil
	})
}

// canonicalMatcher undoes the translation of a list of tools.
func canonicalMatcher(p *platforms.Platform, matcher string) string {
	names, plain := spec.Matcher(strings.TrimSuffix(strings.TrimPrefix(matcher, "^("), ")$")).Names()
	if !plain || p.Hooks.Entries.Matchers == platforms.SameNames {
		return matcher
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
	return strings.Join(tools, "|")
}
