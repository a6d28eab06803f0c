package view

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Source returns the item in the source's format, by reading its platform's field
// map backwards. It leaves out what the source has no key for.
func (it *Item) Source() *document.Document {
	if it.InSourceFormat() {
		return it.Page.Clone()
	}
	d := &document.Document{Lead: it.Page.Lead, Body: it.Platform.Unescape(it.Kind, it.Page.Body)}
	for _, e := range it.Page.Entries {
		it.readField(d, e)
		d.Lead += e.Comments()
	}
	switch it.Kind {
	case spec.KindAgent:
		if description := it.Role.Get("description"); description != nil && !d.Has("description") {
			d.Set("description", description)
		}
		stateLimit(d, it.Limit())
	case spec.KindCommand:
		if it.Target.As == it.Platform.Command.As {
			d.Body = prompt.Canonical(it.Platform.Arguments, d.Body)
		} else { // an older place, where the text is only text
			d.Body = it.Page.Body
		}
	case spec.KindRule:
		it.stateScope(d)
	}
	return d
}

// fieldFor returns the field that writes one of the source's keys as the client's key native.
func (it *Item) fieldFor(native string) *platforms.Field {
	carries := func(f platforms.Field) bool { return strings.EqualFold(f.Key, native) && f.Source() != "" }
	if i := slices.IndexFunc(it.Target.Fields, carries); i >= 0 {
		return &it.Target.Fields[i]
	}
	return nil
}

func (it *Item) readField(d *document.Document, e document.Entry) {
	field := it.fieldFor(e.Key)
	if field == nil || field.Limits() || field.Source() == "body" {
		return
	}
	switch key := field.Source(); {
	case key == "name" && it.Kind != spec.KindAgent: // these are known by their paths
	case e.Value == nil, key == e.Key && field.Values == nil && key != "model" && key != "timeout",
		key == "paths" && slices.Contains([]string{"globs", "applyTo"}, e.Key): // the source reads these as they are
		d.Entries = append(d.Entries, e.Bare())
	case key == "model":
		// A bare word, such as "auto", may mean something else to another client.
		if model := fmt.Sprint(e.Value); it.Platform.KnowsModel(model) && strings.ContainsAny(model, "-/0123456789") {
			d.Set(key, model)
		}
	case key == "timeout":
		d.Set(key, fmt.Sprint(e.Value)+strings.TrimSuffix(field.Unit, "in"))
	case key == "paths":
		d.Set(key, document.List(it.globs()))
	default:
		if value := canonicalValue(field, e.Value); value != nil {
			d.Set(key, value)
		}
	}
}

// canonicalValue undoes a field's table of values, preferring the same word.
func canonicalValue(field *platforms.Field, value any) any {
	native := fmt.Sprint(value)
	if field.Values == nil || field.Values[native] == native {
		return value
	}
	for _, canonical := range slices.Sorted(maps.Keys(field.Values)) {
		if field.Values[canonical] == native {
			return canonical
		}
	}
	return nil
}

func stateLimit(d *document.Document, limit spec.ToolLimit) {
	names := func(tools []spec.Tool) any {
		var words []string
		for _, tool := range tools {
			words = append(words, tool.String())
		}
		if words == nil {
			return []any{}
		}
		return strings.Join(words, ", ")
	}
	if limit.Listed {
		d.Set("tools", names(limit.Allow))
	}
	if limit.Deny != nil {
		d.Set("disallowedTools", names(limit.Deny))
	}
}

// holds reports whether the file has a field's fixed value.
func (it *Item) holds(field platforms.Field) bool {
	if field.Value == nil {
		return false
	}
	want, have := document.Value(field.Value), it.Page.Get(field.Key)
	if wanted, isMap := want.(spec.Fields); isMap {
		return !slices.ContainsFunc(wanted, func(w spec.Field) bool { return it.Page.Fields(field.Key).Get(w.Key) != w.Value })
	}
	return reflect.DeepEqual(have, want) || strings.EqualFold(fmt.Sprint(have), fmt.Sprint(want))
}

// globs returns a rule's patterns as the source spells them.
func (it *Item) globs() []string {
	field := it.Target.FieldFrom("paths")
	if field == nil {
		return nil
	}
	globs := document.Words(it.Page.Get(field.Key))
	for i, glob := range globs {
		if field.Globs == "" && field.Key != "paths" && !strings.Contains(glob, "/") && !strings.HasPrefix(glob, "**") {
			globs[i] = "/" + glob // the client matches it at the root only
		}
	}
	return globs
}

// Scope says when a client loads a rule, and for which files: from the root, sorted, with braces expanded.
func (it *Item) Scope() (activation spec.Activation, globs []string) {
	var said []spec.Activation
	hasTrigger := false
	for _, field := range it.Target.Fields {
		if field.Value != nil && field.When != nil && it.fieldFor(field.Key) == nil {
			hasTrigger = hasTrigger || it.Page.Get(field.Key) != nil
			if it.holds(field) {
				said = append(said, field.When...)
			}
		}
	}
	for _, glob := range it.globs() {
		globs = append(globs, match.ExpandBraces(match.RootedGlob(glob))...)
	}
	switch {
	case slices.Contains(said, spec.Always) || !it.InSourceFormat() && it.Page.Get("alwaysApply") == true:
		return spec.Always, nil
	case len(globs) > 0 && (slices.Contains(said, spec.OnPaths) || !hasTrigger):
		return spec.OnPaths, slices.Compact(slices.Sorted(slices.Values(globs)))
	case hasTrigger || it.Platform.Import.RulesOnRequest:
		return spec.OnRequest, nil
	}
	return spec.Always, nil
}

// IsAlwaysOn reports whether the item is a rule that has no scope, or one of every file.
func (it *Item) IsAlwaysOn() bool {
	if it.Kind != spec.KindRule {
		return false
	}
	activation, globs := it.Scope()
	return activation == spec.Always || slices.Contains(globs, "**") || slices.Contains(globs, "**/*")
}

// stateScope makes the source's keys say when the client loads the rule.
func (it *Item) stateScope(d *document.Document) {
	activation, _ := it.Scope()
	typed, isTyped := it.Page.Get("alwaysApply").(bool)
	switch hasGlobs := len(it.globs()) > 0; {
	case activation == spec.OnRequest:
		for _, key := range []string{"paths", "globs", "applyTo"} {
			if hasGlobs {
				d.Remove(key)
			}
		}
		d.Set("alwaysApply", false)
	case activation == spec.Always && (hasGlobs || typed):
		d.Set("alwaysApply", true)
	case activation == spec.OnPaths && isTyped:
		d.Set("alwaysApply", false)
	}
}
