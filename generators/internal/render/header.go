package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/generators/internal/limits"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/page"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A draft is one item on its way into one platform's file.
type draft struct {
	r         *renderer
	item      *spec.Item
	at        *place.Location
	platforms []string // those that the file serves
	name      string
	body      string
	// parts replace body once it is respelled or added to. They are not joined, so that the copies share its bytes.
	parts []string
	kept  string // the file's path, if it is one of the item's places

	model   string
	timeout time.Duration
	rule    *spec.Rule
	limit   *limits.Limit
	// carried lists the canonical keys that are dealt with, though no field takes them.
	carried []string
}

// newDraft starts a draft, in place of the one before it.
func (r *renderer) newDraft(item *spec.Item, s *place.Location, served []string, kept string) *draft {
	body, problems := item.Body.For(s.Owner.Name)
	r.Problems.Add(problems...)
	d := &r.draft
	*d = draft{r: r, item: item, at: s, platforms: served, name: r.nameAt(item, s, kept), kept: kept}
	if d.body = body; r.links.MayChange(item, body) {
		d.body = r.links.Text(item, body, d.asCopy())
	}
	return d
}

// skillName is the nearest name that Agent Skills allows.
func skillName(name string) string {
	if name = spec.Slug(spec.KindSkill, name); len(name) <= spec.MaxSkillName {
		return name
	}
	letters := []rune(name)
	return strings.TrimRight(string(letters[:min(len(letters), spec.MaxSkillName)]), "-")
}

func (d *draft) note(class loss.Class, format string, args ...any) {
	d.r.Note(class, d.item, d.at.Owner, format, args...)
}

func (d *draft) advise(class loss.Class, fix, format string, args ...any) {
	d.r.Advise(class, d.item, d.at.Owner, fix, format, args...)
}

// write adds the file.
func (d *draft) write() {
	r, p, target := d.r, d.at.Owner, d.at.Target
	content := page.Page{
		Platform: p.Name, Kind: d.item.Kind, Name: d.name, Description: d.item.Description,
		Fields: d.header(), Body: d.body, Parts: d.parts, Model: d.model, Notice: prompt.NoticeFor(&r.Project.Config),
		Item: d.item, SameFormat: target.ImportVerbatim, ByLine: target.HeaderByLine,
	}
	if d.limit != nil {
		content.Limited, content.Tools = d.limit.Allow != nil, d.limit.Allow
	}
	if d.rule != nil && target.Template != "" {
		content.Paths = globsFor(d.rule.Paths, "")
	}
	if size := d.size(); target.MaxBytes > 0 && size > target.MaxBytes {
		d.advise(loss.Lost, "shorten it",
			"its %d bytes pass the client's limit of %d, so the end is not read", size, target.MaxBytes)
	}
	file := &output.File{Path: d.path(), Source: d.item.Source, Item: d.item, Platforms: d.platforms, ByLine: target.HeaderByLine}
	if t := r.templates.Get(p, target.TemplateName()); t != nil {
		r.templates.LayOut(file, t, target.Format(), content)
	}
	r.Write(file)
	r.Output.Placements = append(r.Output.Placements, output.Placement{Item: d.item, Path: file.Path, Platforms: d.platforms})
	if target.As == spec.KindSkill {
		r.markManual(file, content.Fields, d.at.Readers)
	}
}

func (d *draft) size() int {
	size := len(d.body)
	for _, part := range d.parts {
		size += len(part)
	}
	return size
}

func (d *draft) path() string {
	name := d.name
	if d.item.Kind == spec.KindAgent && !spec.IsPortable(name) {
		name = spec.Slug(spec.KindAgent, name)
	}
	return cmp.Or(d.kept, d.at.Target.PathFor(name))
}

// header builds the native header and reports what has no place in it.
func (d *draft) header() spec.Fields {
	target := d.at.Target
	header, carried := make(spec.Fields, 0, 16), append(make([]string, 0, 16), d.carried...)
	for i := range target.Fields {
		field := &target.Fields[i]
		if !d.applies(field) || header.Index(field.Key) >= 0 {
			continue
		}
		if value := d.native(field); value != nil {
			header = append(header, spec.Field{Key: field.Key, Value: value})
			carried = append(carried, field.Source())
		}
	}
	var lost []string
	for _, field := range d.item.Fields {
		switch {
		case slices.Contains(carried, field.Key), header.Index(field.Key) >= 0:
		case target.PassKeys && !slices.Contains(target.NeverPass, field.Key):
			header = append(header, field)
		case field.Key == "arguments": // the names are resolved in the text
		case field.Key == manualKey && target.As != spec.KindSkill: // only users start commands there
		default:
			lost = append(lost, field.Key)
		}
	}
	if d.timeout != 0 && !slices.Contains(carried, "timeout") {
		lost = append(lost, "timeout")
	}
	if d.kept != "" {
		header = d.asTyped(header)
	}
	if lost != nil {
		d.advise(loss.Lost, "move that under `overrides` for the clients that have it",
			"the client has no equivalent of %s", strings.Join(lost, ", "))
	}
	return slices.Clone(d.overridden(header)) // it is kept, so it should have no room to spare
}

