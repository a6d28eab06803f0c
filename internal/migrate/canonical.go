package migrate

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A clientFile is one client's copy of an item.
type clientFile struct {
	platform *platforms.Platform
	kind     spec.Kind
	// target describes the file. It is nil for a skill, which has no field map.
	target *platforms.Target
	path   string
	// place is the part of the path that names the item: "db/migrate".
	place string
	// page is the file as the client has it.
	page   *document
	assets []spec.Asset
	// realPaths are its files, with links followed.
	realPaths []string
	// claim is its entry, if it is defined inside a settings file.
	claim *merge.Claim
}

// isCanonical reports whether the file is in the source's own format.
func (f *clientFile) isCanonical() bool { return f.target == nil || f.target.ImportVerbatim }

// isSwitchedOff reports an agent that is disabled in its client. Importing it would enable it in the others.
func (f *clientFile) isSwitchedOff() bool {
	return f.kind == spec.KindAgent && !f.isCanonical() && !f.page.generated && f.page.get("disable") == true
}

// canonical converts the file to the source's format, by reading the platform's
// field map backwards. It leaves out what the source has no key for; keepNative
// adds that as overrides.
func (f *clientFile) canonical() *document {
	d := &document{lead: f.page.lead}
	if f.isCanonical() {
		d = f.page.clone()
	} else {
		for _, e := range f.page.entries {
			f.readField(d, e)
			d.lead += strings.TrimLeft(yamledit.TrailingComments(e.lines), "\n")
		}
	}
	switch d.body = f.platform.Unescape(f.kind, f.page.body); f.kind {
	case spec.KindAgent:
		f.readAgent(d)
	case spec.KindCommand:
		d.body = prompt.Canonical(f.platform.Arguments, d.body)
	case spec.KindRule:
		f.readScope(d)
	}
	if d.text("description") == "" && (f.kind == spec.KindSkill || f.kind == spec.KindAgent && !f.isCanonical()) {
		d.set("description", (&spec.Item{Name: path.Base(f.place), Body: spec.Body{Text: d.body}}).Summary())
	}
	return d
}

// Convert returns the source of one of a client's agents, commands or rules,
// wherever its file lies.
func Convert(p *platforms.Platform, kind spec.Kind, file string, content []byte) (_ []byte, err error) {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	f := &clientFile{platform: p, kind: kind, target: targetOf(p, kind), path: file, place: stem}
	if f.page, err = parseNative(kind, f.target, file, content); err != nil {
		return nil, err
	}
	it := &item{kind: kind, file: sourceFile(kind, stem), doc: f.canonical(), origin: file, copies: []*clientFile{f}}
	if err := it.check(); err != nil {
		return nil, err
	}
	if !f.isCanonical() {
		it.keepNative(spec.Config{}, f)
	}
	return []byte(it.doc.String()), nil
}

func fieldFrom(target *platforms.Target, canonical string) *platforms.Field {
	if i := slices.IndexFunc(target.Fields, func(f platforms.Field) bool { return f.Source() == canonical }); i >= 0 {
		return &target.Fields[i]
	}
	return nil
}

// fieldFor returns the field that writes one of the source's keys as the client's key native.
func fieldFor(target *platforms.Target, native string) *platforms.Field {
	carries := func(f platforms.Field) bool { return strings.EqualFold(f.Key, native) && f.Source() != "" }
	if i := slices.IndexFunc(target.Fields, carries); i >= 0 {
		return &target.Fields[i]
	}
	return nil
}

func (f *clientFile) readField(d *document, e entry) {
	field := fieldFor(f.target, e.key)
	if field == nil || isEmpty(e.value) {
		return
	}
	switch key := field.Source(); key {
	case "body", "tools", "disallowedTools", "toolServers", "toolPermissions":
	case "model":
		// A bare word, such as "auto", may mean something else to another client.
		if model := fmt.Sprint(e.value); f.platform.KnowsModel(model) && strings.ContainsAny(model, "-/0123456789") {
			d.set(key, model)
		}
	case "name":
		name := fmt.Sprint(e.value)
		if f.kind == spec.KindAgent && f.target.As == "" && spec.Slug(f.kind, name) == name {
			d.set(key, name)
		}
	case "timeout":
		d.set(key, fmt.Sprint(e.value)+strings.TrimSuffix(field.Unit, "in"))
	case "paths":
		d.set(key, list(canonicalGlobs(words(e.value), field.Globs)))
	default:
		if value := canonicalValue(field, e.value); value != nil {
			d.set(key, value)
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

func isEmpty(value any) bool { return value == nil || value == "" }

// words reads a list, or a text with commas.
func words(value any) []string {
	elements, isList := value.([]any)
	if !isList && value != nil {
		elements = []any{value}
	}
	all := []string{}
	for _, element := range elements {
		all = append(all, text.SplitList(fmt.Sprint(element))...)
	}
	return all
}

// canonicalGlobs anchors "*.ts" where the client matches it at the root only.
func canonicalGlobs(globs []string, dialect string) []string {
	for i, glob := range globs {
		if dialect == "" && !strings.Contains(glob, "/") && !strings.HasPrefix(glob, "**") {
			globs[i] = "/" + glob
		}
	}
	return globs
}

// holds reports whether the file has a field's fixed value.
func (f *clientFile) holds(field platforms.Field) bool {
	if field.Value == nil {
		return false
	}
	want, have := fieldValue(field.Value), f.page.get(field.Key)
	if wanted, isMap := want.(spec.Fields); isMap {
		differs := func(w spec.Field) bool { return valueIn(f.page.fields(field.Key), w.Key) != w.Value }
		return !slices.ContainsFunc(wanted, differs)
	}
	return reflect.DeepEqual(have, want) || strings.EqualFold(fmt.Sprint(have), fmt.Sprint(want))
}

// readScope works out when a rule is loaded.
func (f *clientFile) readScope(d *document) {
	if f.isCanonical() {
		return
	}
	var said []spec.Activation
	unknown := false
	for _, field := range f.target.Fields {
		if field.Value != nil && field.When != nil {
			unknown = unknown || f.page.has(field.Key) && fieldFor(f.target, field.Key) == nil
			if f.holds(field) {
				said = append(said, field.When...)
			}
		}
	}
	switch {
	case slices.Contains(said, spec.Always) || f.page.get("alwaysApply") == true:
		d.remove("paths")
	case d.has("paths") && (slices.Contains(said, spec.OnPaths) || !unknown):
	case unknown || f.platform.Import.RulesOnRequest:
		d.remove("paths")
		d.set("alwaysApply", false)
	}
}

// readAgent reads the tool limit, and removes the text that generate puts before the prompt.
func (f *clientFile) readAgent(d *document) {
	whole := d.body
	d.body = prompt.WithoutPreface(whole)
	preface := strings.TrimSuffix(whole, d.body)
	if limit := prompt.StatedLimit(preface); limit.Limited() {
		setLimit(d, limit)
	} else if !f.isCanonical() {
		setLimit(d, f.limit())
	}
	if _, rest, ok := strings.Cut(preface, "`task-context` block for `"); ok {
		manifest, _, _ := strings.Cut(rest, "`")
		d.set("context", manifest)
	}
}