func (d *draft) applies(field *platforms.Field) bool {
	if field.When != nil && (d.rule == nil || !slices.Contains(field.When, d.rule.Activation)) {
		return false
	}
	return field.Without == nil || d.limit != nil && d.limit.LacksAll(field.Without)
}

// canonical returns the value that a field comes from, or nil.
func (d *draft) canonical(field *platforms.Field) any {
	switch key := field.Source(); {
	case key == "":
		return field.Value
	case key == "name" && d.item.Kind == spec.KindAgent:
		return d.name
	case key == "name":
		return flatName(d.name)
	case key == "description" && (field.Derive || d.item.Kind == spec.KindAgent):
		return d.item.Summary()
	case key == "description":
		return unlessEmpty(d.item.Description)
	case key == "body":
		return d.body + strings.Join(d.parts, "")
	case key == "model":
		return unlessEmpty(d.model)
	case key == "timeout" && d.timeout != 0:
		return roundedUp(d.timeout, field.Unit)
	case key == "paths" && d.rule != nil && d.rule.Paths != nil:
		return globsFor(d.rule.Paths, field.Globs)
	case d.limit != nil && d.limit.Value(key) != nil:
		return d.limit.Value(key)
	default:
		return d.item.Field(key)
	}
}

// roundedUp counts a time in a field's unit.
func roundedUp(duration time.Duration, unit string) int64 {
	size := time.Millisecond
	switch unit {
	case "s":
		size = time.Second
	case "min":
		size = time.Minute
	}
	return int64((duration + size - 1) / size)
}

func unlessEmpty(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// native puts a field's value in the client's form. It returns nil if there is none.
func (d *draft) native(field *platforms.Field) any {
	value := d.canonical(field)
	if field.Values != nil && value != nil {
		return unlessEmpty(field.Values[fmt.Sprint(value)])
	}
	if field.Join != "" {
		if words := encode.AsWords(value); len(words) > 0 {
			return strings.Join(words, field.Join)
		}
	}
	if s, ok := value.(string); ok && field.Source() == "description" && d.kept == "" {
		if field.OneLine && strings.Contains(s, "\n") {
			s = text.OneLine(s)
		}
		if s = d.r.fitDescription(d.item, s, field.Max, d.r.Only(d.at.Owner)); s != value {
			return s
		}
	}
	return value
}

// fitDescription cuts a description to what clients accept, and reports it.
func (r *renderer) fitDescription(item *spec.Item, description string, limit int, affected place.Set) string {
	if limit == 0 {
		return description
	}
	short := text.Shorten(description, limit)
	if short != description {
		for p := range r.Each(affected) {
			r.Advise(loss.Lost, item, p, "shorten it", "the description is cut to the limit of %d characters", limit)
		}
	}
	return short
}

// nativeModel is the model that the file names, or "" for the conversation's own.
func (d *draft) nativeModel(wanted string) string {
	switch model, origin := d.at.Owner.Model(d.r.Project.Config, d.item, wanted); {
	case origin == platforms.ModelInherited, origin == platforms.ModelOverridden: // an override is written with the others
	case origin == platforms.ModelUnknown && d.kept != "" && d.at.Target.ImportVerbatim: // and this one as typed
	case !d.at.Target.Takes("model") && d.at.Target.Template == "":
		d.advise(loss.Lost, "choose the model in the client", "model %s is left out, since the client takes none here", wanted)
	case origin == platforms.ModelUnknown:
		d.advise(loss.Lost, "map it under `models` in the config", "model %s is left out, since the client does not know it", wanted)
	case origin == platforms.ModelMapped:
		d.note(loss.Changed, "model %s is mapped to %s", wanted, model)
		return model
	default:
		return model
	}
	return ""
}

// escape keeps text as text for every client that reads it.
func (r *renderer) escape(item *spec.Item, kind spec.Kind, readers place.Set, body string) string {
	for p := range r.Each(readers) {
		for _, escape := range p.Escapes {
			escaped := escape.Apply(kind, body)
			if escaped == body {
				continue
			}
			found := escape.Match.Regexp().FindString(body)
			class, why := loss.Lost, escape.Why
			if escape.Remains != "" {
				why += "; the escape shows " + escape.Remains
			} else if escape.Undo != nil {
				class = loss.Changed
			}
			r.Advise(class, item, p, "reword it if the exact text matters", "%q is respelled, since it would be %s", found, why)
			body = escaped
		}
	}
	return body
}
